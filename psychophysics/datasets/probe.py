"""Verify that a file is a complete image, and read its size and EXIF orientation."""

from dataclasses import dataclass
from io import BytesIO

from PIL import ExifTags, Image

from psychophysics.datasets.manifest import UnusableItemError
from psychophysics.stimuli.canvas import Size
from psychophysics.stimuli.photos import FORMATS, MAX_PIXELS

TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)
TOO_LARGE = f"Over the limit of {MAX_PIXELS // 10**6} megapixels, left out"


@dataclass(frozen=True, slots=True)
class ImageInfo:
    size: Size  # upright
    orientation: int  # EXIF's 1 to 8, where 1 means that the stored pixels are upright
    suffix: str

    @property
    def stored_size(self) -> Size:
        return apply_orientation(self.size, self.orientation)


def apply_orientation(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation in TRANSPOSED_ORIENTATIONS else size


def probe_image(data: bytes) -> ImageInfo:
    try:
        with Image.open(BytesIO(data), formats=FORMATS) as image:
            return _read_image_info(image)
    except UnusableItemError:
        raise
    except Image.DecompressionBombError:
        raise UnusableItemError(TOO_LARGE) from None
    except Image.UnidentifiedImageError:
        raise UnusableItemError("Not a readable image, left out") from None
    except Exception:  # Pillow's decoders raise many exception types on corrupt data.
        raise UnusableItemError("Truncated or damaged, left out") from None


def _read_image_info(image: Image.Image) -> ImageInfo:
    size = image.size
    if size[0] * size[1] > MAX_PIXELS:
        raise UnusableItemError(TOO_LARGE)
    orientation_tag = image.getexif().get(ExifTags.Base.Orientation, 1)
    orientation = int(orientation_tag) if orientation_tag in range(1, 9) else 1
    # A JPEG decodes at an eighth of its size, which still reads every byte.
    image.draft("L", (1, 1))
    image.load()
    # Pillow gives a TIFF's size upright already.
    upright_size = size if image.format == "TIFF" else apply_orientation(size, orientation)
    return ImageInfo(upright_size, orientation, f".{image.format}".lower().replace("jpeg", "jpg"))
