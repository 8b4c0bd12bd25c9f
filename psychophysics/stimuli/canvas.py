"""The positions of a photo and its target on the canvas. Geometry only, so it imports quickly."""

from math import sqrt
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from psychophysics.stimuli.timeline import Box

Size = tuple[int, int]
PhotoBox = tuple[float, float, float, float]
"""x, y, width and height in the photo's own pixels."""


class Canvas(BaseModel):
    """The size, background, file format and outline width of every frame."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    width: int = Field(1280, ge=32, le=4096)
    height: int = Field(1024, ge=32, le=4096)
    background: int = Field(128, ge=0, le=255, description="A grey level.")
    format: Literal["jpeg", "png"] = "jpeg"
    outline_px: int = Field(3, ge=0, le=32, description="The white box around the target.")

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def css_background(self) -> str:
        return "#" + f"{self.background:02x}" * 3

    @property
    def suffix(self) -> str:
        return ".jpg" if self.format == "jpeg" else ".png"


def compute_photo_extent(photo_size: Size, canvas: Canvas) -> Box:
    """Return the canvas region that a photo covers when scaled to fit and centred."""
    scale = min(canvas.width / photo_size[0], canvas.height / photo_size[1])
    width, height = (max(1, round(side * scale)) for side in photo_size)
    return Box((canvas.width - width) // 2, (canvas.height - height) // 2, width, height)


def map_box_to_canvas(box: PhotoBox, photo_size: Size, canvas: Canvas) -> Box:
    """Return `box` in canvas pixels, clipped to the photo and at least 1 × 1."""
    extent = compute_photo_extent(photo_size, canvas)
    x, width = _scale_interval(box[0], box[2], photo_size[0], extent.width)
    y, height = _scale_interval(box[1], box[3], photo_size[1], extent.height)
    return Box(extent.x + x, extent.y + y, width, height)


def _scale_interval(
    start: float, length: float, photo_side_px: int, extent_side_px: int
) -> tuple[int, int]:
    start_px = min(max(round(start * extent_side_px / photo_side_px), 0), extent_side_px - 1)
    end_px = min(
        max(round((start + length) * extent_side_px / photo_side_px), start_px + 1), extent_side_px
    )
    return start_px, end_px - start_px


def compute_size_px(box: Box) -> float:
    """Return a target's size in pixels: √(width × height)."""
    return sqrt(box.width * box.height)


def get_corners(box: Box) -> tuple[int, int, int, int]:
    """Return (left, top, right, bottom), the box format of Pillow."""
    return box.x, box.y, box.x + box.width, box.y + box.height
