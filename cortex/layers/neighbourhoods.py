"""V2 of the `default` preset: a feature is a neighbourhood of complex cells with its position.

    f = the 8 channels of span × span cells, `gap` cells apart
    u = (f / |f| − μ) W,   z = (u / |u|, p y, p x)
    gain = min(1, |f|² / (t max |f|²))

μ and W are a whitening learnt from the training images. y and x run from −½ to ½ over the image,
and p is their weight. The gain attenuates features below the fraction t of the maximum energy.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cortex import device
from cortex.device import Array, map_lanes, qd, splat
from cortex.layers.matching import TILE_COLUMNS, TILE_ROWS, get_tile_rows
from cortex.layers.v1c import CHANNEL_COUNT, count_cells_per_side
from cortex.settings import Window

GAIN_THRESHOLD = 0.05


def list_sites(sides_px: Sequence[int], window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Return each site's (first cell, cells per row) and its weighted position p(y, x)."""
    site_offsets, positions, level_offset = [], [], 0
    extent_cells = window.gap * (window.span - 1)
    for side in map(count_cells_per_side, sides_px):
        y, x = np.mgrid[: side - extent_cells, : side - extent_cells].reshape(2, -1)
        site_offsets.append(np.stack([level_offset + y * side + x, np.full_like(y, side)], axis=1))
        positions.append((np.stack([y, x], axis=1) + (extent_cells + 1) / 2) / side - 0.5)
        level_offset += side * side
    return np.concatenate(site_offsets), np.concatenate(positions) * window.place_weight


def compute_features(
    cells: Any, window: Window, site_offsets: Any, positions: Any, whitening: Any, offset: Any
) -> tuple[Any, Any]:
    """Return laned features (site, dimension) and gains (site).

    `whitening` is W in blocks and `offset` is μW. Both end in two zeros, for the position.
    """
    group_count, site_count = cells.shape[0], site_offsets.shape[0]
    features = device.get_laned_buffer("features", group_count, site_count, offset.shape[0])
    gains = device.get_laned_buffer("gains", group_count, site_count)
    _compute_features(
        cells, window.span, window.gap, site_offsets, positions, whitening, offset, features, gains
    )
    return features, gains


@qd.kernel
def _compute_features(
    cells: Array,
    span: int,
    gap: int,
    site_offsets: Array,
    positions: Array,
    whitening: Array,
    offset: Array,
    features: Array,
    gains: Array,
):
    group_count, site_count, dimension_count = (
        features.shape[0],
        features.shape[1],
        features.shape[2],
    )
    for g, tile in qd.ndrange(group_count, (site_count + TILE_ROWS - 1) // TILE_ROWS):
        rows = get_tile_rows(tile, site_count)
        first_cells = [site_offsets[rows[i], 0] for i in qd.static(range(TILE_ROWS))]
        widths = [site_offsets[rows[i], 1] for i in qd.static(range(TILE_ROWS))]
        for block in range(dimension_count // TILE_COLUMNS):
            sums = [splat(0.0) for _ in qd.static(range(TILE_ROWS * TILE_COLUMNS))]
            for y in range(span):
                row_offsets = [
                    first_cells[i] + gap * y * widths[i] for i in qd.static(range(TILE_ROWS))
                ]
                for x in range(span):
                    for c in range(CHANNEL_COUNT):
                        values = [
                            cells[g, row_offsets[i] + gap * x, c]
                            for i in qd.static(range(TILE_ROWS))
                        ]
                        k = (y * span + x) * CHANNEL_COUNT + c
                        for j, i in qd.static(qd.ndrange(TILE_COLUMNS, TILE_ROWS)):
                            sums[i * TILE_COLUMNS + j] += values[i] * whitening[block, k, j]
            for i, j in qd.static(qd.ndrange(TILE_ROWS, TILE_COLUMNS)):
                features[g, rows[i], block * TILE_COLUMNS + j] = sums[i * TILE_COLUMNS + j]
        for n in range(tile * TILE_ROWS, qd.min((tile + 1) * TILE_ROWS, site_count)):
            energy = splat(0.0)
            for y in range(span):
                for x in range(span):
                    for c in qd.static(range(CHANNEL_COUNT)):
                        value = cells[g, site_offsets[n, 0] + gap * (y * site_offsets[n, 1] + x), c]
                        energy += value * value
            gains[g, n] = energy
            scale = 1.0 / (map_lanes(qd.sqrt, energy) + 1e-12)
            squared_norm = splat(0.0)
            for d in range(dimension_count):
                features[g, n, d] = features[g, n, d] * scale - offset[d]
                squared_norm += features[g, n, d] * features[g, n, d]
            scale = 1.0 / (map_lanes(qd.sqrt, squared_norm) + 1e-12)
            for d in range(dimension_count - 2):
                features[g, n, d] = features[g, n, d] * scale
            for d in qd.static(range(2)):
                features[g, n, dimension_count - 2 + d] = splat(positions[n, d])
    qd.loop_config(block_dim=qd.static(device.get_coarse_block_size()))
    for g in range(group_count):
        max_energy = splat(1e-12)
        for n in range(site_count):
            max_energy = qd.max(max_energy, gains[g, n])
        for n in range(site_count):
            gains[g, n] = qd.min(gains[g, n] / (GAIN_THRESHOLD * max_energy), splat(1.0))
