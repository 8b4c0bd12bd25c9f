"""Batching and the layers up to V1S, which both pathways share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from PIL.Image import Image

from cortex import device
from cortex.images import ImageLike, to_greyscale
from cortex.layers import retina, tuning, v1s
from cortex.settings import Settings

Progress = Callable[[float], None]


def iter_batches(
    images: Sequence[ImageLike], order: Sequence[int] | np.ndarray
) -> Iterator[list[Image]]:
    """Yield `images` in `order` as greyscale batches, so that only one batch is in memory."""
    batch_size = device.get_device().batch_size
    for start in range(0, len(order), batch_size):
        batch = [images[index] for index in order[start : start + batch_size]]
        # A PIL image may be in the batch twice, and its lazy loading is not thread-safe.
        has_pil_image = any(isinstance(image, Image) for image in batch)
        yield list(
            map(to_greyscale, batch)
            if has_pil_image
            else device.get_host_thread_pool().map(to_greyscale, batch)
        )


class Pathway(ABC):
    stretch: bool  # whether an image is stretched to the square, or keeps its aspect ratio

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def compute_gabor_parameters(self, images: Sequence[Image]) -> np.ndarray:
        initial_parameters = np.tile(self.settings.gabor, (len(images), 1))
        if not self.settings.tuning:
            return initial_parameters
        side_px = self.settings.sides_px[:2][-1]
        return tuning.tune_gabor_parameters(
            retina.build_level(images, side_px, self.stretch), initial_parameters
        )

    def compute_simple_cells(self, images: Sequence[Image]) -> list[Any]:
        filters = v1s.upload_filter_bank(self.compute_gabor_parameters(images))
        return [
            v1s.compute_simple_cells(retina.build_level(images, side_px, self.stretch), filters)
            for side_px in self.settings.sides_px
        ]

    @abstractmethod
    def fit_features(
        self,
        images: Sequence[ImageLike],
        labels: np.ndarray,
        background: Sequence[ImageLike],
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        """Fit the known features to the training `images`."""

    @abstractmethod
    def compute_signatures(self, images: Sequence[Image]) -> np.ndarray:
        """Return one signature for each of `images`, which must fit in one batch."""

    @abstractmethod
    def get_state_dict(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def load_state_dict(self, state: Mapping[str, np.ndarray]) -> None: ...
