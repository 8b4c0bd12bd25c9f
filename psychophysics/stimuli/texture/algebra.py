"""Products of large float32 matrices, in blocks small enough that BLAS uses one thread.

Threads would change the order of summation, and therefore the texture's bytes. They would also
compete with a build that already processes one photo per core.
"""

import numpy as np
from numpy.typing import NDArray

Float32Array = NDArray[np.float32]
FloatArray = NDArray[np.floating]

BLOCK_PIXELS = 128


def _split_into_blocks(planes: Float32Array) -> Float32Array:
    return planes.reshape(len(planes), -1, BLOCK_PIXELS).swapaxes(0, 1)


def compute_second_moments(planes: Float32Array) -> FloatArray:
    """Return the matrix of mean pixelwise products of each pair of `planes`."""
    blocks = _split_into_blocks(planes)
    return (blocks @ blocks.swapaxes(1, 2)).sum(axis=0, dtype=np.float64) / planes[0].size


def combine_planes(weights: FloatArray, planes: Float32Array) -> Float32Array:
    """Return one weighted sum of `planes` for each row of `weights`."""
    sums = np.empty((len(weights), *planes.shape[1:]), np.float32)
    np.matmul(weights.astype(np.float32), _split_into_blocks(planes), out=_split_into_blocks(sums))
    return sums


def compute_blocked_product(left: Float32Array, right: Float32Array) -> Float32Array:
    """Return `left @ right` for stacks of matrices, computed 16 rows at a time."""
    *batch_shape, row_count, inner_size = left.shape
    product = left.reshape(*batch_shape, row_count // 16, 16, inner_size) @ right[..., None, :, :]
    return product.reshape(*product.shape[:-3], row_count, -1)
