"""Load training batches from cached features on disk, or from forward passes of the backbone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import IO

import torch
from PIL.Image import Image
from torch import Tensor

from models_app.observers import hardware
from models_app.observers.backbones.networks import Backbone
from models_app.observers.base import TrainingPhoto
from models_app.observers.catnet.feature_cache import FeatureCache, FeatureSource
from models_app.observers.catnet.head import (
    FrameFeatures,
    compute_box_coverage,
    pool_and_normalise_features,
)
from models_app.observers.config import NetworkSettings, Stream
from models_app.observers.transforms import InputTransform, normalise_box
from psychophysics.jobs.definition import ProgressCallback
from psychophysics.stimuli.timeline import Box

TRAINING_STEPS = 8


def to_feature_source(photo: TrainingPhoto) -> FeatureSource:
    boxes = tuple(example.box for example in photo.examples)
    return FeatureSource(photo.key, photo.render_canvas, boxes, shows_box=False)


class BatchLoader(ABC):
    def __init__(
        self, photos: Sequence[TrainingPhoto], categories: Sequence[str], settings: NetworkSettings
    ) -> None:
        self.settings = settings
        self.examples = [(photo, example) for photo in photos for example in photo.examples]
        category_indices = {category: index for index, category in enumerate(categories)}
        self.labels = torch.tensor(
            [category_indices[example.category] for _, example in self.examples]
        )
        self.boxes = torch.tensor(
            [normalise_box(photo.size, example.box) for photo, example in self.examples]
        )

    def __len__(self) -> int:
        return len(self.examples)

    def load_batch(self, indices: Tensor) -> FrameFeatures:
        step_count = TRAINING_STEPS if self.settings.memory else 1
        return FrameFeatures(
            self.load_feature_maps(indices.tolist()),
            self.boxes[indices].to(hardware.get_device()),
            step_count,
        )

    @abstractmethod
    def load_feature_maps(self, indices: Sequence[int]) -> dict[Stream, Tensor]: ...


class SpooledBatchLoader(BatchLoader):
    """Copies features from the store to a local file once, so memory does not grow with them."""

    def spool_features(
        self,
        photos: Sequence[TrainingPhoto],
        cache: FeatureCache,
        file: IO[bytes],
        progress: ProgressCallback,
    ) -> None:
        self.file = file
        self.dtype = hardware.select_dtype(self.settings.bfloat16)
        self.shapes: dict[Stream, torch.Size] = {}
        self.file_offsets: dict[Stream, list[int]] = {stream: [] for stream in cache.transforms}
        for photo_index, photo in enumerate(photos):
            progress(photo_index / len(photos), "reading features")
            for stream, offsets in self.file_offsets.items():
                maps = pool_and_normalise_features(
                    cache.read(to_feature_source(photo), stream), self.settings
                ).to(self.dtype)
                start, row_bytes = file.tell(), maps[0].nbytes
                offsets += [start + row_bytes * (i % len(maps)) for i in range(len(photo.examples))]
                self.shapes[stream] = maps.shape[1:]
                file.write(maps.contiguous().view(torch.uint8).numpy().data)

    def load_feature_maps(self, indices: Sequence[int]) -> dict[Stream, Tensor]:
        maps = {}
        for stream, offsets in self.file_offsets.items():
            batch = torch.empty(len(indices), *self.shapes[stream], dtype=self.dtype)
            for row, index in zip(batch.view(torch.uint8).numpy(), indices, strict=True):
                self.file.seek(offsets[index])
                self.file.readinto(row.data)  # type: ignore[attr-defined]
            maps[stream] = batch.to(hardware.get_device())
        return maps


class OnlineBatchLoader(BatchLoader):
    """Encodes each example, with its white box drawn, through a backbone being fine-tuned."""

    encode: Callable[[Sequence[tuple[FeatureSource, Box | None]], Tensor], dict[Stream, Tensor]]

    def load_feature_maps(self, indices: Sequence[int]) -> dict[Stream, Tensor]:
        examples = [self.examples[index] for index in indices]
        return self.encode(
            [(to_feature_source(photo), example.box) for photo, example in examples],
            self.boxes[indices],
        )


def encode_online(
    backbone: Backbone,
    transforms: Mapping[Stream, InputTransform],
    settings: NetworkSettings,
    targets: Sequence[tuple[FeatureSource, Box | None]],
    boxes: Tensor,
) -> dict[Stream, Tensor]:
    def render_inputs(target: tuple[FeatureSource, Box | None]) -> list[Image]:
        source = replace(target[0], load_image=cache(target[0].load_image))
        return [
            source.render_input(transform, target[1], with_box=True)
            for transform in transforms.values()
        ]

    with ThreadPoolExecutor() as pool:
        stream_images = zip(*pool.map(render_inputs, targets), strict=True)
    maps = {}
    for (stream, transform), images in zip(transforms.items(), stream_images, strict=True):
        pixels = backbone.preprocess_images(images)
        mask = [compute_box_coverage(boxes, *pixels.shape[2:])] if settings.box_mask else []
        with hardware.use_mixed_precision(settings.bfloat16):
            maps[stream] = pool_and_normalise_features(
                backbone(pixels, *mask)[..., : backbone.get_stream_depth(transform)], settings
            )
    return maps
