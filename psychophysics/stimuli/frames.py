"""Operations common to every frame: placement on the canvas, outlining and encoding."""

from io import BytesIO

from PIL import Image, ImageDraw

from psychophysics.stimuli.canvas import Canvas, compute_photo_extent, get_corners
from psychophysics.stimuli.timeline import Box


def create_blank_frame(canvas: Canvas) -> Image.Image:
    return Image.new("RGB", canvas.size, (canvas.background,) * 3)


def place_photo(photo: Image.Image, canvas: Canvas, extent: Box | None = None) -> Image.Image:
    """Scale a photo to fit and centre it, or stretch it over `extent`."""
    extent = extent or compute_photo_extent(photo.size, canvas)
    frame = create_blank_frame(canvas)
    frame.paste(photo.resize(extent[2:], Image.Resampling.BICUBIC), extent[:2])
    return frame


def draw_box_outline(frame: Image.Image, box: Box, canvas: Canvas) -> Image.Image:
    """Return a copy of `frame` with a white outline just outside `box`, not covering the target."""
    left, top, right, bottom = get_corners(box)
    line_width_px = canvas.outline_px
    outlined_frame = frame.copy()
    if line_width_px:
        outer_corners = (
            left - line_width_px,
            top - line_width_px,
            right + line_width_px - 1,
            bottom + line_width_px - 1,
        )
        ImageDraw.Draw(outlined_frame).rectangle(
            outer_corners, outline="white", width=line_width_px
        )
    return outlined_frame


def encode_frame(frame: Image.Image, canvas: Canvas) -> bytes:
    """Encode `frame` in `canvas.format`, without a colour profile."""
    buffer = BytesIO()
    if canvas.format == "png":
        frame.save(buffer, "PNG", compress_level=3, icc_profile=None)
    else:
        frame.save(buffer, "JPEG", quality=95, subsampling=0)
    return buffer.getvalue()
