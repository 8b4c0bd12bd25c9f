"""Masks and textures, which fill the whole canvas."""

from typing import Literal

import numpy as np
from PIL import Image

from psychophysics.stimuli.pictures import object_on
from psychophysics.stimuli.scene import Scene

NOISE_SD = 50


def render_texture_mask(scene: Scene) -> Image.Image:
    """Return the photo's Portilla–Simoncelli texture, synthesised square and resized to fit."""
    from psychophysics.stimuli.texture import synthesise_texture

    seed = scene.derive_seed("texture")
    return scene.get_cached_image(
        "texture", lambda: _resize_to_canvas(synthesise_texture(scene.photo, seed), scene)
    )


def render_texture_context(scene: Scene) -> Image.Image:
    """Return the object composited on its photo's texture."""
    return object_on(render_texture_mask(scene), scene)


def render_noise_mask(scene: Scene, colours: Literal["grey", "photo"] = "grey") -> Image.Image:
    """Return 1/f noise. `colours` defaults to grey, as a low-contrast photo's would mask poorly."""
    from psychophysics.stimuli.noise import (
        from_rgb_planes,
        generate_pink_noise,
        generate_pink_planes,
    )

    seed = scene.derive_seed("noise")
    if colours == "photo":
        return generate_pink_noise(_resize_to_canvas(scene.photo, scene), seed)
    plane = 128 + NOISE_SD * generate_pink_planes((scene.canvas.height, scene.canvas.width), seed)
    return from_rgb_planes(np.stack([plane] * 3))


def render_phase_mask(scene: Scene) -> Image.Image:
    """Return an image with the photo's amplitude spectrum and random phases."""
    from psychophysics.stimuli.noise import shuffle_phases

    return shuffle_phases(_resize_to_canvas(scene.photo, scene), scene.derive_seed("phase"))


def _resize_to_canvas(image: Image.Image, scene: Scene) -> Image.Image:
    return image.resize(scene.canvas.size, Image.Resampling.BICUBIC)
