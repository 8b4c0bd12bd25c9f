"""Convert a PIL image, an array or a path to 8-bit greyscale."""

import os

import numpy as np
from PIL import Image, ImageOps

from cortex.errors import CortexError

ImageLike = Image.Image | np.ndarray | str | os.PathLike[str]

HIGH_BIT_DEPTH_MODES = ("I", "I;16", "I;16L", "I;16B", "I;16N", "F")


def to_greyscale(image: ImageLike) -> Image.Image:
    """Return `image` in 8-bit greyscale, with EXIF orientation applied and alpha over white.

    Values of more than 8 bits are rescaled to the range 0 to 255, so their unit does not matter.
    """
    try:
        if isinstance(image, str | os.PathLike):
            with Image.open(image) as file_image:
                return _convert_pil_image(file_image)
        if isinstance(image, Image.Image):
            return _convert_pil_image(image)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        name = getattr(image, "filename", image) or "an image"
        raise CortexError(f"Cannot read {name}: {error}. Replace or remove it.") from error
    try:
        values = np.asarray(image)
    except ValueError as error:
        raise CortexError("Invalid image: its rows differ in length. Pass an array.") from error
    return _convert_pil_image(_convert_array(values))


def _convert_pil_image(image: Image.Image) -> Image.Image:
    if 0 in image.size:
        raise CortexError("An image has no pixels. Remove it.")
    image = ImageOps.exif_transpose(image)
    if image.mode in HIGH_BIT_DEPTH_MODES:
        return _convert_array(np.asarray(image))
    if image.mode == "LAB":
        return image.getchannel("L")
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return image if image.mode == "L" else image.convert("L")


def _convert_array(values: np.ndarray) -> Image.Image:
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    has_image_shape = values.ndim == 2 or (values.ndim == 3 and values.shape[2] <= 4)
    if not has_image_shape or values.size == 0 or values.dtype.kind not in "buif":
        raise CortexError(
            f"Invalid image: an array of shape {values.shape} and type {values.dtype}. "
            "Give a list of numeric arrays, each height × width or height × width × channels."
        )
    if values.dtype == np.uint8:
        return Image.fromarray(values)
    if values.ndim == 3 and values.shape[2] in (2, 4):
        alpha = values[..., -1:] / (values[..., -1].max() or 1)
        values = values[..., :-1] * alpha + values[..., :-1].max() * (1 - alpha)
        return _convert_array(values)
    min_value, max_value = float(values.min()), float(values.max())
    if not np.isfinite(max_value - min_value):
        raise CortexError("An image holds NaN or infinity. Replace those values.")
    return Image.fromarray(
        np.rint((values - min_value) / (max_value - min_value or 1) * 255).astype(np.uint8)
    )
