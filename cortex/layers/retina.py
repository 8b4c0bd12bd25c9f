"""Retina: a batch of images as a pyramid of squares, luminance from 0 to 1.

One small filter on each level replaces a range of filter sizes on the image: `taps` pixels on a
level of side s cover taps × 256 / s pixels of a 256 px image.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from cortex import device
from cortex.device import Array, qd

TAPS = 5
MARGIN_PX = TAPS // 2


def compute_fitted_size(image: Image.Image, side_px: int) -> tuple[int, int]:
    """Return the (width, height) that fits `image` in a square of `side_px` at its aspect ratio."""
    scale = side_px / max(image.size)
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def build_level(images: Sequence[Image.Image], side_px: int, stretch: bool) -> Any:
    """Return laned (side_px + 4, side_px + 4) luminance, padded by repeating the edge pixels.

    Unless `stretch` is set, an image keeps its aspect ratio and is aligned to the top left.
    """
    lane_count = device.get_device().lane_count
    group_count = -(-len(images) // lane_count)
    side = side_px + 2 * MARGIN_PX
    pixels = np.zeros((group_count * lane_count, side, side), np.uint8)

    def resize_image(image: Image.Image) -> Image.Image:
        size = (side_px, side_px) if stretch else compute_fitted_size(image, side_px)
        return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)

    for square, resized_image in zip(
        pixels, list(device.get_host_thread_pool().map(resize_image, images)), strict=False
    ):
        bottom, right = MARGIN_PX + resized_image.height, MARGIN_PX + resized_image.width
        square[MARGIN_PX:bottom, MARGIN_PX:right] = np.asarray(resized_image)
        square[:, :MARGIN_PX], square[:, right:] = (
            square[:, MARGIN_PX, None],
            square[:, right - 1, None],
        )
        square[:MARGIN_PX], square[bottom:] = square[MARGIN_PX], square[bottom - 1]
    level = device.get_laned_buffer("retina", group_count, side, side)
    # Not every GPU has 8-bit integers, so four pixels are packed into each 32-bit word.
    _interleave_lanes(pixels.view(np.int32), level)
    return level


@qd.kernel
def _interleave_lanes(words: Array, level: Array):
    lane_count = qd.static(device.get_lane_count())
    for g, y, x in qd.ndrange(level.shape[0], words.shape[1], words.shape[2]):
        lane_words = [words[g * lane_count + i, y, x] for i in qd.static(range(lane_count))]
        for byte in qd.static(range(4)):
            values = [
                float((lane_words[i] >> 8 * byte) & 255) for i in qd.static(range(lane_count))
            ]
            level[g, y, 4 * x + byte] = qd.Vector(values) * (1 / 255)
