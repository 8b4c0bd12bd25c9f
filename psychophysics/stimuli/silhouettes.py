"""Rasterise an object's segmentation as a mask on the canvas."""

from typing import Any

import numpy as np
from PIL import Image

from psychophysics.stimuli.canvas import Canvas, Size, compute_photo_extent, get_corners
from psychophysics.stimuli.timeline import Box

Segmentation = list[list[float]] | dict[str, Any] | None
"""As in COCO: polygons, or compressed RLE."""


def render_silhouette(
    segmentation: Segmentation, box: Box, photo_size: Size, canvas: Canvas
) -> Image.Image:
    """Return a mask that is 255 on the object and 0 elsewhere, clipped to `box`.

    Without a `segmentation`, the mask is the whole box.
    """
    mask = Image.new("L", canvas.size)
    if segmentation:
        extent = compute_photo_extent(photo_size, canvas)
        unclipped_mask = Image.new("L", canvas.size)
        unclipped_mask.paste(
            _rasterise_segmentation(segmentation, photo_size, extent[2:]), extent[:2]
        )
        mask.paste(unclipped_mask.crop(get_corners(box)), box[:2])
    if mask.getbbox() is None:
        mask.paste(255, get_corners(box))
    return mask


def _rasterise_segmentation(segmentation: Any, photo_size: Size, size: Size) -> Image.Image:
    from pycocotools import mask as coco

    if isinstance(segmentation, list):
        # Scaling the vertices and not the pixels keeps the edge of an enlarged object smooth.
        scale = np.divide(size, photo_size)
        polygons = [
            (np.reshape(points[: len(points) // 2 * 2], (-1, 2)) * scale).ravel().tolist()
            for points in segmentation
            if len(points) >= 6
        ]
        if not polygons:
            return Image.new("L", size)
        segmentation = coco.merge(coco.frPyObjects(polygons, size[1], size[0]))
    mask = Image.fromarray(coco.decode(segmentation) * np.uint8(255))
    return mask.resize(size, Image.Resampling.BILINEAR).point([0] * 128 + [255] * 128)
