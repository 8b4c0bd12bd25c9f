"""The texture model: the statistics that describe each level of the pyramid.

Each class measures them on a photo's spectrum, and `impose` adjusts a texture's spectrum towards
them, in place. Channels are the principal components of the photo's colours.
"""

import numpy as np

from psychophysics.stimuli.texture.algebra import Float32Array, FloatArray, combine_planes
from psychophysics.stimuli.texture.constraints import Autocorrelation, Covariance, Histogram
from psychophysics.stimuli.texture.pyramid import (
    ORIENTATION_COUNT,
    Spectrum,
    build_scale_filters,
    compute_bands,
    get_low_frequency_index,
    reconstruct_from_bands,
    to_planes,
    to_spectrum,
)

# The pyramid is overcomplete, so part of any change to its bands is lost in reconstruction.
OVERSHOOT = 1.6
RESIDUAL_SHIFTS = ((0, 0), (0, 2), (0, -2), (2, 0), (-2, 0))


class ColourStatistics:
    """The distribution of pixel values along the principal axes and in the RGB channels."""

    def __init__(self, planes: Float32Array, to_rgb: FloatArray) -> None:
        self.to_rgb, self.from_rgb = to_rgb, np.linalg.pinv(to_rgb)
        self.components = Histogram(planes)
        self.covariance = Covariance(planes, len(planes))
        self.rgb = Histogram(combine_planes(to_rgb, planes))

    def impose_as_rgb(self, planes: Float32Array) -> Float32Array:
        planes = self.covariance.impose(self.components.impose(planes))
        return self.rgb.impose(combine_planes(self.to_rgb, planes))

    def impose(self, planes: Float32Array) -> Float32Array:
        return combine_planes(self.from_rgb, self.impose_as_rgb(planes))


class LowpassStatistics:
    """The autocorrelation and colour statistics of the low-pass reconstruction at one scale."""

    def __init__(self, photo: Spectrum, side_px: int, to_rgb: FloatArray) -> None:
        self.side_px = side_px
        lowpass = _apply_lowpass(photo, side_px)
        self.autocorrelation = Autocorrelation(lowpass)
        self.colours = ColourStatistics(to_planes(lowpass), to_rgb)

    def impose(self, texture: Spectrum) -> None:
        original = _apply_lowpass(texture, self.side_px)
        adjusted_spectrum = to_spectrum(
            self.colours.impose(to_planes(self.autocorrelation.impose(original)))
        )
        texture[get_low_frequency_index(self.side_px)] += (
            adjusted_spectrum - original
        ) * build_scale_filters(self.side_px).low


class HighpassStatistics:
    """The covariance across channels of the high-pass residual."""

    def __init__(self, photo: Spectrum) -> None:
        self.filter = build_scale_filters(photo.shape[1]).high ** 2
        self.covariance = Covariance(to_planes(photo * self.filter), len(photo))

    def impose(self, texture: Spectrum) -> None:
        original = texture * self.filter
        texture += to_spectrum(self.covariance.impose(to_planes(original))) - original


class BandStatistics:
    """The statistics of one scale's oriented bands, jointly over all channels.

    Magnitudes have a mean, an autocorrelation, and covariances with each other and with their
    parents at the next coarser scale. Real parts covary with each other and with their
    phase-doubled parents, which distinguishes edges from lines. The parent of the coarsest bands is
    the low-pass residual.
    """

    def __init__(self, photo: Spectrum, side_px: int, is_coarsest: bool) -> None:
        self.side_px, self.is_coarsest = side_px, is_coarsest
        self.band_count = len(photo) * ORIENTATION_COUNT
        real_parts, magnitudes = self._compute_bands_with_parents(photo)
        self.mean_magnitude = _remove_means(magnitudes)[: self.band_count]
        self.autocorrelation = Autocorrelation(to_spectrum(magnitudes[: self.band_count]))
        self.magnitudes = Covariance(magnitudes, self.band_count)
        self.reals = Covariance(real_parts, self.band_count)

    def impose(self, texture: Spectrum) -> None:
        real_parts, magnitudes = self._compute_bands_with_parents(texture)
        real = real_parts[: self.band_count]
        original = real.copy()
        real /= magnitudes[: self.band_count]
        _remove_means(magnitudes)
        target_magnitudes = self.magnitudes.impose(magnitudes)
        del magnitudes  # Lowers the peak memory use.
        target_magnitudes = to_planes(self.autocorrelation.impose(to_spectrum(target_magnitudes)))
        target_magnitudes += self.mean_magnitude
        real *= np.maximum(target_magnitudes, 0, out=target_magnitudes)
        change = self.reals.impose(real_parts)
        change -= original
        texture[get_low_frequency_index(self.side_px)] += OVERSHOOT * reconstruct_from_bands(change)

    def _compute_bands_with_parents(self, spectrum: Spectrum) -> tuple[Float32Array, Float32Array]:
        """Return real parts and magnitudes of this scale, followed by the upsampled parents'."""
        shape = (len(spectrum), ORIENTATION_COUNT, self.side_px, self.side_px)
        real_parts = np.empty((1 if self.is_coarsest else 3, *shape), np.float32)
        magnitudes = np.empty((1 if self.is_coarsest else 2, *shape), np.float32)
        children = spectrum[get_low_frequency_index(self.side_px)]
        parents = spectrum[get_low_frequency_index(self.side_px // 2)]
        for channel in range(len(spectrum)):  # One channel fits in the CPU cache.
            real, imaginary = compute_bands(children[channel], self.side_px)
            real_parts[0, channel] = real
            magnitudes[0, channel] = _compute_magnitude(real, imaginary)
            if not self.is_coarsest:
                real, imaginary = compute_bands(parents[channel], self.side_px)
                magnitudes[1, channel] = magnitude = _compute_magnitude(real, imaginary)
                twice_cosine = 2 * real / magnitude
                real_parts[1, channel] = real * twice_cosine - magnitude
                real_parts[2, channel] = imaginary * twice_cosine
        planes = real_parts.reshape(-1, self.side_px, self.side_px)
        if self.is_coarsest:
            residual = to_planes(_apply_lowpass(spectrum, self.side_px // 2), self.side_px)
            shifted_residuals = [np.roll(residual, shift, axis=(1, 2)) for shift in RESIDUAL_SHIFTS]
            planes = np.concatenate([planes, *shifted_residuals])
        return planes, magnitudes.reshape(-1, self.side_px, self.side_px)


def _apply_lowpass(spectrum: Spectrum, side_px: int) -> Spectrum:
    return spectrum[get_low_frequency_index(side_px)] * build_scale_filters(side_px).low ** 2


def _compute_magnitude(real: Float32Array, imaginary: Float32Array) -> Float32Array:
    """Return the complex magnitude, offset from zero so that it is a safe divisor."""
    squared_magnitude = real * real
    squared_magnitude += imaginary * imaginary
    squared_magnitude += 1e-18
    return np.sqrt(squared_magnitude, out=squared_magnitude)


def _remove_means(planes: Float32Array) -> Float32Array:
    """Subtract each plane's mean in place, and return the means."""
    means = planes.mean(axis=(1, 2), keepdims=True)
    planes -= means
    return means
