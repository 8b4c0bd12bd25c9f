"""The input of an image manipulation: one photo and its target."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal

import numpy as np
from PIL import Image

from psychophysics.stimuli.canvas import Canvas, compute_photo_extent
from psychophysics.stimuli.frames import place_photo
from psychophysics.stimuli.silhouettes import Segmentation, render_silhouette
from psychophysics.stimuli.timeline import Box

DonorKind = Literal["congruent", "incongruent"]


@dataclass(frozen=True, eq=False)
class Scene:
    """A photo and its target. Its images are shared by conditions, so copy one before drawing."""

    photo: Image.Image
    canvas: Canvas
    target: Box | None = None
    segmentation: Segmentation = None
    seed: str = ""
    donors: Mapping[DonorKind, Image.Image] = field(default_factory=dict)
    _image_cache: dict[str, Image.Image] = field(default_factory=dict, init=False, repr=False)

    @property
    def extent(self) -> Box:
        """The part of the canvas that the photo covers."""
        return compute_photo_extent(self.photo.size, self.canvas)

    @property
    def box(self) -> Box:
        """The target's box on the canvas. In a whole-image study, it is the photo's extent."""
        return self.target or self.extent

    @property
    def full(self) -> Image.Image:
        """The photo on the canvas."""
        return self.get_cached_image("full", lambda: place_photo(self.photo, self.canvas))

    @property
    def silhouette(self) -> Image.Image:
        """A canvas-sized mask: 255 on the object, 0 elsewhere."""
        return self.get_cached_image(
            "silhouette",
            lambda: render_silhouette(self.segmentation, self.box, self.photo.size, self.canvas),
        )

    def get_cached_image(
        self, cache_key: str, create_image: Callable[[], Image.Image]
    ) -> Image.Image:
        """Return the image cached under `cache_key`, calling `create_image` on first use."""
        # Not cached_property: before Python 3.12 its class-wide lock serialises all threads.
        if cache_key not in self._image_cache:
            self._image_cache[cache_key] = create_image()
        return self._image_cache[cache_key]

    def derive_seed(self, purpose: str) -> int:
        """Return a seed that depends only on the study's seed, the photo and `purpose`."""
        return int.from_bytes(sha256(f"{self.seed} {purpose}".encode()).digest()[:4])

    def random(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(self.derive_seed(purpose))
