from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms, JpegImagePlugin

from psychophysics.errors import UserError
from psychophysics.stimuli.canvas import Canvas
from psychophysics.stimuli.frames import encode_frame
from psychophysics.stimuli.photos import open_photo


def encode_image(image, kind="PNG", **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def make_uniform_image(mode, colour):
    return Image.new(mode, (8, 4), colour)


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (encode_image(make_uniform_image("L", 90)), (90, 90, 90)),
        (encode_image(make_uniform_image("1", 1)), (255, 255, 255)),
        (encode_image(make_uniform_image("I;16", 90 * 257)), (90, 90, 90)),
        (encode_image(make_uniform_image("F", 0.2), "TIFF"), (51, 51, 51)),
        (encode_image(make_uniform_image("CMYK", (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (encode_image(make_uniform_image("RGB", "red").quantize()), (255, 0, 0)),
        (
            encode_image(make_uniform_image("RGB", "red").quantize(), transparency=0),
            (255, 255, 255),
        ),
        (encode_image(make_uniform_image("RGBA", (255, 0, 0, 128))), (255, 127, 127)),
        (encode_image(make_uniform_image("LA", (0, 0))), (255, 255, 255)),
        (encode_image(make_uniform_image("RGB", "red"), icc_profile=b"broken"), (255, 0, 0)),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else str(value),
)
def test_every_mode_looks_as_in_a_viewer(data, colour):
    photo = open_photo(data)
    assert photo.mode == "RGB"
    assert np.abs(np.subtract(photo.getpixel((1, 1)), colour)).max() <= 2


def test_a_photo_is_rotated_upright():
    image, exif = make_uniform_image("RGB", "black"), Image.Exif()
    image.putpixel((0, 0), (255, 0, 0))
    exif[0x0112] = 6
    photo = open_photo(encode_image(image, exif=exif))
    assert photo.size == (4, 8) and photo.getpixel((3, 0)) == (255, 0, 0)


def test_a_colour_profile_is_applied_and_never_reaches_a_frame():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped_profile = (
        srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    )
    photo = open_photo(encode_image(make_uniform_image("RGB", "red"), icc_profile=swapped_profile))
    assert photo.getpixel((0, 0)) == (0, 0, 255)
    for kind in ("png", "jpeg"):
        frame = Image.open(BytesIO(encode_frame(photo, Canvas(format=kind))))
        assert frame.format == kind.upper() and "icc_profile" not in frame.info
    assert JpegImagePlugin.get_sampling(frame) == 0
    assert (
        frame.quantization
        == Image.open(BytesIO(encode_image(photo, "JPEG", quality=95))).quantization
    )


@pytest.mark.parametrize(
    "data", [b"", b"text", encode_image(Image.effect_noise((64, 64), 50), "JPEG")[:-300]], ids=len
)
def test_a_broken_file_is_rejected(data):
    with pytest.raises(UserError, match="truncated or is not an image"):
        open_photo(data)


def test_a_huge_image_is_rejected_from_its_header():
    with pytest.raises(UserError, match="million pixels"):
        open_photo(b"P6 9000 9000 255 ")
