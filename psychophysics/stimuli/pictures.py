"""The built-in image manipulations: pure functions from a scene to a canvas-sized image."""

from typing import Annotated

import numpy as np
from PIL import Image
from pydantic import Field

from psychophysics.stimuli.blur import apply_gaussian_blur
from psychophysics.stimuli.canvas import get_corners
from psychophysics.stimuli.frames import create_blank_frame, place_photo
from psychophysics.stimuli.layout import compute_context_window, list_movable_tiles
from psychophysics.stimuli.scene import DonorKind, Scene
from psychophysics.stimuli.timeline import Box

Sigma = Annotated[float, Field(gt=0, le=256)]


def render_full(scene: Scene) -> Image.Image:
    return scene.full


def render_minimal(scene: Scene) -> Image.Image:
    """Return the pixels of the target's box at their position, on the background colour."""
    return _render_region(scene, scene.box)


def render_context_window(
    scene: Scene, ratio: Annotated[float, Field(gt=0, le=1e6)]
) -> Image.Image | None:
    """Return the target with `ratio` times its area of context; None if the photo is too small."""
    window = compute_context_window(scene.box, scene.extent, ratio)
    return _render_region(scene, window) if window else None


def render_context_only(scene: Scene) -> Image.Image:
    """Return the photo with the target's box filled with black."""
    frame = scene.full.copy()
    frame.paste("black", get_corners(scene.box))
    return frame


def render_blur(scene: Scene, sigma_px: Sigma) -> Image.Image:
    """Return the photo blurred by `sigma_px`, without mixing in the canvas background."""
    photo = np.asarray(scene.full.crop(get_corners(scene.extent)))
    frame = create_blank_frame(scene.canvas)
    frame.paste(Image.fromarray(apply_gaussian_blur(photo, sigma_px)), scene.extent[:2])
    return frame


def render_context_blur(scene: Scene, sigma_px: Sigma) -> Image.Image:
    return object_on(render_blur(scene, sigma_px), scene)


def render_object_blur(scene: Scene, sigma_px: Sigma) -> Image.Image:
    return Image.composite(render_blur(scene, sigma_px), scene.full, scene.silhouette)


def render_jigsaw(scene: Scene, grid: Annotated[int, Field(ge=2, le=64)]) -> Image.Image | None:
    """Permute every tile except the target's; return None if the target overlaps several tiles."""
    tiles = list_movable_tiles(scene.target, scene.extent, grid)
    if tiles is None:
        return None
    rng = scene.random(f"jigsaw {grid}")
    permutation = tile_indices = np.arange(len(tiles))
    while (permutation == tile_indices).any():
        permutation = rng.permutation(tile_indices)
    frame = scene.full.copy()
    for destination, source_index in zip(tiles, permutation, strict=True):
        frame.paste(scene.full.crop(get_corners(tiles[source_index])), destination[:2])
    return frame


def render_congruent(scene: Scene) -> Image.Image | None:
    """Return the object composited on a donor photo that contains its category."""
    return _paste_on_donor(scene, "congruent")


def render_incongruent(scene: Scene) -> Image.Image | None:
    """Return the object composited on a donor photo that shares no category with its photo."""
    return _paste_on_donor(scene, "incongruent")


def object_on(background: Image.Image, scene: Scene) -> Image.Image:
    """Composite the silhouette's pixels, at their position, on a canvas-sized `background`."""
    return Image.composite(scene.full, background, scene.silhouette)


def _paste_on_donor(scene: Scene, kind: DonorKind) -> Image.Image | None:
    donor = scene.donors.get(kind)
    return object_on(place_photo(donor, scene.canvas, scene.extent), scene) if donor else None


def _render_region(scene: Scene, region: Box) -> Image.Image:
    frame = create_blank_frame(scene.canvas)
    frame.paste(scene.full.crop(get_corners(region)), region[:2])
    return frame
