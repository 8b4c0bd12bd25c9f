"""Transform annotated boxes and segmentations to the coordinates of the upright photo.

A camera stores a rotated photo in sensor orientation, with an EXIF tag that specifies the rotation.
Some annotation tools use the coordinates of the `upright` photo and others those of the `stored`
pixels, and a COCO file does not record which. They can usually be inferred from its declared sizes
and the extent of its boxes.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from psychophysics.datasets.manifest import ImageRecord, Rectangle, UnusableItemError
from psychophysics.datasets.probe import TRANSPOSED_ORIENTATIONS, ImageInfo, apply_orientation
from psychophysics.stimuli.canvas import Size
from psychophysics.stimuli.photos import MAX_PIXELS

CoordinateSpace = Literal["upright", "stored"]
ASPECT_TOLERANCE = 0.01
MAX_OVERHANG_FACTOR = 1.05
ROUNDING_PX = 1.5
X_FLIP_ORIENTATIONS = (2, 3, 6, 7)
Y_FLIP_ORIENTATIONS = (3, 4, 7, 8)
COMPRESSED_COUNTS = re.compile(r"(?:[P-o]{0,6}[0-O])+")
INVALID_SEGMENTATION = "Has an outline that cannot be read, so that object uses its box"


class RunLengthEncoding(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[int]


SEGMENTATION_DECODER = msgspec.json.Decoder(
    list[list[float] | float] | RunLengthEncoding | None, strict=False
)


def infer_coordinate_spaces(photo: ImageRecord, image_info: ImageInfo) -> list[CoordinateSpace]:
    """Return the coordinate spaces consistent with the photo's declared size and boxes."""
    sizes: dict[CoordinateSpace, Size] = {"upright": image_info.size}
    if image_info.orientation != 1:
        sizes["stored"] = image_info.stored_size
    spaces = [
        space
        for space in sizes
        if not photo.size or _has_same_aspect_ratio(photo.size, sizes[space])
    ]
    if not spaces:
        raise UnusableItemError(
            "Not the shape that is listed, so its boxes would be wrong; left out"
        )
    if len(spaces) == 1:
        return spaces
    return [
        space for space in spaces if _contains_all_boxes(photo, photo.size or sizes[space])
    ] or spaces


def _has_same_aspect_ratio(declared_size: Size, actual_size: Size) -> bool:
    expected_height = declared_size[1] * actual_size[0] / declared_size[0]
    return abs(expected_height - actual_size[1]) <= 1 + ASPECT_TOLERANCE * actual_size[1]


def _contains_all_boxes(photo: ImageRecord, size: Size) -> bool:
    boxes = [annotation.box for annotation in photo.objects if annotation.box]
    return all(
        x + width <= size[0] * MAX_OVERHANG_FACTOR and y + height <= size[1] * MAX_OVERHANG_FACTOR
        for x, y, width, height in boxes
    )


