"""Decode a photo as an image viewer displays it."""

from contextlib import suppress
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms, ImageOps

from psychophysics.errors import UserError

MAX_PIXELS = 80_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM")
_TOO_LARGE_MESSAGE = f"The image has more than {MAX_PIXELS // 10**6} million pixels. Scale it down."


def open_photo(data: bytes) -> Image.Image:
    """Decode `data` to upright 8-bit sRGB, with transparency on white and without metadata."""
    try:
        source_image = Image.open(BytesIO(data), formats=FORMATS)
        if source_image.width * source_image.height > MAX_PIXELS:
            raise UserError(_TOO_LARGE_MESSAGE)
        source_image.load()
        ImageOps.exif_transpose(source_image, in_place=True)
    except Image.DecompressionBombError as error:
        raise UserError(_TOO_LARGE_MESSAGE) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(
            "The file is truncated or is not an image. Save it again as JPEG or PNG."
        ) from error
    photo = _convert_to_srgb(_convert_to_8_bits(source_image), source_image.info.get("icc_profile"))
    if source_image.has_transparency_data:
        background = Image.new("RGB", photo.size, "white")
        photo = Image.composite(photo, background, source_image.convert("RGBA").getchannel("A"))
    photo.info = {}
    return photo


def _convert_to_8_bits(image: Image.Image) -> Image.Image:
    """Rescale an integer or float image to 8 bits. Pillow's conversion would clip it instead."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    max_value = 1 if image.mode == "F" else 65535
    grey_levels = np.asarray(image, np.float32) * (255 / max_value)
    return Image.fromarray(grey_levels.round().clip(0, 255).astype(np.uint8))


def _convert_to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode == "P":
        image = image.convert("RGBA")
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    if profile:
        # Viewers ignore a profile that is corrupt or does not match the image mode.
        with suppress(ImageCms.PyCMSError):
            srgb_profile = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, BytesIO(profile), srgb_profile, outputMode="RGB")
                or image
            )
    return image.convert("RGB")
