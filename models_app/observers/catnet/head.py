"""CATNet's head: spatial attention on each stream, and an LSTM that classifies the target.

After Zhang, Tseng and Kreiman (2020), section 4. Disabling components gives the ablations.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from models_app.observers.config import VGG16, VGG16_DEPTH, NetworkSettings, Stream

ATTENTION_UNITS = 128
TEMPLATE_CELLS = 3
TEMPLATE_GAIN = 0.1  # slows the learning of a layer with so many inputs
CENTRED_BOX = (0.5, 0.5, 1.0, 1.0)


@dataclass(frozen=True)
class FrameFeatures:
    """The backbone's features for one frame of a batch of stimuli."""

    maps: Mapping[Stream, Tensor]  # (stimuli, rows, columns, depth)
    boxes: Tensor  # (stimuli, 4): centre, width and height as fractions of the frame
    step_count: int
    silhouettes: Tensor | None = None  # (stimuli, rows, columns), for training a segmenter


@dataclass(frozen=True)
class StepOutput:
    """The logits and attention maps at one time step."""

    logits: Tensor
    attention: Mapping[Stream, Tensor] = field(default_factory=dict)


def pool_and_normalise_features(maps: Tensor, settings: NetworkSettings) -> Tensor:
    """Pool `maps` spatially, and normalise each cell's channels per layer to mean 0, variance 1."""
    grid, depth = maps.float().permute(0, 3, 1, 2), maps.shape[-1]
    if settings.trunk == VGG16 and settings.spatial:
        grid = functional.max_pool2d(grid, settings.pool, ceil_mode=True).add(1).log()
        depth = VGG16_DEPTH
    else:
        grid = functional.avg_pool2d(grid, settings.pool, ceil_mode=True)
    layers = grid.permute(0, 2, 3, 1).unflatten(3, (-1, depth))
    return functional.layer_norm(layers, [depth]).flatten(3)


def compute_box_coverage(boxes: Tensor, row_count: int, column_count: int) -> Tensor:
    """Return the fraction of each grid cell that each of `boxes` covers."""

    def compute_axis_overlap(centre: Tensor, extent: Tensor, cell_count: int) -> Tensor:
        starts = torch.arange(cell_count, device=boxes.device)
        low, high = (
            (centre - extent / 2)[:, None] * cell_count,
            (centre + extent / 2)[:, None] * cell_count,
        )
        return (torch.minimum(high, starts + 1) - torch.maximum(low, starts)).clamp(min=0)

    x, y, input_size, height = boxes.unbind(1)
    return (
        compute_axis_overlap(y, height, row_count)[:, :, None]
        * compute_axis_overlap(x, input_size, column_count)[:, None]
    )


def compute_box_offsets(boxes: Tensor, row_count: int, column_count: int) -> Tensor:
    """Return 4 × (dx, dy, distance, relative coverage) of each grid cell for each of `boxes`."""
    x = (torch.arange(column_count, device=boxes.device) + 0.5) / column_count
    y = (torch.arange(row_count, device=boxes.device) + 0.5) / row_count
    dx, dy = torch.broadcast_tensors(
        x - boxes[:, 0, None, None], y[:, None] - boxes[:, 1, None, None]
    )
    coverage_fractions = compute_box_coverage(boxes, row_count, column_count)
    coverage_fractions = coverage_fractions / coverage_fractions.amax((1, 2), keepdim=True).clamp(
        min=1e-9
    )
    return 4 * torch.stack([dx, dy, torch.hypot(dx, dy), coverage_fractions], -1).flatten(1, 2)


