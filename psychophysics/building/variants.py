"""Variants: the images that a manifest's `target` column joins, one for each condition.

`Target.annotation` is one of them, the primary variant. Conditions select the others by `only`.
"""

from django.db.models import QuerySet

from psychophysics.models import Annotation, Photo, Stimulus, Study, Target


def filter_variants(study: Study) -> QuerySet[Annotation]:
    """Return every variant of the study's targets, including the primary ones."""
    target_names = study.targets.exclude(annotation__target_name="").values(
        "annotation__target_name"
    )
    return Annotation.objects.filter(photo__dataset=study.dataset_id, target_name__in=target_names)


def get_variants(target: Target) -> dict[str | None, Annotation]:
    """Map each manifest condition to the target's variant. Empty if it has no `target_name`."""
    primary_variant = target.annotation
    if not primary_variant.target_name:
        return {}
    variants = Annotation.objects.filter(
        photo__dataset=primary_variant.photo.dataset_id, target_name=primary_variant.target_name
    )
    return {variant.condition: variant for variant in variants.select_related("photo")}


def get_variant_photos(study: Study) -> dict[int, Photo]:
    """Map the id of each stimulus that was rendered from a variant to that variant's photo."""
    photos: dict[tuple[str, str | None], Photo] = {
        (variant.target_name, variant.condition): variant.photo
        for variant in filter_variants(study).select_related("photo")
    }
    if not photos:
        return {}
    manifest_conditions = {condition.name: condition.only for condition in study.design.conditions}
    stimuli = Stimulus.objects.filter(target__study=study)
    return {
        pk: photos[key]
        for pk, target_name, condition in stimuli.values_list(
            "pk", "target__annotation__target_name", "condition"
        )
        if (key := (target_name, manifest_conditions.get(condition))) in photos
    }
