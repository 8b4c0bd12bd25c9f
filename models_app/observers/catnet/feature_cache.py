"""Encode each image once, and cache its features for all workers and models."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache
from itertools import batched, chain, islice

import torch
from PIL.Image import Image
from safetensors.torch import load, save
from torch import Tensor

from models_app.observers import parallelism
from models_app.observers.backbones.networks import Backbone
from models_app.observers.base import CacheStore
from models_app.observers.config import NetworkSettings, Stream
from models_app.observers.transforms import GREY, Colour, InputTransform
from psychophysics.hashing import compute_digest
from psychophysics.stimuli.canvas import Canvas
from psychophysics.stimuli.frames import draw_box_outline
from psychophysics.stimuli.timeline import Box

CACHE_VERSION = 2  # increment it when the features change for a reason that the key omits
MAX_BATCH_PIXELS = 80_000
BATCH_SIZES = (8, 4, 2)  # each divides the size of a job step


@dataclass(frozen=True)
class FeatureSource:
    """A study's frame or a training photo, with the boxes of its targets."""

    key: str
    load_image: Callable[[], Image]
    boxes: tuple[Box | None, ...]
    shows_box: bool
    padding_colour: Colour = GREY

    def render_input(self, transform: InputTransform, box: Box | None, with_box: bool) -> Image:
        """Apply `transform`. `with_box` first draws the white box that a training photo lacks."""
        image = self.load_image()
        if box and with_box and not self.shows_box and transform.kind != "crop":
            image = draw_box_outline(image, box, Canvas())
        return transform.apply(image, box, self.padding_colour)

    def list_encoded_boxes(self, transform: InputTransform) -> tuple[Box | None, ...]:
        """Return the boxes that each need an encoding. A whole-frame encoding serves all boxes."""
        if transform.is_target_centred:
            return self.boxes
        return (next(filter(None, self.boxes), None),)


def build_stream_transforms(
    settings: NetworkSettings, backbone: Backbone
) -> dict[Stream, InputTransform]:
    width, height = backbone.native_size
    frame_px = backbone.resolve_input_size(
        (settings.frame_width_px or width, settings.frame_height_px or height)
    )
    crop_px = backbone.resolve_input_size((settings.crop_px or width, settings.crop_px or height))
    transforms: dict[Stream, InputTransform] = {
        "context": InputTransform("frame", frame_px),
        "object": InputTransform("crop", crop_px),
    }
    if settings.retina:
        transforms["context"] = InputTransform("retina", frame_px, settings.frame_degrees)
    if settings.acuity_cpd:
        transforms["object"] = InputTransform(
            "crop", crop_px, settings.frame_degrees, settings.acuity_cpd
        )
    return {stream: transforms[stream] for stream in settings.stream_names}


@dataclass(frozen=True)
class FeatureCache:
    backbone: Backbone
    backbone_key: str
    transforms: Mapping[Stream, InputTransform]
    store: CacheStore
    dtype: torch.dtype

    def fill(self, sources: Sequence[FeatureSource]) -> None:
        """Encode the uncached `sources`, loading each image once for all transforms."""
        unique_sources = {(source.key, source.boxes): source for source in sources}
        uncached_inputs = parallelism.map_parallel(
            self._render_uncached_inputs, unique_sources.values()
        )
        images_by_key: dict[str, list[Image]] = {}
        batches: list[tuple[InputTransform, list[Image]]] = []
        for transform in self.transforms.values():
            transform_images = dict(
                source_inputs[transform]
                for source_inputs in uncached_inputs
                if transform in source_inputs
            )
            images, batch_size = (
                list(chain.from_iterable(transform_images.values())),
                _choose_batch_size(transform.size),
            )
            batches += [(transform, list(batch)) for batch in batched(images, batch_size)]
            images_by_key |= transform_images
        maps = chain.from_iterable(parallelism.map_parallel(self._encode_batch, batches))
        stacks = [
            (cache_key, torch.stack(list(islice(maps, len(key_images)))))
            for cache_key, key_images in images_by_key.items()
        ]
        parallelism.map_parallel(
            lambda stack: self.store.put(stack[0], save({"maps": stack[1]})), stacks
        )

    def read(self, source: FeatureSource, stream: Stream) -> Tensor:
        cache_key = self._get_cache_key(source, self.transforms[stream])
        if not self.store.has(cache_key):
            self.fill([source])
        return load(self.store.get(cache_key))["maps"]

    def _render_uncached_inputs(
        self, source: FeatureSource
    ) -> dict[InputTransform, tuple[str, list[Image]]]:
        cached_source = replace(source, load_image=cache(source.load_image))
        return {
            transform: (
                cache_key,
                [
                    cached_source.render_input(transform, box, transform.is_target_centred)
                    for box in source.list_encoded_boxes(transform)
                ],
            )
            for transform in self.transforms.values()
            if not self.store.has(cache_key := self._get_cache_key(source, transform))
        }

    def _get_cache_key(self, source: FeatureSource, transform: InputTransform) -> str:
        box_key = source.boxes if transform.is_target_centred else any(source.boxes)
        digest = compute_digest(
            CACHE_VERSION,
            self.backbone_key,
            str(self.dtype),
            astuple(transform),
            source.key,
            box_key,
        )
        return f"features/{digest[:2]}/{digest}.safetensors"

    @torch.no_grad()
    def _encode_batch(self, transform_batch: tuple[InputTransform, list[Image]]) -> Tensor:
        """Encode a batch, padded to a fixed size because kernels' rounding depends on the shape."""
        transform, batch = transform_batch
        padded_batch = batch + batch[:1] * (_choose_batch_size(transform.size) - len(batch))
        maps = self.backbone(self.backbone.preprocess_images(padded_batch))
        return maps[: len(batch), ..., : self.backbone.get_stream_depth(transform)].to(
            "cpu", self.dtype
        )


def _choose_batch_size(size: tuple[int, int]) -> int:
    return next(
        (
            batch_size
            for batch_size in BATCH_SIZES
            if batch_size * size[0] * size[1] <= MAX_BATCH_PIXELS
        ),
        1,
    )
