"""The complex steerable pyramid, as filters on the half spectrum of a square, periodic image."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from psychophysics.stimuli.texture.algebra import Float32Array

Spectrum = NDArray[np.complex64]

ORIENTATION_COUNT = 4


def to_spectrum(planes: Float32Array) -> Spectrum:
    """Return the real FFT of `planes`, scaled so that cropping or padding preserves amplitude."""
    return fft.rfft2(planes, norm="forward")


def to_planes(spectrum: Spectrum, side_px: int | None = None) -> Float32Array:
    """Return the inverse FFT of `spectrum`, interpolated to `side_px` pixels if given."""
    side_px = side_px or spectrum.shape[-2]
    if side_px > spectrum.shape[-2]:
        half_side_px = spectrum.shape[-2] // 2
        padded_spectrum = np.zeros((*spectrum.shape[:-2], side_px, half_side_px + 1), np.complex64)
        padded_spectrum[..., :half_side_px, :], padded_spectrum[..., -half_side_px:, :] = np.split(
            spectrum, 2, axis=-2
        )
        spectrum = padded_spectrum
    # Two steps, so that the columns of padding are never transformed.
    return fft.irfft(fft.ifft(spectrum, axis=-2, norm="forward"), side_px, norm="forward")


def get_low_frequency_index(side_px: int) -> tuple[slice, NDArray[np.intp], slice]:
    """Return the index of the frequencies that an image of `side_px` pixels can represent."""
    return np.s_[:, np.r_[: side_px // 2, -side_px // 2 : 0], : side_px // 2 + 1]


@dataclass(frozen=True)
class ScaleFilters:
    """One scale's filters. The squares of `high`, the bands and the next scale's `low` sum to 1."""

    high: Float32Array
    low: Float32Array
    odd: Spectrum
    even: Float32Array


@cache
def build_scale_filters(side_px: int) -> ScaleFilters:
    """Return filters that are octave-wide raised cosines in log frequency and cos³ in angle."""
    frequency_y, frequency_x = fft.fftfreq(side_px)[:, None], fft.rfftfreq(side_px)
    octaves = np.log2(
        np.maximum(np.hypot(frequency_y, frequency_x), 0.1 / side_px) / 0.5
    )  # 0 at Nyquist
    highpass = np.sin(np.pi / 2 * np.clip(octaves + 1, 0, 1))
    lowpass = np.sqrt(1 - highpass**2)
    radial_response = lowpass * np.sin(np.pi / 2 * np.clip(octaves + 2, 0, 1))
    directions = np.pi * np.arange(ORIENTATION_COUNT)[:, None, None] / ORIENTATION_COUNT
    angular_responses = np.cos(np.arctan2(frequency_y, frequency_x) - directions) ** (
        ORIENTATION_COUNT - 1
    )
    band_responses = (
        radial_response * angular_responses / np.sqrt((angular_responses**2).sum(axis=0))
    )
    return ScaleFilters(
        highpass.astype(np.float32),
        lowpass.astype(np.float32),
        (1j * band_responses).astype(np.complex64),
        np.abs(band_responses).astype(np.float32),
    )


def compute_bands(channel: Spectrum, side_px: int) -> tuple[Float32Array, Float32Array]:
    """Return the real and imaginary parts of the finest bands of `channel`, by orientation."""
    filter_bank = build_scale_filters(len(channel))
    return to_planes(channel * filter_bank.odd, side_px), to_planes(
        channel * filter_bank.even, side_px
    )


def reconstruct_from_bands(real_planes: Float32Array) -> Spectrum:
    """Return the contribution of the bands' `real_planes` to each channel's spectrum."""
    spectra = to_spectrum(real_planes)
    spectra = spectra.reshape(-1, ORIENTATION_COUNT, *spectra.shape[1:])
    spectra *= build_scale_filters(real_planes.shape[-1]).odd.conj()
    return spectra.sum(axis=1)
