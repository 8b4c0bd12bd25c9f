"""Synthesise a texture by imposing a photo's statistics on noise, from coarse to fine scales."""

import numpy as np
from PIL import Image

from psychophysics.stimuli.noise import generate_pink_planes
from psychophysics.stimuli.planes import from_rgb_planes, to_rgb_planes
from psychophysics.stimuli.texture.algebra import (
    Float32Array,
    FloatArray,
    combine_planes,
    compute_second_moments,
)
from psychophysics.stimuli.texture.pyramid import get_low_frequency_index, to_planes, to_spectrum
from psychophysics.stimuli.texture.statistics import (
    BandStatistics,
    ColourStatistics,
    HighpassStatistics,
    LowpassStatistics,
)

TEXTURE_SIDE_PX = 512

# The iteration count after each of the four scales is added, by the side of its bands. Coarse
# scales are cheap and converge slowly, so they start first.
ITERATIONS_BY_SIDE = {64: 8, 128: 6, 256: 4, 512: 4}
MOMENTUM = 0.7
INITIAL_CONTRAST = 0.2  # Relative to the photo's. Stronger noise persists as grain.

# In squared grey levels. Rounding to 8 bits alone gives 1/12.
MIN_COLOUR_VARIANCE = 0.01


def synthesise_texture(photo: Image.Image, seed: int) -> Image.Image:
    """Return a 512 x 512 RGB texture with the statistics of `photo` resized to that size."""
    photo = photo.convert("RGB").resize(
        (TEXTURE_SIDE_PX, TEXTURE_SIDE_PX), Image.Resampling.BICUBIC
    )
    rgb = to_rgb_planes(photo)
    mean = rgb.mean(axis=(1, 2), keepdims=True)
    rgb -= mean
    to_rgb = _compute_principal_axes(rgb)
    if not to_rgb.size:
        return photo  # A flat colour is its own texture.
    components = combine_planes(np.linalg.pinv(to_rgb), rgb)
    return from_rgb_planes(mean + _synthesise_planes(components, to_rgb, seed))


def _compute_principal_axes(rgb: Float32Array) -> FloatArray:
    """Return the principal colour axes as columns of length one SD. A grey image has one axis."""
    variances, axes = np.linalg.eigh(compute_second_moments(rgb))
    has_variance = variances > max(MIN_COLOUR_VARIANCE, 1e-6 * variances.max())
    return axes[:, has_variance] * np.sqrt(variances[has_variance])


def _synthesise_planes(components: Float32Array, to_rgb: FloatArray, seed: int) -> Float32Array:
    photo = to_spectrum(components)
    texture = to_spectrum(INITIAL_CONTRAST * generate_pink_planes(components.shape, seed))
    pixel_statistics = ColourStatistics(components, to_rgb)
    coarsest_side_px = min(ITERATIONS_BY_SIDE)
    constraints: list[LowpassStatistics | BandStatistics | HighpassStatistics] = [
        LowpassStatistics(photo, coarsest_side_px // 2, to_rgb)
    ]
    for side_px, iteration_count in ITERATIONS_BY_SIDE.items():
        constraints += [
            BandStatistics(photo, side_px, side_px == coarsest_side_px),
            LowpassStatistics(photo, side_px, to_rgb),
        ]
        if side_px == TEXTURE_SIDE_PX:
            constraints.append(HighpassStatistics(photo))
        active_index = get_low_frequency_index(side_px)
        previous_spectrum = None
        for remaining_count in reversed(range(iteration_count)):
            for constraint in constraints:
                constraint.impose(texture)
            if side_px == TEXTURE_SIDE_PX:
                rgb = pixel_statistics.impose_as_rgb(to_planes(texture))
                texture = to_spectrum(combine_planes(pixel_statistics.from_rgb, rgb))
            current_spectrum = texture[active_index]
            if previous_spectrum is not None and remaining_count:
                texture[active_index] = current_spectrum + MOMENTUM * (
                    current_spectrum - previous_spectrum
                )
            previous_spectrum = current_spectrum
    return rgb