class Attention(nn.Module):
    """α = softmax(w · ReLU(A a + B h + C offset)), and the pooled output is σ(G h) ⊙ Σ α a."""

    def __init__(self, depth: int, unit_count: int) -> None:
        super().__init__()
        self.features = nn.Linear(depth, ATTENTION_UNITS)
        self.offset = nn.Linear(4, ATTENTION_UNITS, bias=False)
        self.hidden = nn.Linear(unit_count, ATTENTION_UNITS, bias=False)
        self.score = nn.Linear(ATTENTION_UNITS, 1, bias=False)
        self.gate = nn.Linear(unit_count, depth)

    def compute_keys(self, maps: Tensor, boxes: Tensor) -> Tensor:
        """Return A a + C offset, which is constant over a frame's time steps."""
        return self.features(maps.flatten(1, 2)) + self.offset(
            compute_box_offsets(boxes, *maps.shape[1:3])
        )

    def forward(self, maps: Tensor, keys: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        weights = self.score((keys + self.hidden(hidden)[:, None]).relu_()).softmax(1).mT
        pooled_features = (weights @ maps.flatten(1, 2))[:, 0] * self.gate(hidden).sigmoid()
        return pooled_features, weights.reshape(maps.shape[:3])


class TemplateReadout(nn.Module):
    """A linear template for each category over 3 × 3 regions of the crop.

    Attention pooling discards spatial layout, and a frozen backbone cannot compensate for that.
    """

    def __init__(self, depth: int, category_count: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.match = nn.Linear(TEMPLATE_CELLS**2 * depth, category_count)
        nn.init.zeros_(self.match.weight)

    def forward(self, maps: Tensor) -> Tensor:
        regions = functional.adaptive_avg_pool2d(maps.permute(0, 3, 1, 2), TEMPLATE_CELLS)
        return self.match(self.dropout(regions.flatten(1)) * TEMPLATE_GAIN)


class CATNetHead(nn.Module):
    def __init__(
        self,
        settings: NetworkSettings,
        depths: Mapping[Stream, int],
        category_count: int,
        baseline_context: Tensor | None = None,
    ) -> None:
        """Build the head. `baseline_context`, a grey frame's maps, is subtracted from the context.

        A target on grey then gives the same input as one whose context was dropped in training.
        """
        super().__init__()
        self.settings, self.baseline_context, unit_count = (
            settings,
            baseline_context,
            settings.units,
        )
        # A frozen backbone cannot learn a fourth channel, so the mask pools a second vector.
        self.pools_box = settings.box_mask and settings.recipe == "quick"
        input_size = sum(depths.values()) * (1 + self.pools_box)
        self.first_state = nn.Linear(6, 2 * unit_count)
        self.attention: Any = nn.ModuleDict(
            {
                stream: Attention(depth, unit_count)
                for stream, depth in depths.items()
                if settings.attention
            }
        )
        self.core = (
            nn.LSTMCell(input_size, unit_count)
            if settings.memory
            else nn.Linear(input_size, unit_count)
        )
        self.dropout = nn.Dropout(settings.dropout)
        self.readout = nn.Linear(unit_count, category_count)
        if settings.templates:
            self.templates = TemplateReadout(depths["object"], category_count, settings.dropout)

    def forward(
        self, frame_sequence: Sequence[FrameFeatures], generator: torch.Generator
    ) -> list[StepOutput]:
        boxes = frame_sequence[0].boxes
        box_encoding = torch.cat([boxes * 2 - 1, boxes[:, 2:].log() / 2 + 1], 1)
        hidden, cell = self.first_state(box_encoding).tanh().chunk(2, 1)
        dropout_mask = self._sample_dropout_mask(frame_sequence[0])
        outputs = []
        for frame_features in map(self._subtract_baseline_context, frame_sequence):
            keys = {
                stream: attention.compute_keys(
                    frame_features.maps[stream], self._get_stream_boxes(stream, boxes)
                )
                for stream, attention in self.attention.items()
            }
            for _ in range(frame_features.step_count):
                pooled_features, attention = self._pool_streams(frame_features, keys, hidden)
                if self.settings.noise:
                    noise_sample = torch.randn(pooled_features.shape, generator=generator).to(
                        pooled_features
                    )
                    pooled_features = pooled_features + self.settings.noise * noise_sample
                if dropout_mask is not None:
                    pooled_features = pooled_features * dropout_mask.to(pooled_features)
                if self.settings.memory:
                    hidden, cell = self.core(pooled_features, (hidden, cell))
                else:
                    hidden = self.core(pooled_features).relu()
                outputs.append(StepOutput(self.readout(self.dropout(hidden)), attention))
        return (
            self._add_template_logits(outputs, frame_sequence)
            if self.settings.templates
            else outputs
        )

    def _add_template_logits(
        self, outputs: list[StepOutput], frame_sequence: Sequence[FrameFeatures]
    ) -> list[StepOutput]:
        """Add the running mean of the template logits to `outputs`.

        In training they are separate outputs, so that the LSTM does not come to depend on them.
        """
        matches = [
            self.templates(frame_features.maps["object"]) for frame_features in frame_sequence
        ]
        if self.training:
            return [*outputs, *map(StepOutput, matches)]
        step_logits = [
            template_logits
            for template_logits, frame_features in zip(matches, frame_sequence, strict=True)
            for _ in range(frame_features.step_count)
        ]
        return [
            replace(output, logits=output.logits + total / step_number)
            for step_number, (output, total) in enumerate(
                zip(outputs, accumulate(step_logits), strict=True), 1
            )
        ]

    def _subtract_baseline_context(self, frame_features: FrameFeatures) -> FrameFeatures:
        if self.baseline_context is None:
            return frame_features
        context = frame_features.maps["context"]
        maps: dict[Stream, Tensor] = {"context": context - self.baseline_context.to(context)}
        return replace(frame_features, maps={**frame_features.maps, **maps})

    def _get_stream_boxes(self, stream: Stream, boxes: Tensor) -> Tensor:
        if stream == "object":
            return boxes.new_tensor(CENTRED_BOX).expand_as(boxes)
        if self.settings.retina:
            return torch.cat([torch.full_like(boxes[:, :2], 0.5), boxes[:, 2:]], 1)
        return boxes

    def _pool_streams(
        self, frame_features: FrameFeatures, keys: Mapping[Stream, Tensor], hidden: Tensor
    ) -> tuple[Tensor, dict[Stream, Tensor]]:
        stream_features, attention = [], {}
        for stream, maps in frame_features.maps.items():
            if stream in keys:
                pooled_features, attention[stream] = self.attention[stream](
                    maps, keys[stream], hidden
                )
            else:
                pooled_features = maps.mean((1, 2))
            stream_features.append(pooled_features)
            if self.pools_box:
                mask = compute_box_coverage(frame_features.boxes, *maps.shape[1:3]).flatten(1)
                stream_features.append(
                    (functional.normalize(mask, 1)[:, None] @ maps.flatten(1, 2))[:, 0]
                )
        return torch.cat(stream_features, 1), attention

    def _sample_dropout_mask(self, frame_features: FrameFeatures) -> Tensor | None:
        """Sample one training dropout mask for all steps, so the LSTM cannot average it out."""
        if not self.training:
            return None
        has_both_streams = len(frame_features.maps) == 2
        uniform_sample = torch.rand(
            len(frame_features.boxes), 1, device=frame_features.boxes.device
        )
        is_dropped = {
            "context": uniform_sample < self.settings.hide_context,
            "object": uniform_sample > 1 - self.settings.hide_object,
        }
        masks = []
        for stream, maps in frame_features.maps.items():
            mask = self.dropout(maps.new_ones(len(maps), maps.shape[-1] * (1 + self.pools_box)))
            if has_both_streams and stream == "context":
                mask = functional.dropout(mask, self.settings.context_dropout)
            masks.append(mask * ~is_dropped[stream] if has_both_streams else mask)
        return torch.cat(masks, 1)
