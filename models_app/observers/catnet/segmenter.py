"""The segmenter baseline: the most likely class over the box's pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torchvision.models.segmentation.deeplabv3 import ASPP

from models_app.observers.catnet.batches import SpooledBatchLoader
from models_app.observers.catnet.head import FrameFeatures, StepOutput, compute_box_coverage
from models_app.observers.catnet.observer import NetworkObserver
from models_app.observers.config import Stream

ATROUS_RATES = (2, 4)  # DeepLabV3's 6, 12 and 18 suit a map several times as wide


class SegmentationHead(nn.Module):
    """Labels every cell of the feature map, and averages the log probabilities over a region.

    In training the region is the silhouette, which makes the loss the cross-entropy per pixel
    with equal weight for every object.
    """

    def __init__(self, depth: int, unit_count: int, category_count: int) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(depth, unit_count, 1)
        self.pyramid = ASPP(unit_count, ATROUS_RATES, unit_count)
        self.readout = nn.Conv2d(unit_count, category_count, 1)
        # Group norm has no running statistics to save, and accepts a batch of one.
        for parent in list(self.pyramid.modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.BatchNorm2d):
                    setattr(parent, name, nn.GroupNorm(1, unit_count))

    def forward(
        self, frame_sequence: Sequence[FrameFeatures], generator: torch.Generator
    ) -> list[StepOutput]:
        (frame_features,) = frame_sequence
        maps = frame_features.maps["context"].permute(0, 3, 1, 2)
        log_probabilities = self.readout(self.pyramid(self.reduce(maps))).float().log_softmax(1)
        region = compute_box_coverage(frame_features.boxes, *maps.shape[2:])
        if self.training and frame_features.silhouettes is not None:
            region = frame_features.silhouettes
        region = region / region.sum((1, 2), keepdim=True).clamp(min=1e-12)
        return [StepOutput((log_probabilities * region[:, None]).sum((2, 3)), {"context": region})]


class SilhouetteBatchLoader(SpooledBatchLoader):
    @cached_property
    def silhouettes(self) -> Tensor:
        row_count, column_count = self.shapes["context"][:2]
        masks = np.empty((len(self), row_count, column_count), np.float16)
        for cell_mask, (_, example) in zip(masks, self.examples, strict=True):
            mask = example.render_silhouette().convert("F")
            cell_mask[:] = np.asarray(mask.resize((column_count, row_count), Image.Resampling.BOX))
        return torch.from_numpy(masks)

    def load_batch(self, indices: Tensor) -> FrameFeatures:
        frame_features = super().load_batch(indices)
        return replace(
            frame_features, silhouettes=self.silhouettes[indices].to(frame_features.boxes)
        )


class Segmenter(NetworkObserver):
    spooled_loader_class = SilhouetteBatchLoader

    def create_head(self, depths: Mapping[Stream, int]) -> nn.Module:
        return SegmentationHead(depths["context"], self.settings.units, len(self.categories))
