"""Matching: every feature z of an image against every known feature k.

    score(z, k) = z · k − |k|² / 2,   which is largest where |z − k| is smallest

This is a matrix product. It is fused with top-k selection, so the product is never stored.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cortex import device
from cortex.device import Array, Static, map_lanes, qd, splat

# Tiles of TILE_ROWS by TILE_COLUMNS partial sums fill AVX2's 16 registers.
TILE_ROWS = 3
TILE_COLUMNS = 4
MIN_SCORE = -1e9


def upload_column_blocks(matrix: np.ndarray) -> Any:
    """Upload `matrix` with the layout (block of columns, row, column in the block)."""
    padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % TILE_COLUMNS)))
    return device.upload_array(padded.reshape(len(matrix), -1, TILE_COLUMNS).transpose(1, 0, 2))


@dataclass(frozen=True)
class FeatureBank:
    """Known features on the device."""

    blocks: Any
    bias: Any

    @classmethod
    def from_features(cls, features: np.ndarray) -> "FeatureBank":
        bias = np.pad(-(features**2).sum(axis=1) / 2, (0, TILE_COLUMNS), constant_values=MIN_SCORE)
        return cls(upload_column_blocks(features.T), device.upload_array(bias))


@qd.func
def get_tile_rows(tile: int, row_count: int):
    """Return the row indices of `tile`, clamped to `row_count` − 1."""
    return [qd.min(tile * TILE_ROWS + i, row_count - 1) for i in qd.static(range(TILE_ROWS))]


@qd.func
def _compute_tile_scores(
    features: Static, blocks: Static, bias: Static, g: int, rows: Static, block: int
):
    sums = [
        splat(bias[block * TILE_COLUMNS + slot % TILE_COLUMNS])
        for slot in qd.static(range(TILE_ROWS * TILE_COLUMNS))
    ]
    for d in range(features.shape[2]):
        values = [features[g, rows[i], d] for i in qd.static(range(TILE_ROWS))]
        for j, i in qd.static(qd.ndrange(TILE_COLUMNS, TILE_ROWS)):
            sums[i * TILE_COLUMNS + j] += values[i] * blocks[block, d, j]
    return sums


@qd.func
def _to_bits(value: float) -> int:
    return qd.bit_cast(value, qd.i32)


@qd.func
def _from_bits(bits: int) -> float:
    return qd.bit_cast(bits, qd.f32)


def find_winners(
    features: Any, gains: Any, bank: FeatureBank, winner_count: int, sharpness: float
) -> tuple[Any, Any]:
    """Find the `winner_count` highest-scoring known features for each of `features`.

    Return laned (site, rank) indices, and their weights: gain × softmax(sharpness × score).
    """
    group_count, site_count = gains.shape
    indices = device.get_laned_buffer(
        "winners", group_count, site_count, winner_count, dtype=qd.i32
    )
    weights = device.get_laned_buffer("shares", group_count, site_count, winner_count)
    index_mask = (1 << (bank.blocks.shape[0] * TILE_COLUMNS - 1).bit_length()) - 1
    _select_winners(
        features,
        gains,
        bank.blocks,
        bank.bias,
        index_mask,
        winner_count,
        sharpness,
        indices,
        weights,
    )
    return indices, weights


@qd.kernel
def _select_winners(
    features: Array,
    gains: Array,
    blocks: Array,
    bias: Array,
    index_mask: int,
    winner_count: Static,
    sharpness: float,
    indices: Array,
    weights: Array,
):
    site_count = features.shape[1]
    for g, tile in qd.ndrange(features.shape[0], (site_count + TILE_ROWS - 1) // TILE_ROWS):
        rows = get_tile_rows(tile, site_count)
        top_scores = [splat(MIN_SCORE) for _ in qd.static(range(TILE_ROWS * winner_count))]
        for block in range(blocks.shape[0]):
            scores = _compute_tile_scores(features, blocks, bias, g, rows, block)
            for i, j in qd.static(qd.ndrange(TILE_ROWS, TILE_COLUMNS)):
                # A score carries its index in its lowest bits, so min and max alone rank both.
                bits = map_lanes(_to_bits, scores[i * TILE_COLUMNS + j]) & splat(~index_mask)
                score = map_lanes(_from_bits, bits | splat(block * TILE_COLUMNS + j))
                for slot in qd.static(range(i * winner_count, (i + 1) * winner_count)):
                    top_scores[slot], score = (
                        qd.max(top_scores[slot], score),
                        qd.min(top_scores[slot], score),
                    )
        for i, rank in qd.static(qd.ndrange(TILE_ROWS, winner_count)):
            indices[g, rows[i], rank] = map_lanes(
                _to_bits, top_scores[i * winner_count + rank]
            ) & splat(index_mask)
            weights[g, rows[i], rank] = top_scores[i * winner_count + rank]
    for g, n in qd.ndrange(features.shape[0], site_count):
        max_score, total = weights[g, n, 0], splat(0.0)
        for rank in range(winner_count):
            exponent = qd.max(sharpness * (weights[g, n, rank] - max_score), splat(-60.0))
            weights[g, n, rank] = map_lanes(qd.exp, exponent)
            total += weights[g, n, rank]
        for rank in range(winner_count):
            weights[g, n, rank] = weights[g, n, rank] * gains[g, n] / total
