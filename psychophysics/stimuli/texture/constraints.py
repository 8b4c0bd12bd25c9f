"""Three types of statistic, each measured on a photo's planes and imposed on a texture's."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from psychophysics.stimuli.planes import compute_matrix_power
from psychophysics.stimuli.texture.algebra import (
    Float32Array,
    FloatArray,
    combine_planes,
    compute_blocked_product,
    compute_second_moments,
)
from psychophysics.stimuli.texture.pyramid import Spectrum

NEIGHBOURHOOD_SIDE = 7
MAX_LAG = NEIGHBOURHOOD_SIDE - 1  # The largest distance between two pixels of a neighbourhood.

# The bands of stripes or of a uniform colour are zero or collinear. These regularisers keep the
# linear systems non-singular.
RIDGE = 1e-4
MIN_VARIANCE = 1e-10
POWER_GAIN_RANGE = (0.1, 6)

_LAG_Y, _LAG_X = np.indices((NEIGHBOURHOOD_SIDE, NEIGHBOURHOOD_SIDE)).reshape(2, -1) - MAX_LAG // 2


def _compute_sort_order(plane: Float32Array) -> NDArray[np.int64]:
    """Return a stable `argsort`, several times faster, by sorting each value's bits and index."""
    bits = plane.ravel().view(np.int32)
    # Negative floats sort in reverse order when reinterpreted as integers.
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys


class Histogram:
    """Each plane's sorted values, which fix its mean, variance, skew, kurtosis and range."""

    def __init__(self, planes: Float32Array) -> None:
        self.values = np.sort(planes.reshape(len(planes), -1))

    def impose(self, planes: Float32Array) -> Float32Array:
        matched_planes = np.empty_like(self.values)
        for plane, values, target in zip(planes, self.values, matched_planes, strict=True):
            target[_compute_sort_order(plane)] = values
        return matched_planes.reshape(planes.shape)


class Covariance:
    """The covariance of the first `free_count` planes with each other and the fixed planes.

    The free planes are a regression on the fixed ones plus a residual, X = BP + E. They become B'P
    + ME, where B' is the photo's regression and M is the linear map that gives E the photo's
    covariance with the minimum displacement. All planes have zero mean.
    """

    def __init__(self, planes: Float32Array, free_count: int) -> None:
        self.free_count = free_count
        self.slopes, residual_covariance = self._fit_regression(planes)
        self.residual_sd = np.sqrt(residual_covariance.diagonal())
        self.correlation = residual_covariance / np.outer(self.residual_sd, self.residual_sd)

    def _fit_regression(self, planes: Float32Array) -> tuple[FloatArray, FloatArray]:
        joint_covariance, free_count = compute_second_moments(planes), self.free_count
        joint_covariance += np.diag(RIDGE * joint_covariance.diagonal() + MIN_VARIANCE)
        slopes = np.linalg.solve(
            joint_covariance[free_count:, free_count:], joint_covariance[free_count:, :free_count]
        ).T
        return slopes, joint_covariance[:free_count, :free_count] - slopes @ joint_covariance[
            free_count:, :free_count
        ]

    def impose(self, planes: Float32Array) -> Float32Array:
        """Return the free planes, adjusted to the photo's covariance."""
        slopes, residual_covariance = self._fit_regression(planes)
        residual_covariance /= np.outer(self.residual_sd, self.residual_sd)
        matrix_root, inverse_root = (
            compute_matrix_power(residual_covariance, 0.5),
            compute_matrix_power(residual_covariance, -0.5),
        )
        mixing_matrix = (
            inverse_root
            @ compute_matrix_power(matrix_root @ self.correlation @ matrix_root, 0.5)
            @ inverse_root
        )
        mixing_matrix *= self.residual_sd[:, None] / self.residual_sd
        return combine_planes(
            np.hstack([mixing_matrix, self.slopes - mixing_matrix @ slopes]), planes
        )


class Autocorrelation:
    """Each plane's autocovariance at the lags within the neighbourhood.

    It is imposed by a zero-phase filter whose power gain is a sum of one cosine per lag. The
    autocorrelation after filtering is linear in their weights, which solve a small linear system.
    """

    def __init__(self, spectrum: Spectrum) -> None:
        self.variance, correlation = _autocorrelate(spectrum)
        self.correlation = correlation[:, MAX_LAG + _LAG_Y, MAX_LAG + _LAG_X]

    def impose(self, spectrum: Spectrum) -> Spectrum:
        variance, correlation = _autocorrelate(spectrum)
        system = correlation[
            :, MAX_LAG + _LAG_Y[:, None] - _LAG_Y, MAX_LAG + _LAG_X[:, None] - _LAG_X
        ]
        error = self.correlation - correlation[:, MAX_LAG + _LAG_Y, MAX_LAG + _LAG_X]
        weights = np.linalg.solve(system + RIDGE * np.eye(len(_LAG_Y)), error[..., None])
        weights = weights.reshape(-1, NEIGHBOURHOOD_SIDE, NEIGHBOURHOOD_SIDE).astype(np.float32)

        cosines, sines = _compute_fourier_basis(spectrum.shape[1], MAX_LAG // 2)
        horizontal_basis = np.hstack([cosines, sines])[: spectrum.shape[2]].T
        gain = compute_blocked_product(
            np.concatenate([cosines @ weights, -sines @ weights], axis=2), horizontal_basis
        )
        gain += 1
        gain.clip(*POWER_GAIN_RANGE, out=gain)
        gain *= (self.variance / variance).astype(np.float32)
        gain[:, 0, 0] = 1
        return spectrum * np.sqrt(gain, out=gain)


@cache
def _compute_fourier_basis(side_px: int, max_lag: int) -> tuple[Float32Array, Float32Array]:
    """Return the cosine and sine Fourier bases, by frequency and lag from -max_lag to max_lag."""
    angles = 2 * np.pi * np.outer(np.arange(side_px), np.arange(-max_lag, max_lag + 1)) / side_px
    return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)


def _autocorrelate(spectrum: Spectrum) -> tuple[FloatArray, FloatArray]:
    """Return variance and autocorrelation up to `MAX_LAG`, by a partial inverse DFT of power."""
    power = np.abs(spectrum)
    power *= power
    power[:, 0, 0] = 0
    power[:, :, [0, -1]] /= 2  # The remaining columns also represent their conjugates.
    cosines, sines = _compute_fourier_basis(spectrum.shape[1], MAX_LAG)
    horizontal_basis = np.hstack([cosines, sines])[: spectrum.shape[2]]
    projections = np.split(compute_blocked_product(power, horizontal_basis), 2, axis=2)
    covariance = 2 * (cosines.T @ projections[0] - sines.T @ projections[1]).astype(np.float64)
    variance = covariance[:, MAX_LAG, MAX_LAG, None, None] + MIN_VARIANCE
    return variance, covariance / variance
