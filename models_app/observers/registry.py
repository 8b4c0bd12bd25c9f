"""The registry of models by name. To add one, write its module and add it to `MODEL_SPECS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from pydantic import ValidationError

from models_app.observers import config as families
from psychophysics.errors import UserError

ENTRY_POINT_GROUP = "tachisto.models"
TIMM_PREFIX = "timm:"
PAPER_RECIPE = {
    "frame_width_px": 400,
    "frame_height_px": 400,
    "crop_px": 400,
    "pool": 1,
    "templates": False,
    "epochs": 5,
    "batch_size": 24,
    "learning_rate": 4e-4,
    "weight_decay": 0,
    "dropout": 0.3,
    "context_dropout": 0,
    "hide_context": 0,
    "balance": 0,
}


@dataclass(frozen=True)
class ModelSpec:
    summary: str
    observer_path: str  # module:Class, imported only when the model runs
    settings_class: type[families.ObserverSettings]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    caveat: str = ""

    @property
    def is_trainable(self) -> bool:
        return issubclass(self.settings_class, families.TrainableSettings)

    @property
    def has_recipes(self) -> bool:
        return self.settings_class is families.NetworkSettings and self.defaults.get(
            "spatial", True
        )

    def build_settings(self, overrides: Mapping[str, Any]) -> families.ObserverSettings:
        recipe = PAPER_RECIPE if overrides.get("recipe") == "paper" else {}
        if unknown_names := sorted(overrides.keys() - self.settings_class.model_fields.keys()):
            valid_names = ", ".join(self.settings_class.model_fields)
            raise UserError(
                f"This model has no setting {unknown_names[0]!r}. Use one of: {valid_names}."
            )
        try:
            return self.settings_class(**{**self.defaults, **recipe, **overrides})
        except ValidationError as error:
            first_error = error.errors()[0]
            cause = first_error["msg"].removeprefix("Value error, ")
            subject = f"The setting {first_error['loc'][0]}" if first_error["loc"] else "A setting"
            raise UserError(f"{subject} is wrong: {cause}.") from error


def _make_network_spec(summary: str, **defaults: Any) -> ModelSpec:
    observer_path = "models_app.observers.catnet.observer:NetworkObserver"
    return ModelSpec(summary, observer_path, families.NetworkSettings, defaults)


_FEEDFORWARD_DEFAULTS = {"attention": False, "memory": False}
_DINO_DEFAULTS = {
    "trunk": families.DINO,
    "frame_width_px": 210,
    "frame_height_px": 168,
    "crop_px": 154,
    "epochs": 4,
    "dropout": 0.3,
    "context_dropout": 0.5,
}

MODEL_SPECS = {
    "catnet": _make_network_spec("Two streams of VGG16, attention and an LSTM", templates=True),
    "catnet-dino": _make_network_spec(
        "CATNet on a DINOv2 backbone", templates=True, **_DINO_DEFAULTS
    ),
    "cortex": ModelSpec(
        "A model of V1 and V2, with no pretrained weights",
        "models_app.observers.cortex:CortexObserver",
        families.CortexSettings,
    ),
    "vgg16": _make_network_spec(
        "Ablation: the frame alone", streams="context", **_FEEDFORWARD_DEFAULTS
    ),
    "vgg16-mask": _make_network_spec(
        "Ablation: the frame and the box's mask",
        streams="context",
        box_mask=True,
        **_FEEDFORWARD_DEFAULTS,
    ),
    "vgg16-two-stream": _make_network_spec(
        "Ablation: the frame and the target's crop", **_FEEDFORWARD_DEFAULTS
    ),
    "vgg16-attention": _make_network_spec(
        "Ablation: attention on the frame", streams="context", memory=False
    ),
    "vgg16-attention-lstm": _make_network_spec(
        "Ablation: CATNet without the crop", streams="context"
    ),
    "segmenter": ModelSpec(
        "Baseline: DeepLabV3's head on a frozen VGG16",
        "models_app.observers.catnet.segmenter:Segmenter",
        families.SegmenterSettings,
        {"streams": "context", "pool": 1, "epochs": 5, "units": 96, **_FEEDFORWARD_DEFAULTS},
    ),
    "detector": ModelSpec(
        "Baseline: DETR, a COCO detector, as downloaded",
        "models_app.observers.detector:Detector",
        families.DetectorSettings,
        caveat="DETR was trained on COCO, so it may have seen this study's photos.",
    ),
}


def list_model_entry_points() -> dict[str, EntryPoint]:
    """Return the custom model classes that installed packages register, by entry point name."""
    return {entry_point.name: entry_point for entry_point in entry_points(group=ENTRY_POINT_GROUP)}


def _make_custom_spec(path: str, version: str) -> ModelSpec:
    return ModelSpec(
        "A researcher's own class",
        "models_app.observers.custom:CustomObserver",
        families.CustomSettings,
        {"path": path, "version": version},
        caveat="Trained elsewhere, so it may have seen this study's photos.",
    )


def get_model_spec(name: str) -> ModelSpec:
    if name in MODEL_SPECS:
        return MODEL_SPECS[name]
    if name.startswith(TIMM_PREFIX):
        sizes = dict.fromkeys(
            ("frame_width_px", "frame_height_px", "crop_px")
        )  # the backbone's own
        backbone_name = name.removeprefix(TIMM_PREFIX)
        summary = "A frozen timm backbone with a trained head"
        return _make_network_spec(
            summary, trunk=backbone_name, spatial=False, pool=1, **sizes, **_FEEDFORWARD_DEFAULTS
        )
    if entry_point := list_model_entry_points().get(name):
        return _make_custom_spec(
            entry_point.value, entry_point.dist.version if entry_point.dist else ""
        )
    if ":" in name or "." in name:
        return _make_custom_spec(name, "")
    names = ", ".join([*MODEL_SPECS, *list_model_entry_points()])
    raise UserError(f"There is no model {name!r}. Use {names}, timm:NAME or MODULE:CLASS.")
