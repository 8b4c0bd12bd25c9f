"""V1C, the complex cells: one every 4 px, with a field of 8 × 8 px.

`pool_over_scales` is the paper's equation 3, a MAX over position and filter size:

    C(θ, x, y) = max |S(s, θ, x + x′, y + y′)|

`pool_by_polarity` separates sizes and signs, and averages maxima. The orientations of a column
first inhibit each other with strength κ:

    R±(θ) = max(0, ±S(θ) − κ max_φ |S(φ)|),   C±(θ) = √(mean over the field of 2 × 2 maxima of R±)

Responses are in the retina's luminance, or its square root.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cortex import device
from cortex.device import Array, map_lanes, qd, splat
from cortex.layers.v1s import ORIENTATION_COUNT

STRIDE_PX = 4
CHANNEL_COUNT = 2 * ORIENTATION_COUNT
NOISE_FLOOR = 1e-4  # above the rounding error on a flat area, and far below one grey level


def count_cells_per_side(side_px: int) -> int:
    return side_px // STRIDE_PX - 1


def pool_by_polarity(level_responses: Sequence[Any], inhibition: float) -> Any:
    """Return laned (cell, channel): every level's cells, row by row, one level after another."""
    group_count = level_responses[0].shape[0]
    cell_counts = [count_cells_per_side(responses.shape[1]) ** 2 for responses in level_responses]
    cells = device.get_laned_buffer("cells", group_count, sum(cell_counts), CHANNEL_COUNT)
    for level_index, responses in enumerate(level_responses):
        side = responses.shape[1] // STRIDE_PX
        quadrant_sums = device.get_laned_buffer("quarters", group_count, side, side, CHANNEL_COUNT)
        _pool_polarities(
            responses, inhibition, quadrant_sums, sum(cell_counts[:level_index]), cells
        )
    return cells


@qd.kernel
def _pool_polarities(
    responses: Array, inhibition: float, quadrant_sums: Array, level_offset: int, cells: Array
):
    group_count, side = quadrant_sums.shape[0], quadrant_sums.shape[1]
    for g, y, x in qd.ndrange(group_count, side, side):
        sums = [splat(0.0) for _ in qd.static(range(CHANNEL_COUNT))]
        for block in range(4):
            peaks = [splat(0.0) for _ in qd.static(range(CHANNEL_COUNT))]
            for i, j in qd.static(qd.ndrange(2, 2)):
                row, column = 4 * y + (block & 2) + i, 4 * x + 2 * (block & 1) + j
                values = [responses[g, row, column, o] for o in qd.static(range(ORIENTATION_COUNT))]
                max_magnitude = splat(0.0)
                for o in qd.static(range(ORIENTATION_COUNT)):
                    max_magnitude = qd.max(max_magnitude, values[o], 0.0 - values[o])
                threshold = inhibition * max_magnitude + NOISE_FLOOR
                for o in qd.static(range(ORIENTATION_COUNT)):
                    peaks[2 * o] = qd.max(peaks[2 * o], values[o] - threshold)
                    peaks[2 * o + 1] = qd.max(peaks[2 * o + 1], 0.0 - values[o] - threshold)
            for c in qd.static(range(CHANNEL_COUNT)):
                sums[c] += peaks[c]
        for c in qd.static(range(CHANNEL_COUNT)):
            quadrant_sums[g, y, x, c] = sums[c]
    for g, y, x in qd.ndrange(group_count, side - 1, side - 1):
        for c in range(CHANNEL_COUNT):
            total = quadrant_sums[g, y, x, c] + quadrant_sums[g, y, x + 1, c]
            total += quadrant_sums[g, y + 1, x, c] + quadrant_sums[g, y + 1, x + 1, c]
            mean = total * (1 / 16)
            cells[g, level_offset + y * (side - 1) + x, c] = map_lanes(qd.sqrt, mean)


def pool_over_scales(level_responses: Sequence[Any], extents: np.ndarray) -> Any:
    """Return (image, y, x) vectors over orientation, as fractions of the image's maximum.

    The first level sets the grid. Cells beyond an image's (width, height) on it are zero.
    """
    group_count, side = level_responses[0].shape[0], level_responses[0].shape[1] // STRIDE_PX
    maxima = device.get_laned_buffer("maxima", group_count, side, side, ORIENTATION_COUNT)
    for level_index, responses in enumerate(level_responses):
        _accumulate_maxima(responses, level_index, maxima)
    image_count = group_count * device.get_device().lane_count
    cells = device.get_buffer("columns", image_count, side, side, dtype=qd.types.vector(4, qd.f32))
    peaks = device.get_laned_buffer("peaks", group_count, side)
    _normalise_maxima(maxima, device.to_lanes(extents, "extents"), peaks, cells)
    return cells


@qd.kernel
def _accumulate_maxima(responses: Array, level_index: int, maxima: Array):
    level_side_px, side = responses.shape[1], maxima.shape[1]
    for g, y, x in qd.ndrange(maxima.shape[0], side, side):
        # The field is the cell's own square and half a square around it, in this level's pixels.
        top, left = (
            (2 * y - 1) * level_side_px // (2 * side),
            (2 * x - 1) * level_side_px // (2 * side),
        )
        bottom, right = (
            -(-(2 * y + 3) * level_side_px // (2 * side)),
            -(-(2 * x + 3) * level_side_px // (2 * side)),
        )
        peaks = [splat(0.0) for _ in qd.static(range(ORIENTATION_COUNT))]
        if level_index > 0:
            for o in qd.static(range(ORIENTATION_COUNT)):
                peaks[o] = maxima[g, y, x, o]
        for row in range(qd.max(top, 0), qd.min(bottom, level_side_px)):
            for column in range(qd.max(left, 0), qd.min(right, level_side_px)):
                for o in qd.static(range(ORIENTATION_COUNT)):
                    value = responses[g, row, column, o]
                    peaks[o] = qd.max(peaks[o], qd.max(value, 0.0 - value))
        for o in qd.static(range(ORIENTATION_COUNT)):
            maxima[g, y, x, o] = peaks[o]


@qd.kernel
def _normalise_maxima(maxima: Array, extents: Array, peaks: Array, cells: Array):
    lane_count = qd.static(device.get_lane_count())
    group_count, side = maxima.shape[0], maxima.shape[1]
    for g, y in qd.ndrange(group_count, side):
        peak = splat(0.0)
        for x in range(side):
            remaining_px = qd.min(extents[g, 0] - STRIDE_PX * x, extents[g, 1] - STRIDE_PX * y)
            for o in qd.static(range(ORIENTATION_COUNT)):
                value = qd.max(maxima[g, y, x, o] - NOISE_FLOOR, splat(0.0))
                maxima[g, y, x, o] = qd.select(remaining_px > splat(0.0), value, splat(0.0))
                peak = qd.max(peak, maxima[g, y, x, o])
        peaks[g, y] = peak
    for g, y in qd.ndrange(group_count, side):
        peak = splat(NOISE_FLOOR)
        for row in range(side):
            peak = qd.max(peak, peaks[g, row])
        for x in range(side):
            relative_responses = [
                maxima[g, y, x, o] / peak for o in qd.static(range(ORIENTATION_COUNT))
            ]
            for lane in qd.static(range(lane_count)):
                column = qd.Vector(
                    [relative_responses[o][lane] for o in qd.static(range(ORIENTATION_COUNT))]
                )
                cells[g * lane_count + lane, y, x] = column
