"""Gaussian blur whose cost is independent of sigma."""

from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray

# A Gaussian with this sigma, in samples, leaves negligible energy above the Nyquist frequency.
DOWNSAMPLED_SIGMA_PX = 2


def apply_gaussian_blur(pixels: NDArray[np.uint8], sigma_px: float) -> NDArray[np.uint8]:
    """Blur each channel of `pixels` with a Gaussian of `sigma_px`, reflecting at the edges.

    A wide blur is applied to a copy downsampled by an integer factor f. Area averaging adds a
    variance of (f² − 1)/12 and bilinear upsampling about f²/6, so both are subtracted from the
    variance of the Gaussian.
    """
    import cv2

    factor = int(sigma_px // DOWNSAMPLED_SIGMA_PX)
    if factor < 2:
        return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma_px, borderType=cv2.BORDER_REFLECT))
    height, width = pixels.shape[:2]
    margin_px = factor * ceil(3 * sigma_px / factor)
    bottom_margin_px, right_margin_px = margin_px + -height % factor, margin_px + -width % factor
    padded_pixels = cv2.copyMakeBorder(
        pixels, margin_px, bottom_margin_px, margin_px, right_margin_px, cv2.BORDER_REFLECT
    )
    padded_size = padded_pixels.shape[1], padded_pixels.shape[0]
    downsampled_pixels = cv2.resize(
        padded_pixels,
        (padded_size[0] // factor, padded_size[1] // factor),
        interpolation=cv2.INTER_AREA,
    )
    sigma = sqrt(sigma_px**2 - (factor**2 - 1) / 12 - factor**2 / 6) / factor
    blurred_pixels = cv2.resize(cv2.GaussianBlur(downsampled_pixels, (0, 0), sigma), padded_size)
    return np.asarray(blurred_pixels[margin_px : margin_px + height, margin_px : margin_px + width])
