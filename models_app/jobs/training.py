"""The training job: feature extraction in steps of a few photos, then one checkpointed fit."""

import platform
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from itertools import batched
from typing import TYPE_CHECKING, cast

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from models_app.filenames import WEIGHTS
from models_app.jobs.leakage import store_fingerprints
from models_app.jobs.loading import StorageCache, create_observer, load_trained_observer
from models_app.models import TrainedModel
from psychophysics.errors import UserError
from psychophysics.jobs.definition import JobDefinition, ProgressCallback
from psychophysics.models import Annotation, Photo

if TYPE_CHECKING:
    from models_app.observers.base import EpochMetrics, TrainableObserver

PHOTOS_PER_STEP = 24
LIBRARIES = ("torch", "torchvision", "timm", "transformers", "quadrants", "numpy", "pillow")
FIT_STEP, LOAD_STEP, PHOTOS_STEP_PREFIX = "fit", "load", "photos"


@dataclass(frozen=True)
class ModelJob(JobDefinition):
    model_id: int

    queue = "gpu"

    @property
    def model(self) -> TrainedModel:
        if model := TrainedModel.objects.filter(pk=self.model_id, is_deleted=False).first():
            return model
        raise UserError("The model was deleted. Train it again.")


@dataclass(frozen=True)
class TrainModel(ModelJob):
    @property
    def title(self) -> str:
        return f"Train {self.model}"

    def list_pending_steps(self) -> list[str]:
        model = self.model
        if model.is_ready:
            return []
        if not model.categories:
            return [LOAD_STEP]
        cache = StorageCache()
        return [
            step_id
            for step_id in _list_feature_steps(model)
            if not cache.has(model.get_storage_path(step_id))
        ] or [FIT_STEP]

    def run_step(self, step_id: str, progress: ProgressCallback) -> None:
        model = self.model
        if model.is_ready:
            return
        if step_id == LOAD_STEP:
            progress(0, "loading its weights")
            _mark_ready(model, list(load_trained_observer(model.uuid).categories))
        elif step_id == FIT_STEP:
            _fit_model(model, progress)
        else:
            _extract_features(model, step_id, progress)


def discard_checkpoints(model: TrainedModel) -> None:
    """Delete the checkpoint and the step markers of `model`, which only training needs."""
    for name in [FIT_STEP, *(_list_feature_steps(model) if model.dataset_id else [])]:
        StorageCache().discard(model.get_storage_path(name))


def _list_training_annotations(model: TrainedModel) -> QuerySet[Annotation]:
    if model.dataset_id is None:
        raise UserError(f"The data set of {model} was deleted. Train it on another.")
    return Annotation.objects.filter(
        photo__dataset=model.dataset_id,
        photo__sha256__in=model.seen_photos.values("sha256"),
        category__in=model.categories,
        is_crowd=False,
    )


def _list_feature_steps(model: TrainedModel) -> list[str]:
    photo_ids = sorted(set(_list_training_annotations(model).values_list("photo", flat=True)))
    groups = batched(photo_ids, PHOTOS_PER_STEP, strict=False)
    return [f"{PHOTOS_STEP_PREFIX}-{group[0]}-{group[-1]}" for group in groups]


def _extract_features(model: TrainedModel, step_id: str, progress: ProgressCallback) -> None:
    from models_app.jobs.examples import build_training_photos

    progress(0, "extracting features")
    _, first_photo_id, last_photo_id = step_id.split("-")
    annotations = _list_training_annotations(model).filter(
        photo__gte=first_photo_id, photo__lte=last_photo_id
    )
    cast("TrainableObserver", create_observer(model)).cache_features(
        build_training_photos(annotations), progress
    )
    store_fingerprints(model, Photo.objects.filter(pk__in=annotations.values("photo")))
    StorageCache().put(model.get_storage_path(step_id), b"")


def _fit_model(model: TrainedModel, progress: ProgressCallback) -> None:
    from safetensors.numpy import save

    from models_app.jobs.examples import build_training_photos, split_photos
    from models_app.observers.base import TrainingRun

    photos, validation = split_photos(
        build_training_photos(_list_training_annotations(model)), model.settings["validation_share"]
    )
    observer = cast("TrainableObserver", create_observer(model))
    observer.fit(
        TrainingRun(
            photos,
            validation,
            progress,
            partial(_record_epoch, model),
            model.get_storage_path(FIT_STEP),
        )
    )
    default_storage.save(
        model.get_storage_path(WEIGHTS), ContentFile(save(observer.get_state_dict()))
    )
    model.provenance["validation photos"] = len(validation)
    _mark_ready(model, model.categories)
    discard_checkpoints(model)


def _record_epoch(model: TrainedModel, epoch: EpochMetrics) -> None:
    earlier_epochs = [point for point in model.curves if point["number"] < epoch.number]
    model.curves = [*earlier_epochs, asdict(epoch)]
    TrainedModel.objects.filter(pk=model.pk, is_ready=False).update(curves=model.curves)


def _mark_ready(model: TrainedModel, categories: list[str]) -> None:
    libraries = {name: version(name) for name in LIBRARIES}
    provenance = {**model.provenance, "libraries": libraries, "machine": platform.platform()}
    TrainedModel.objects.filter(pk=model.pk).update(
        is_ready=True, categories=categories, provenance=provenance, curves=model.curves
    )
