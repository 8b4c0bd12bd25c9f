"""Noise masks that preserve only a photo's colour statistics or its amplitude spectrum."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft

from psychophysics.stimuli.planes import compute_matrix_power, from_rgb_planes, to_rgb_planes


def generate_pink_planes(shape: tuple[int, ...], seed: int) -> NDArray[np.float32]:
    """Return independent planes with zero mean, unit variance and a 1/f amplitude spectrum."""
    height, width = shape[-2:]
    frequency = np.hypot(fft.fftfreq(height)[:, None], fft.rfftfreq(width)).astype(np.float32)
    frequency[0, 0] = np.inf
    planes = fft.irfft2(_sample_phases(shape, seed) / frequency, (height, width))
    return planes / np.maximum(planes.std(axis=(-2, -1), keepdims=True), 1e-12)


def generate_pink_noise(photo: Image.Image, seed: int) -> Image.Image:
    """Return 1/f noise with the size, mean colour and colour covariance of `photo`."""
    planes = to_rgb_planes(photo)
    mean = planes.mean(axis=(1, 2), keepdims=True, dtype=np.float64)
    noise = generate_pink_planes(planes.shape, seed)
    # A few low frequencies carry most of the variance, so independent planes correlate by chance.
    mixing_matrix = _compute_covariance_power(planes - mean, 0.5) @ _compute_covariance_power(
        noise, -0.5
    )
    return from_rgb_planes(mean + np.einsum("ij,jyx->iyx", mixing_matrix, noise))


def shuffle_phases(photo: Image.Image, seed: int) -> Image.Image:
    """Phase-scramble `photo`, adding the same random phase to each channel at each frequency.

    This preserves each channel's amplitude spectrum and the channels' relative phases, and
    therefore the colours.
    """
    shape = (photo.height, photo.width)
    phases = _sample_phases(shape, seed)
    phases[0, 0] = 1
    return from_rgb_planes(fft.irfft2(fft.rfft2(to_rgb_planes(photo)) * phases, shape))


def _sample_phases(shape: tuple[int, ...], seed: int) -> NDArray[np.complex64]:
    """Return the phases of real white noise, which have the required Hermitian symmetry."""
    white_noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    return np.exp(1j * np.angle(fft.rfft2(white_noise)))


def _compute_covariance_power(
    centred_planes: NDArray[np.floating], exponent: float
) -> NDArray[np.float64]:
    covariance = (
        np.einsum("iyx,jyx->ij", centred_planes, centred_planes, dtype=np.float64)
        / centred_planes[0].size
    )
    return compute_matrix_power(covariance, exponent)
