"""CATNet, its ablations and timm backbones, as observers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from hashlib import sha256
from tempfile import TemporaryFile
from typing import Any

import torch
from PIL.Image import new
from safetensors.numpy import save
from torch import Tensor, nn

from models_app.observers import hardware, parallelism
from models_app.observers.backbones.networks import (
    Backbone,
    Vgg16,
    create_backbone,
    get_frozen_backbone,
    get_timm_config,
)
from models_app.observers.backbones.weights import WeightsVersion, resolve_weights_version
from models_app.observers.base import (
    ModelInput,
    Panel,
    Probabilities,
    StateDict,
    TrainableObserver,
    TrainingPhoto,
    TrainingRun,
)
from models_app.observers.catnet.batches import (
    TRAINING_STEPS,
    BatchLoader,
    OnlineBatchLoader,
    SpooledBatchLoader,
    encode_online,
    to_feature_source,
)
from models_app.observers.catnet.feature_cache import (
    FeatureCache,
    FeatureSource,
    build_stream_transforms,
)
from models_app.observers.catnet.head import (
    CATNetHead,
    FrameFeatures,
    StepOutput,
    pool_and_normalise_features,
)
from models_app.observers.catnet.trainer import Trainer
from models_app.observers.config import NetworkSettings, Stream
from models_app.observers.heatmaps import overlay_attention
from models_app.observers.transforms import GREY, normalise_box
from psychophysics.errors import UserError
from psychophysics.hashing import compute_digest
from psychophysics.jobs.definition import ProgressCallback
from psychophysics.stimuli.canvas import Canvas
from psychophysics.stimuli.timeline import Frame

STEP_MS = 25
MAX_PANELS = 24


class NetworkObserver(TrainableObserver):
    settings: NetworkSettings
    spooled_loader_class = SpooledBatchLoader
    _fine_tuned_digest = ""  # SHA-256 of the fine-tuned weights, in the paper recipe

    @property
    def _is_fine_tuned(self) -> bool:
        return self.settings.recipe == "paper"

    def resolve_settings(self) -> dict[str, Any]:
        """Pin a timm backbone's weights and input sizes, the first time that it is loaded."""
        settings = self.settings
        if settings.spatial or settings.weights_sha256:
            return {}
        repository = get_timm_config(settings.trunk).hf_hub_id
        version = resolve_weights_version(repository, settings.revision)
        dtype = hardware.select_dtype(settings.bfloat16)
        backbone = get_frozen_backbone(settings.trunk, False, dtype, version)
        transforms = build_stream_transforms(settings, backbone)
        for size in {transform.size for transform in transforms.values()}:
            backbone.check_input_size(size)
        resolved_settings: dict[str, Any] = {
            "revision": version.revision,
            "weights_sha256": version.sha256,
        }
        if "context" in transforms:
            resolved_settings["frame_width_px"], resolved_settings["frame_height_px"] = transforms[
                "context"
            ].size
        if "object" in transforms and len(set(transforms["object"].size)) == 1:
            resolved_settings["crop_px"] = transforms["object"].size[0]
        return resolved_settings

    @cached_property
    def backbone(self) -> Backbone:
        name, spatial = self.settings.trunk, self.settings.spatial
        if not self._is_fine_tuned:
            digest = self.settings.weights_sha256
            version = WeightsVersion(self.settings.revision, digest) if digest else None
            return get_frozen_backbone(
                name, spatial, hardware.select_dtype(self.settings.bfloat16), version
            )
        backbone = create_backbone(name, spatial, torch.float32)
        backbone.get_last_block().requires_grad_()
        backbone.intermediate_depth = 0
        if self.settings.box_mask and isinstance(backbone, Vgg16):
            backbone.add_mask_channel()
        return backbone

    @cached_property
    def head(self) -> nn.Module:
        depths = {
            stream: self.backbone.get_stream_depth(transform)
            for stream, transform in self.cache.transforms.items()
        }
        torch.manual_seed(self.seed)
        return self.create_head(depths).to(hardware.get_device()).eval()

    def create_head(self, depths: Mapping[Stream, int]) -> nn.Module:
        baseline_context = None
        if self.settings.streams == "both" and not self._is_fine_tuned:
            grey_source = FeatureSource(
                "grey", partial(new, "RGB", Canvas().size, GREY), (None,), shows_box=True
            )
            baseline_context = pool_and_normalise_features(
                self.cache.read(grey_source, "context"), self.settings
            )
        return CATNetHead(self.settings, depths, len(self.categories), baseline_context)

    @property
    def cache(self) -> FeatureCache:
        weights_key = self.settings.weights_sha256 or self._fine_tuned_digest
        key = f"{self.settings.trunk} {self.settings.spatial} {weights_key}"
        dtype = torch.bfloat16 if self.settings.bfloat16 else torch.float32
        transforms = build_stream_transforms(self.settings, self.backbone)
        return FeatureCache(self.backbone, key, transforms, self.store, dtype)

    def cache_features(self, photos: Sequence[TrainingPhoto], progress: ProgressCallback) -> None:
        if not self._is_fine_tuned:
            self.cache.fill([to_feature_source(photo) for photo in photos])

    def fit(self, training: TrainingRun) -> None:
        trainer = Trainer(
            self.head,
            self._get_trainable_parameters(),
            self.settings,
            self.seed,
            self.store,
            training,
        )
        with (
            self._open_batch_loader(training.photos, training.progress) as training_loader,
            self._open_batch_loader(
                training.validation_photos, training.progress
            ) as validation_loader,
        ):
            trainer.run(training_loader, validation_loader, len(self.categories))
        self.load_state_dict(self.get_state_dict())

    def get_state_dict(self) -> StateDict:
        return {
            name: parameter.detach().float().cpu().contiguous().numpy()
            for name, parameter in self._get_trainable_parameters().items()
        }

    def load_state_dict(self, weights: StateDict) -> None:
        parameters = self._get_trainable_parameters()
        if {name: weight.shape for name, weight in weights.items()} != {
            name: parameter.shape for name, parameter in parameters.items()
        }:
            raise UserError("The model's weights do not match its settings. Train it again.")
        for name, parameter in parameters.items():
            parameter.data.copy_(torch.tensor(weights[name]))
        if self._is_fine_tuned:
            self._fine_tuned_digest = sha256(save(weights)).hexdigest()
            self.backbone.to(hardware.select_dtype(self.settings.bfloat16))

    def predict(self, model_inputs: Sequence[ModelInput]) -> list[Probabilities]:
        if not self._has_mask_input:
            self.cache.fill(
                [
                    self._to_feature_source(model_input, frame)
                    for model_input in model_inputs
                    for frame, _ in self._schedule_frames(model_input)
                ]
            )
        return [
            self._compute_probabilities(outputs[-1])
            for outputs in parallelism.map_parallel(self._run_timeline, model_inputs)
        ]

    def visualise(self, model_input: ModelInput) -> list[Panel]:
        outputs, transforms, panels = self._run_timeline(model_input), self.cache.transforms, []
        frames = [
            frame
            for frame, step_count in self._schedule_frames(model_input)
            for _ in range(step_count)
        ]
        for step in range(len(outputs) - 1, -1, -(1 + (len(outputs) - 1) // MAX_PANELS)):
            output, image, images = outputs[step], model_input.load_image(frames[step]), {}
            for stream, transform in transforms.items():
                stream_image = transform.apply(
                    image, model_input.timeline.box, model_input.padding_colour
                )
                if stream in output.attention:
                    stream_image = overlay_attention(
                        stream_image, output.attention[stream][0].cpu().numpy()
                    )
                images[stream.capitalize()] = stream_image
            time_label = f"{(step + 1) * STEP_MS} ms, {frames[step].role}"
            title = time_label if self.settings.memory else "Answer"
            panels.append(Panel(title, images, self._compute_probabilities(output)))
        return panels[::-1]

    def _get_trainable_parameters(self) -> dict[str, nn.Parameter]:
        named_parameters = [
            *self.head.named_parameters("head"),
            *self.backbone.named_parameters("trunk"),
        ]
        return {name: parameter for name, parameter in named_parameters if parameter.requires_grad}

    @contextmanager
    def _open_batch_loader(
        self, photos: Sequence[TrainingPhoto], progress: ProgressCallback
    ) -> Iterator[BatchLoader]:
        if self._is_fine_tuned:
            online_loader = OnlineBatchLoader(photos, self.categories, self.settings)
            online_loader.encode = partial(
                encode_online, self.backbone, self.cache.transforms, self.settings
            )
            yield online_loader
            return
        with TemporaryFile(dir=self.store.scratch_directory) as file:
            spooled_loader = self.spooled_loader_class(photos, self.categories, self.settings)
            spooled_loader.spool_features(
                photos, self.cache, file, lambda _, note: progress(0, note)
            )
            yield spooled_loader

    @property
    def _has_mask_input(self) -> bool:
        """Whether the backbone receives the box mask, which prevents caching features by frame."""
        return self._is_fine_tuned and self.settings.box_mask

    def _schedule_frames(self, model_input: ModelInput) -> list[tuple[Frame, int]]:
        """Return each frame with its duration in time steps."""
        if not self.settings.memory:
            return [(model_input.image_frame, 1)]
        return [
            (frame, TRAINING_STEPS if frame.ms is None else max(1, round(frame.ms / STEP_MS)))
            for frame in model_input.frames
        ]

    @staticmethod
    def _to_feature_source(model_input: ModelInput, frame: Frame) -> FeatureSource:
        image = partial(model_input.load_image, frame)
        return FeatureSource(
            str(frame.file),
            image,
            (model_input.timeline.box,),
            shows_box=True,
            padding_colour=model_input.padding_colour,
        )

    def _get_feature_maps(self, source: FeatureSource, boxes: Tensor) -> dict[Stream, Tensor]:
        cache = self.cache
        if self._has_mask_input:
            targets = [(source, source.boxes[0])]
            return encode_online(self.backbone, cache.transforms, self.settings, targets, boxes)
        return {
            stream: pool_and_normalise_features(cache.read(source, stream), self.settings).to(
                boxes.device
            )
            for stream in cache.transforms
        }

    @torch.no_grad()
    def _run_timeline(self, model_input: ModelInput) -> list[StepOutput]:
        """Run one timeline unbatched in float32, with noise fixed by `seed` and the timeline."""
        relative_box = normalise_box(model_input.size, model_input.timeline.box)
        boxes = torch.tensor([relative_box], dtype=torch.float32, device=hardware.get_device())
        frame_sequence = [
            FrameFeatures(
                self._get_feature_maps(self._to_feature_source(model_input, frame), boxes),
                boxes,
                step_count,
            )
            for frame, step_count in self._schedule_frames(model_input)
        ]
        digest = bytes.fromhex(compute_digest(self.seed, model_input.timeline))
        generator = torch.Generator().manual_seed(int.from_bytes(digest[:7]))
        outputs: list[StepOutput] = self.head(frame_sequence, generator)
        if not self.settings.decision_noise:
            return outputs
        # The largest of logit + Gumbel noise is a sample from the softmax: Luce's choice rule.
        gumbel = -torch.empty(len(self.categories)).exponential_(generator=generator).log()
        bias = self.settings.decision_noise * gumbel.to(boxes.device)
        return [StepOutput(output.logits + bias, output.attention) for output in outputs]

    def _compute_probabilities(self, output: StepOutput) -> Probabilities:
        return dict(zip(self.categories, output.logits[0].softmax(0).tolist(), strict=True))
