"""The settings of each model family. `train --set NAME=VALUE` overrides a field."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Stream = Literal["context", "object"]
VGG16 = "vgg16.tv_in1k"
VGG16_DEPTH = 512
DINO = "vit_small_patch14_dinov2.lvd142m"


def _is_none(value: object) -> bool:
    return value is None


class ObserverSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TrainableSettings(ObserverSettings):
    validation_share: float = Field(0.1, ge=0, le=0.5, description="Photos held out of training")


class CortexSettings(TrainableSettings):
    preset: Literal["default", "paper"] = Field("default", description="Which form of the layers")


class NetworkSettings(TrainableSettings):
    """A pretrained backbone and a trained head. The defaults are CATNet's quick recipe."""

    recipe: Literal["quick", "paper"] = Field("quick", description="`paper` tunes the backbone")
    trunk: str = Field(VGG16, pattern=r"^[\w.-]+$", description="Its name in timm")
    spatial: bool = Field(True, description="Use the backbone's feature map, not its pooled one")
    # `resolve_settings` fills these two in for a timm backbone, and every size that is None.
    revision: str | None = Field(
        None,
        pattern=r"^\w[\w.-]{0,99}$",
        exclude_if=_is_none,
        description="The commit of the backbone's weights on Hugging Face",
    )
    weights_sha256: str | None = Field(
        None,
        pattern="^[0-9a-f]{64}$",
        exclude_if=_is_none,
        description="The hash of the backbone's weights",
    )
    bfloat16: bool = Field(True, description="Use bfloat16 where the hardware has it")
    frame_width_px: int | None = Field(
        320, ge=32, le=1280, description="The context stream's input"
    )
    frame_height_px: int | None = Field(
        256, ge=32, le=1280, description="The context stream's input"
    )
    crop_px: int | None = Field(96, ge=32, le=1280, description="The object stream's input")
    pool: int = Field(2, ge=1, le=8, description="Feature cells merged, on each side")

    streams: Literal["both", "context", "object"] = Field("both", description="Input streams")
    attention: bool = Field(True, description="Attend to locations, in place of their mean")
    memory: bool = Field(True, description="An LSTM that steps through the timeline")
    box_mask: bool = Field(False, description="Give the box as a mask")
    templates: bool = Field(False, description="Add a linear reading of the crop's layout")
    units: int = Field(512, ge=8, le=4096, description="The size of the hidden state")

    epochs: int = Field(6, ge=1, le=1000, description="Passes over the training objects")
    batch_size: int = Field(96, ge=1, le=4096, description="Objects in an update, at most")
    learning_rate: float = Field(2e-3, gt=0, le=1, description="The head's")
    trunk_learning_rate: float = Field(1e-4, gt=0, le=1, description="In the paper recipe")
    weight_decay: float = Field(0.05, ge=0, le=10, description="AdamW's")
    dropout: float = Field(0.5, ge=0, lt=1, description="On pooled features and hidden state")
    context_dropout: float = Field(0.6, ge=0, lt=1, description="On the context's channels")
    hide_context: float = Field(0.5, ge=0, le=0.7, description="Stream dropout probability")
    hide_object: float = Field(0, ge=0, le=0.3, description="Stream dropout probability")
    balance: float = Field(1.0, ge=0, le=2, description="1 makes all categories equally likely")

    frame_degrees: float = Field(40, gt=0, le=180, description="Canvas width in visual angle")
    retina: bool = Field(False, description="Acuity falls with distance from the target")
    acuity_cpd: float | None = Field(None, gt=0, description="Finest detail, in cycles a degree")
    noise: float = Field(0, ge=0, le=100, description="SD of noise on the pooled features")
    decision_noise: float = Field(0, ge=0, le=100, description="1 samples the answer")

    @property
    def stream_names(self) -> tuple[Stream, ...]:
        return ("context", "object") if self.streams == "both" else (self.streams,)

    @model_validator(mode="after")
    def _validate_components(self) -> Self:
        if self.spatial and self.trunk not in (VGG16, DINO):
            raise ValueError(f"train other backbones as the model timm:{self.trunk}")
        if self.spatial and (self.revision or self.weights_sha256):
            raise ValueError("only a timm:NAME model takes revision or weights_sha256")
        if not self.spatial and (self.recipe == "paper" or self.attention or self.box_mask):
            raise ValueError("a timm backbone has no paper recipe, attention or box_mask")
        if self.box_mask and (self.trunk != VGG16 or self.streams != "context" or self.retina):
            raise ValueError("box_mask belongs to the model vgg16-mask")
        if self.templates and self.streams == "context":
            raise ValueError("templates read the crop, so set templates=false")
        return self


class SegmenterSettings(NetworkSettings):
    @model_validator(mode="after")
    def _validate_single_frame(self) -> Self:
        if self.streams != "context" or self.memory or self.retina or self.recipe != "quick":
            raise ValueError("the segmenter needs streams=context, recipe=quick, no memory/retina")
        return self


class DetectorSettings(ObserverSettings):
    repository: str = Field("facebook/detr-resnet-50", pattern=r"^[\w.-]+/[\w.-]+$")
    longest_px: int = Field(640, ge=64, le=2048)
    least_confidence: float = Field(0.1, ge=0, le=1)


class CustomSettings(ObserverSettings):
    path: str
    version: str = Field("", description="Its package's version, or its file's hash")
