"""V1S, the simple cells: Gabor filters at four orientations (the paper's equations 1 and 2).

    G(x, y) = exp(−(x₁² + γ² y₁²) / 2σ²) cos(2π x₁ / λ + ψ)
    x₁ = x cos θ + y sin θ,   y₁ = y cos θ − x sin θ,   θ = 0, π/4, π/2, 3π/4
    σ / λ = √(ln 2 / 2) (2ᵇ + 1) / (π (2ᵇ − 1))

x, y, σ and λ are in pixels of a pyramid level, y downwards; ψ is in radians and b in octaves.
Each filter has zero mean and unit norm, and each image has filters of its own.
"""

from typing import Any

import numpy as np

from cortex import device
from cortex.device import Array, qd, splat
from cortex.layers.retina import MARGIN_PX, TAPS

ORIENTATION_COUNT = 4
TILE_WIDTH = 4  # pixels computed together, so that each filter weight is loaded once for all


def build_gabor_filters(parameters: np.ndarray) -> np.ndarray:
    """Return filters (image, 5, 5, orientation) for `parameters`, one (γ, ψ, b, λ) per image."""
    aspect_ratio, phase, bandwidth_octaves, wavelength = parameters.T[:, :, None, None, None]
    sigma = (
        wavelength
        * np.sqrt(np.log(2) / 2)
        / np.pi
        * (2**bandwidth_octaves + 1)
        / (2**bandwidth_octaves - 1)
    )
    y, x = np.mgrid[-MARGIN_PX : MARGIN_PX + 1, -MARGIN_PX : MARGIN_PX + 1][..., None]
    theta = np.arange(ORIENTATION_COUNT) * np.pi / ORIENTATION_COUNT
    x1, y1 = x * np.cos(theta) + y * np.sin(theta), y * np.cos(theta) - x * np.sin(theta)
    filters = np.exp(-(x1**2 + (aspect_ratio * y1) ** 2) / (2 * sigma**2))
    filters *= np.cos(2 * np.pi * x1 / wavelength + phase)
    filters -= filters.mean(axis=(1, 2), keepdims=True)
    return filters / np.sqrt((filters**2).sum(axis=(1, 2), keepdims=True))


def upload_filter_bank(parameters: np.ndarray) -> Any:
    """Build each image's Gabor filters from `parameters`, and upload them to the device."""
    return device.to_lanes(build_gabor_filters(parameters), "filters")


def compute_simple_cells(level: Any, filters: Any) -> Any:
    """Return laned (side, side, orientation) signed responses. The side is a multiple of 4."""
    side = level.shape[1] - 2 * MARGIN_PX
    responses = device.get_laned_buffer("simple", level.shape[0], side, side, ORIENTATION_COUNT)
    _correlate_filters(level, filters, responses)
    return responses


@qd.kernel
def _correlate_filters(level: Array, filters: Array, responses: Array):
    for g, y, tile in qd.ndrange(
        responses.shape[0], responses.shape[1], responses.shape[2] // TILE_WIDTH
    ):
        sums = [splat(0.0) for _ in qd.static(range(TILE_WIDTH * ORIENTATION_COUNT))]
        for i in range(TAPS):
            for j, x, o in qd.static(qd.ndrange(TAPS, TILE_WIDTH, ORIENTATION_COUNT)):
                pixel = level[g, y + i, tile * TILE_WIDTH + x + j]
                sums[x * ORIENTATION_COUNT + o] += pixel * filters[g, i, j, o]
        for x, o in qd.static(qd.ndrange(TILE_WIDTH, ORIENTATION_COUNT)):
            responses[g, y, tile * TILE_WIDTH + x, o] = sums[x * ORIENTATION_COUNT + o]
