"""Create a model's row: its name, settings and training photos."""

import re
from collections.abc import Collection, Mapping
from random import Random
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from models_app.jobs.leakage import list_study_photos, match_photos, read_fingerprints
from models_app.models import SeenPhoto, TrainedModel
from psychophysics.errors import UserError
from psychophysics.hashing import compute_digest
from psychophysics.models import Annotation, Dataset, Photo, Study
from psychophysics.reserved_names import PEOPLE
from psychophysics.sampling.round_robin import sample_round_robin

__all__ = ["add_model", "find_model", "list_study_photos", "plan_model"]

NAME_PATTERN = re.compile(r"\w[\w.:+-]{0,149}")


def plan_model(
    kind_name: str,
    dataset: Dataset | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    seed: int = 0,
    name: str = "",
    excluded_studies: Collection[Study] = (),
    all_categories: bool = False,
    max_photos: int | None = None,
    owner: Any = None,
) -> TrainedModel:
    """Return the model with these arguments, creating it unless an identical one exists.

    The photos of `excluded_studies` and their near-duplicates are excluded from training. That may
    decode every photo, so call this outside a transaction. `TrainModel` or `EvaluateModel` then
    does the training.
    """
    from models_app.observers.registry import get_model_spec

    spec = get_model_spec(kind_name)
    model = TrainedModel(kind=kind_name, seed=seed, owner=owner, caveat=spec.caveat)
    model.settings = spec.build_settings(overrides or {}).model_dump()
    photos: list[str] = []
    if spec.is_trainable:
        if dataset is None:
            raise UserError(
                f"{kind_name} has to be trained: run `train {kind_name} --dataset NAME`."
            )
        model.dataset = dataset
        photos = _select_training_photos(
            model, dataset, excluded_studies, all_categories, max_photos
        )
    settings = sorted(model.settings.items())
    model.provenance["plan"] = compute_digest(kind_name, settings, seed, model.categories, photos)
    with transaction.atomic():
        identical_models = _list_model_versions(name or kind_name).filter(
            is_deleted=False, dataset=model.dataset, provenance__plan=model.provenance["plan"]
        )
        if owner is not None:
            identical_models = identical_models.filter(pk__in=TrainedModel.filter_visible_to(owner))
        return identical_models.first() or add_model(
            model, name or kind_name, dict.fromkeys(photos, "")
        )


@transaction.atomic
def add_model(model: TrainedModel, name: str, photos: Mapping[str, str]) -> TrainedModel:
    """Save `model` as `name`, or as `name@2` and so on, so that no earlier model is replaced.

    `photos` maps the SHA-256 of each training photo to its fingerprint, or to "" if not computed.
    """
    if not NAME_PATTERN.fullmatch(name) or name.lower() == PEOPLE:
        raise UserError(
            f"A model cannot be named {name!r:.60}. Use letters, digits and . : + - _, "
            f"and not {PEOPLE!r}."
        )
    existing_names = _list_model_versions(name).values_list("name", flat=True)
    version = (
        max(
            (int(existing_name.partition("@")[2] or 1) for existing_name in existing_names),
            default=0,
        )
        + 1
    )
    model.name = name if version == 1 else f"{name}@{version}"
    model.save()
    model.is_new = True
    SeenPhoto.objects.bulk_create(
        (
            SeenPhoto(model=model, sha256=digest, fingerprint=fingerprint)
            for digest, fingerprint in photos.items()
        ),
        batch_size=2000,
    )
    return model


def find_model(name: str) -> TrainedModel | None:
    """Return the newest model called `name`, preferring ready ones, or version N of `NAME@N`."""
    if "@" in name:
        return TrainedModel.objects.filter(name=name.removesuffix("@1"), is_deleted=False).first()
    return _list_model_versions(name).filter(is_deleted=False).order_by("-is_ready", "-pk").first()


def _list_model_versions(name: str) -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(name__regex=rf"^{re.escape(name)}(@[0-9]+)?$")


def _select_training_photos(
    model: TrainedModel,
    dataset: Dataset,
    excluded_studies: Collection[Study],
    all_categories: bool,
    max_photos: int | None,
) -> list[str]:
    from psychophysics.building.candidates import list_default_categories

    annotations = Annotation.objects.filter(photo__dataset=dataset, is_crowd=False)
    if not all_categories:
        annotations = annotations.filter(category__in=list_default_categories(dataset))
    examples = list(annotations.values_list("photo__sha256", "category"))
    if excluded_studies:
        fingerprints = read_fingerprints(Photo.objects.filter(pk__in=annotations.values("photo")))
        leaked_digests = {
            photo for study in excluded_studies for photo, _ in match_photos(fingerprints, study)
        }
        examples = [
            (photo, category) for photo, category in examples if photo not in leaked_digests
        ]
    if max_photos:
        sampled_digests = _sample_photos_by_category(examples, max_photos, model.seed)
        examples = [(photo, category) for photo, category in examples if photo in sampled_digests]
    photos = sorted({photo for photo, _ in examples})
    model.categories = sorted({category for _, category in examples})
    if len(model.categories) < 2:
        exclusion_clause = ", besides the studies' photos," if excluded_studies else ""
        raise UserError(
            f"The data set {dataset} has{exclusion_clause} fewer than two categories to learn. "
            "Import other photos to train on."
        )
    model.provenance |= {"data set": dataset.name, "photos": len(photos), "objects": len(examples)}
    return photos


def _sample_photos_by_category(
    examples: Collection[tuple[str, str]], photo_count: int, seed: int
) -> set[str]:
    """Sample `photo_count` photos round-robin over categories, so that rare ones are included."""
    photos_by_category: dict[str, list[str]] = {}
    pairs = sorted(set(examples))
    Random(seed).shuffle(pairs)
    for photo, category in pairs:
        photos_by_category.setdefault(category, []).append(photo)
    return sample_round_robin(photos_by_category.values(), photo_count)
