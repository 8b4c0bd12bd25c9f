"""Pretrained backbones that compute feature maps from images."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from PIL.Image import Image, new
from safetensors import safe_open
from torch import Tensor, nn

from models_app.filenames import WEIGHTS
from models_app.observers import hardware, parallelism
from models_app.observers.backbones.fast_vgg.patches import PatchLayers
from models_app.observers.backbones.weights import (
    WeightsVersion,
    fetch_pretrained_file,
    get_verified_weights,
)
from models_app.observers.config import VGG16, VGG16_DEPTH
from models_app.observers.transforms import GREY, InputTransform
from psychophysics.errors import UserError


class Backbone(nn.Module):
    """`forward` maps normalised pixels to features of shape (images, rows, columns, depth)."""

    mean: Sequence[float] = (0.485, 0.456, 0.406)
    std: Sequence[float] = (0.229, 0.224, 0.225)
    native_size = (224, 224)  # the width and height that it was trained at
    depth: int
    intermediate_depth = 0  # channels of an earlier layer, which follow the last layer's

    def get_last_block(self) -> nn.Module:
        """Return the block that the paper recipe fine-tunes."""
        raise NotImplementedError

    def resolve_input_size(self, requested_size: tuple[int, int]) -> tuple[int, int]:
        return requested_size

    def check_input_size(self, size: tuple[int, int]) -> None:
        """Raise `UserError` if the architecture cannot run on images of `size`."""
        try:
            with torch.no_grad():
                self(self.preprocess_images([new("RGB", size, GREY)]))
        except torch.OutOfMemoryError:
            raise
        except (AssertionError, RuntimeError, ValueError) as error:
            width, height = self.native_size
            raise UserError(
                f"The backbone cannot run on {size[0]} × {size[1]} px. Train it without setting "
                f"frame_width_px, frame_height_px or crop_px, to use its own {width} × {height} px."
            ) from error

    def get_stream_depth(self, transform: InputTransform) -> int:
        """Return the number of feature channels that the stream of `transform` reads."""
        return self.depth + self.intermediate_depth * (transform.kind == "crop")

    def preprocess_images(self, images: Sequence[Image]) -> Tensor:
        weight = next(self.parameters())
        levels = torch.from_numpy(np.stack([np.asarray(image) for image in images]))
        levels = levels.to(weight.device) / 255
        normalised_pixels = (levels - levels.new_tensor(self.mean)) / levels.new_tensor(self.std)
        return normalised_pixels.to(weight.dtype).permute(
            0, 3, 1, 2
        )  # channels stay last in memory


class Vgg16(Backbone):
    """VGG16 to its last convolution. Its classifier, nine tenths of the file, is never read."""

    depth = VGG16_DEPTH
    intermediate_depth = VGG16_DEPTH  # conv5_1, which is less specific to ImageNet's classes
    INTERMEDIATE_LAYER_COUNT = 26  # the layers up to conv5_1's ReLU

    def __init__(self) -> None:
        from torchvision.models.vgg import cfgs, make_layers

        super().__init__()
        with torch.device("meta"):
            self.features = make_layers(cfgs["D"][:-1])
        with safe_open(fetch_pretrained_file(f"timm/{VGG16}"), "pt") as file:
            weights = {name: file.get_tensor(name).clone() for name in self.state_dict()}
        self.load_state_dict(weights, assign=True)

    def get_last_block(self) -> nn.Module:
        return self.features[24:]

    def add_mask_channel(self) -> None:
        """Accept a fourth channel, which has no effect until it is trained."""
        self.mask_channel = nn.Conv2d(1, 64, 3, padding=1, bias=False, device=hardware.get_device())
        nn.init.zeros_(self.mask_channel.weight)

    def forward(self, pixels: Tensor, mask: Tensor | None = None) -> Tensor:
        first_output = self.features[0](pixels)
        if mask is not None:
            first_output = first_output + self.mask_channel(mask[:, None].to(pixels))
        intermediate_output = self.features[1 : self.INTERMEDIATE_LAYER_COUNT](first_output)
        return torch.cat(
            [
                self.features[self.INTERMEDIATE_LAYER_COUNT :](intermediate_output),
                intermediate_output,
            ],
            1,
        ).permute(0, 2, 3, 1)


class FrozenVgg16(Vgg16):
    """An equivalent float32 VGG16 without gradients, several times as fast on a CPU."""

    @cached_property
    def layers(self) -> PatchLayers:
        return PatchLayers(
            self.features, self.preprocess_images([new("RGB", (1, 1), GREY)]).flatten()
        )

    def forward(self, pixels: Tensor, mask: Tensor | None = None) -> Tensor:
        return torch.cat(self.layers(pixels.permute(0, 2, 3, 1), step_indices=(-1, -3)), 3)


def get_timm_config(name: str) -> Any:
    """Return timm's `PretrainedCfg` of the backbone `name`."""
    import timm

    try:
        config = timm.get_pretrained_cfg(name)
    except RuntimeError:  # a known architecture with an unknown tag
        config = None
    if not (config and config.hf_hub_id) or config.hf_hub_filename:
        raise UserError(
            f"timm has no pretrained backbone {name!r} with a {WEIGHTS} of its own. "
            "Use a name from huggingface.co/timm, such as timm:resnet50.a1_in1k."
        )
    return config


