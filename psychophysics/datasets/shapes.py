"""Convert annotation tools' shapes to objects with an axis-aligned box and a COCO segmentation."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from psychophysics.datasets.manifest import AnnotationRecord, Rectangle
from psychophysics.stimuli.canvas import Size
from psychophysics.stimuli.photos import MAX_PIXELS

Point = tuple[float, float]

ELLIPSE_VERTEX_COUNT = 64
ROTATED_BOX = "A rotated box, replaced by the upright box around it"
INVALID_SHAPE = "An object with a missing or invalid coordinate, left out"
NO_AREA = "A point, line or other shape without an area, left out"
NO_CATEGORY = "An object without a category, left out"
# The exceptions raised for coordinates that are missing, null or not numeric.
SHAPE_ERRORS = (LookupError, TypeError, ValueError, OverflowError)


def parse_coordinate(value: Any) -> float:
    coordinate = float(value)
    if not math.isfinite(coordinate):
        raise ValueError(f"coordinate {value!r} is not finite")
    return coordinate


def rotate_points(points: Sequence[Point], degrees: float, pivot: Point) -> list[Point]:
    """Rotate `points` about `pivot`, clockwise on the screen."""
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = [(x - pivot[0], y - pivot[1]) for x, y in points]
    return [
        (pivot[0] + x * cosine - y * sine, pivot[1] + x * sine + y * cosine) for x, y in offsets
    ]


def compute_bounds(points: Sequence[Point]) -> Rectangle:
    xs, ys = zip(*points, strict=True)
    x, y, width, height = min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
    return round(x, 3), round(y, 3), round(width, 3), round(height, 3)


def rotate_box(box: Rectangle, degrees: float, pivot: Point | None = None) -> Rectangle:
    """Return the bounds of `box` after a rotation about `pivot`, which defaults to its centre."""
    x, y, width, height = box
    corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    return compute_bounds(rotate_points(corners, degrees, pivot or (x + width / 2, y + height / 2)))


def build_polygon(category: str, points: Sequence[Point]) -> AnnotationRecord:
    if len(points) < 3:
        raise ValueError(f"a polygon needs 3 points, not {len(points)}")
    polygon = [round(coordinate, 3) for point in points for coordinate in point]
    return AnnotationRecord(category, compute_bounds(points), msgspec.json.encode([polygon]))


def build_ellipse(category: str, centre: Point, radii: Point, degrees: float) -> AnnotationRecord:
    angles = (math.tau * index / ELLIPSE_VERTEX_COUNT for index in range(ELLIPSE_VERTEX_COUNT))
    points = [
        (centre[0] + radii[0] * math.cos(angle), centre[1] + radii[1] * math.sin(angle))
        for angle in angles
    ]
    return build_polygon(category, rotate_points(points, degrees, centre))


def check_mask_size(size: Size) -> None:
    if min(size) < 1 or size[0] * size[1] > MAX_PIXELS:
        raise ValueError(f"mask size {size} is outside 1 to {MAX_PIXELS} pixels")


def build_mask(category: str, mask: NDArray[Any]) -> AnnotationRecord:
    """Return the annotation for `mask`, which is image-sized and nonzero on the object."""
    rle: Any = coco_mask.encode(np.asfortranarray(mask != 0, np.uint8))
    x, y, width, height = coco_mask.toBbox(rle).tolist()
    segmentation = {"size": rle["size"], "counts": rle["counts"].decode()}
    return AnnotationRecord(category, (x, y, width, height), msgspec.json.encode(segmentation))
