"""Pooling in the `default` preset: the summed residuals of features from their prototypes.

    vₖ = Σₙ weightₙₖ (zₙ − k),   signature = (vₖ / (|vₖ| + ε)) for every prototype k

This is the VLAD code of Jégou and others. It has no unit. Each sum runs in a fixed order with no
atomic addition, so a GPU gives the same signature every time.
"""

from typing import Any

import numpy as np

from cortex import device
from cortex.device import Array, Static, qd

CHUNK_SIZE = 16  # dimensions that one thread sums


def upload_prototypes(prototypes: np.ndarray) -> Any:
    """Upload `prototypes` as vectors indexed by (chunk of dimensions, prototype)."""
    return device.upload_vectors(
        prototypes.reshape(len(prototypes), -1, CHUNK_SIZE).transpose(1, 0, 2)
    )


def compute_signatures(
    features: Any, indices: Any, weights: Any, prototypes: Any, softness: float
) -> np.ndarray:
    """Return (image, prototype, dimension) on the host. `softness` is ε."""
    image_count = features.shape[0] * device.get_device().lane_count
    chunk_count, prototype_count = prototypes.shape
    sums = device.get_buffer(
        "sums", image_count, chunk_count, prototype_count, dtype=qd.types.vector(CHUNK_SIZE, qd.f32)
    )
    result = np.empty((image_count, prototype_count, chunk_count * CHUNK_SIZE), np.float32)
    _pool_residuals(
        features, indices, weights, indices.shape[2], prototypes, softness, sums, result
    )
    return result


@qd.kernel
def _pool_residuals(
    features: Array,
    indices: Array,
    weights: Array,
    winner_count: Static,
    prototypes: Array,
    softness: float,
    sums: Array,
    result: Array,
):
    lane_count = qd.static(device.get_lane_count())
    chunk_count, prototype_count = prototypes.shape[0], prototypes.shape[1]
    qd.loop_config(block_dim=qd.static(device.get_coarse_block_size()))
    for g, chunk in qd.ndrange(features.shape[0], chunk_count):
        for lane, k in qd.ndrange(lane_count, prototype_count):
            sums[g * lane_count + lane, chunk, k] = qd.Vector.zero(qd.f32, CHUNK_SIZE)
        for n in range(features.shape[1]):
            values = [features[g, n, chunk * CHUNK_SIZE + d] for d in qd.static(range(CHUNK_SIZE))]
            for lane in qd.static(range(lane_count)):
                image = g * lane_count + lane
                z = qd.Vector([values[d][lane] for d in qd.static(range(CHUNK_SIZE))])
                for rank in qd.static(range(winner_count)):
                    k = indices[g, n, rank][lane]
                    residual = weights[g, n, rank][lane] * (z - prototypes[chunk, k])
                    sums[image, chunk, k] = sums[image, chunk, k] + residual
    for image, k in qd.ndrange(sums.shape[0], prototype_count):
        squares = qd.Vector.zero(qd.f32, CHUNK_SIZE)
        for chunk in range(chunk_count):
            squares += sums[image, chunk, k] * sums[image, chunk, k]
        scale = 1.0 / (qd.sqrt(squares.sum()) + softness)
        for chunk in range(chunk_count):
            unit_sums = sums[image, chunk, k] * scale
            for d in qd.static(range(CHUNK_SIZE)):
                result[image, k, chunk * CHUNK_SIZE + d] = unit_sums[d]
