"""Time the five blur widths of B1 and B2 on a canvas-sized image against SciPy, on one thread."""

import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from psychophysics.stimuli.blur import apply_gaussian_blur

SIGMAS_PX = (2, 4, 8, 16, 32)
REPEAT_COUNT = 3


def _make_test_image() -> np.ndarray:
    """Draw sharp edges at every scale, a harder case for a downsampled blur than a photo."""
    random = np.random.default_rng(0)
    pixels = np.zeros((1024, 1280, 3), np.uint8)
    for side_px in np.geomspace(800, 2, 2000).astype(int):
        top, left = random.integers(-side_px // 2, pixels.shape[:2]).clip(0)
        pixels[top : top + side_px, left : left + side_px] = random.integers(0, 256, 3)
    return pixels


def _measure_min_time_s(blur: Callable[[int], object]) -> float:
    durations_s = []
    for _ in range(REPEAT_COUNT):
        start = time.process_time()
        for sigma_px in SIGMAS_PX:
            blur(sigma_px)
        durations_s.append(time.process_time() - start)
    return min(durations_s)


def run() -> dict[str, Any]:
    cv2.setNumThreads(1)
    pixels = _make_test_image()
    ours_s = _measure_min_time_s(lambda sigma: apply_gaussian_blur(pixels, sigma))
    peer_s = _measure_min_time_s(lambda sigma: gaussian_filter(pixels, (sigma, sigma, 0)))
    # On bytes SciPy rounds down after each axis, so the reference is its result in floating point.
    errors = {
        sigma: np.abs(
            apply_gaussian_blur(pixels, sigma)
            - gaussian_filter(pixels, (sigma, sigma, 0), output=float)
        )
        for sigma in SIGMAS_PX
    }
    return {
        "measure": "pictures blurred at all five widths, per second of CPU",
        "ours": 1 / ours_s,
        "peer": 1 / peer_s,
        "ratio": peer_s / ours_s,
        "mean_error_grey_levels": {sigma: float(error.mean()) for sigma, error in errors.items()},
        "worst_error_grey_levels": max(float(error.max()) for error in errors.values()),
    }