@dataclass(frozen=True, slots=True)
class CoordinateTransform:
    """Maps coordinates from `declared_size`, through the EXIF `orientation`, to `upright_size`."""

    declared_size: Size
    orientation: int
    upright_size: Size

    @classmethod
    def from_record(
        cls, photo: ImageRecord, image_info: ImageInfo, space: CoordinateSpace
    ) -> CoordinateTransform:
        orientation = image_info.orientation if space == "stored" else 1
        size = apply_orientation(image_info.size, orientation)
        declared_size = (
            photo.size if photo.size and _has_same_aspect_ratio(photo.size, size) else size
        )
        return cls(declared_size, orientation, image_info.size)

    @property
    def is_identity(self) -> bool:
        return self.orientation == 1 and self.declared_size == self.upright_size

    def transform_points(self, coordinates: list[float]) -> list[float]:
        if self.is_identity:
            return coordinates
        transformed_coordinates = []
        for x, y in zip(coordinates[::2], coordinates[1::2], strict=True):
            x_fraction, y_fraction = x / self.declared_size[0], y / self.declared_size[1]
            if self.orientation in TRANSPOSED_ORIENTATIONS:
                x_fraction, y_fraction = y_fraction, x_fraction
            x_fraction = 1 - x_fraction if self.orientation in X_FLIP_ORIENTATIONS else x_fraction
            y_fraction = 1 - y_fraction if self.orientation in Y_FLIP_ORIENTATIONS else y_fraction
            transformed_coordinates += [
                round(x_fraction * self.upright_size[0], 3),
                round(y_fraction * self.upright_size[1], 3),
            ]
        return transformed_coordinates

    def crosses_edge(self, box: Rectangle) -> bool:
        """Return whether `box` extends past the photo by more than rounding explains."""
        x, y, width, height = box
        return (
            max(-x, -y, x + width - self.declared_size[0], y + height - self.declared_size[1])
            > ROUNDING_PX
        )

    def transform_box(self, box: Rectangle) -> Rectangle | None:
        """Return `box` transformed and clipped to the photo, or None if it lies outside."""
        x, y, width, height = box
        if width <= 0 or height <= 0:
            return None
        is_inside = (
            x >= 0
            and y >= 0
            and x + width <= self.declared_size[0]
            and y + height <= self.declared_size[1]
        )
        if is_inside and self.is_identity:
            return box
        x0, y0, x1, y1 = self.transform_points([x, y, x + width, y + height])
        left, right = max(min(x0, x1), 0), min(max(x0, x1), self.upright_size[0])
        top, bottom = max(min(y0, y1), 0), min(max(y0, y1), self.upright_size[1])
        return (left, top, right - left, bottom - top) if left < right and top < bottom else None

    def transform_segmentation(self, raw_json: Any) -> list[list[float]] | dict[str, Any] | None:
        """Parse a COCO segmentation into polygons or compressed run lengths."""
        try:
            segmentation = SEGMENTATION_DECODER.decode(raw_json) if raw_json else None
        except msgspec.DecodeError:
            raise UnusableItemError(INVALID_SEGMENTATION) from None
        if not segmentation:
            return None
        if isinstance(segmentation, RunLengthEncoding):
            return self._transform_rle(segmentation)
        polygons: list[Any] = segmentation if isinstance(segmentation[0], list) else [segmentation]
        # Rasterising uses memory in proportion to a polygon's extent, even outside the photo.
        max_coordinate = 2 * max(self.declared_size)
        try:
            # pycocotools interprets a first polygon of four numbers as a box, and fails.
            valid_polygons = [polygon for polygon in polygons if len(polygon) >= 6]
            if any(
                len(polygon) % 2 or max(polygon) > max_coordinate or min(polygon) < -max_coordinate
                for polygon in valid_polygons
            ):
                raise UnusableItemError(INVALID_SEGMENTATION)
        except TypeError:
            raise UnusableItemError(INVALID_SEGMENTATION) from None
        return [self.transform_points(polygon) for polygon in valid_polygons] or None

    def _transform_rle(self, encoding: RunLengthEncoding) -> dict[str, Any] | None:
        height, width = encoding.size
        if not (0 < width <= MAX_PIXELS / max(height, 1) and height > 0):
            raise UnusableItemError(INVALID_SEGMENTATION)
        rle: Any = {"size": [height, width], "counts": encoding.counts}
        if isinstance(encoding.counts, str):
            is_valid = bool(COMPRESSED_COUNTS.fullmatch(encoding.counts))
        else:
            is_valid = sum(encoding.counts) == height * width and min(encoding.counts) >= 0
            rle = coco_mask.frPyObjects(rle, height, width) if is_valid else rle
        if not (is_valid and _has_same_aspect_ratio((width, height), self.declared_size)):
            raise UnusableItemError(INVALID_SEGMENTATION)
        try:
            mask = coco_mask.decode(rle)
        except ValueError:
            raise UnusableItemError(INVALID_SEGMENTATION) from None
        # Truncated run lengths leave the rest of the mask uninitialised.
        if mask.sum() != coco_mask.area(rle):
            raise UnusableItemError(INVALID_SEGMENTATION)
        if self.orientation in TRANSPOSED_ORIENTATIONS:
            mask = mask.T
        mask = mask[:, ::-1] if self.orientation in X_FLIP_ORIENTATIONS else mask
        mask = mask[::-1] if self.orientation in Y_FLIP_ORIENTATIONS else mask
        if mask.shape[::-1] != self.upright_size:
            mask = np.asarray(
                Image.fromarray(mask).resize(self.upright_size, Image.Resampling.NEAREST)
            )
        if not mask.any():
            return None
        counts: Any = coco_mask.encode(np.asfortranarray(mask))["counts"]
        return {"size": list(mask.shape), "counts": counts.decode()}


def compute_segmentation_box(
    segmentation: list[list[float]] | dict[str, Any], size: Size
) -> Rectangle | None:
    rle: Any = segmentation
    if isinstance(segmentation, list):
        rle = coco_mask.merge(coco_mask.frPyObjects(segmentation, size[1], size[0]))
    x, y, width, height = coco_mask.toBbox(rle).tolist()
    return (x, y, width, height) if width and height else None