class TimmBackbone(Backbone):
    """Any timm backbone's pooled output, as a map of one cell."""

    def __init__(
        self, name: str, version: WeightsVersion | None = None, **model_options: Any
    ) -> None:
        import timm

        super().__init__()
        config = get_timm_config(name)
        repository = config.hf_hub_id
        path = (
            get_verified_weights(repository, version)
            if version
            else fetch_pretrained_file(repository)
        )
        overlay = {"file": str(path), "custom_load": False}
        self.network: Any = timm.create_model(
            name, pretrained=True, pretrained_cfg_overlay=overlay, num_classes=0, **model_options
        )
        self.mean, self.std = config.mean, config.std
        self.native_size = config.input_size[:0:-1]
        self.fixed_size = self.native_size if config.fixed_input_size else None
        feature_count: Any = getattr(self.network, "head_hidden_size", self.network.num_features)
        self.depth = feature_count

    def resolve_input_size(self, requested_size: tuple[int, int]) -> tuple[int, int]:
        return self.fixed_size or requested_size

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(pixels)[:, None, None]


class Dino(TimmBackbone):
    """A vision transformer's patch tokens, each with the class token added."""

    PATCH_PX = 14

    def __init__(self, name: str) -> None:
        super().__init__(name, dynamic_img_size=True)

    def get_last_block(self) -> nn.Module:
        return self.network.blocks[-1]

    def resolve_input_size(self, requested_size: tuple[int, int]) -> tuple[int, int]:
        width, height = (round(side / self.PATCH_PX) * self.PATCH_PX for side in requested_size)
        return width, height

    def forward(self, pixels: Tensor) -> Tensor:
        tokens = self.network.forward_features(pixels)
        patches = tokens[:, self.network.num_prefix_tokens :] + tokens[:, :1]
        return patches.unflatten(1, (pixels.shape[2] // self.PATCH_PX, -1))


def create_backbone(
    name: str,
    spatial: bool,
    dtype: torch.dtype,
    vgg16_class: type[Vgg16] = Vgg16,
    version: WeightsVersion | None = None,
) -> Backbone:
    parallelism.configure_malloc()
    backbone = (
        TimmBackbone(name, version)
        if not spatial
        else vgg16_class()
        if name == VGG16
        else Dino(name)
    )
    backbone.to(hardware.get_device(), dtype)
    if isinstance(backbone, Vgg16):
        backbone.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return backbone.eval().requires_grad_(False)


@lru_cache(maxsize=3)
def get_frozen_backbone(
    name: str, spatial: bool, dtype: torch.dtype, version: WeightsVersion | None = None
) -> Backbone:
    """Return a cached backbone, shared by all models in the process that do not fine-tune it."""
    use_winograd = hardware.get_device().type == "cpu" and dtype == torch.float32
    return create_backbone(name, spatial, dtype, FrozenVgg16 if use_winograd else Vgg16, version)
