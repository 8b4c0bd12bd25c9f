"""Rename a data set's category. Built studies and trained models keep their own copy of it."""

from collections import Counter

from django.db import transaction

from psychophysics.datasets.spelling import normalise_name
from psychophysics.errors import UserError
from psychophysics.models import Annotation, Dataset
from psychophysics.text_formatting import format_names

MAX_CATEGORY_LENGTH = 200


def has_unfinished_model(dataset: Dataset) -> bool:
    """Return whether a model still needs `dataset` for training. A deleted model never does."""
    return Dataset.objects.filter(
        pk=dataset.pk, trained_models__is_ready=False, trained_models__is_deleted=False
    ).exists()


@transaction.atomic
def rename_category(dataset: Dataset, old_name: str, new_name: str, merge: bool = False) -> str:
    """Rename `old_name`, and return a summary. An existing `new_name` requires `merge`."""
    # Imported here because `scoring` loads NumPy, and this module loads at start-up.
    from psychophysics.scoring.category_names import normalise_category_case

    dataset_query = Dataset.objects.filter(pk=dataset.pk)
    counts = Counter(dataset_query.select_for_update().get().categories)
    new_name = normalise_name(new_name)
    if old_name not in counts:
        category_list = format_names(sorted(counts))
        raise UserError(f"{dataset} has no category {old_name!r}. Use one of: {category_list}.")
    if not (0 < len(new_name) <= MAX_CATEGORY_LENGTH and new_name.isprintable()):
        raise UserError(f"The new name needs 1 to {MAX_CATEGORY_LENGTH} printable characters.")
    if has_unfinished_model(dataset):
        raise UserError(f"A model is being trained on {dataset}. Let it finish, or delete it.")
    object_count = counts.pop(old_name)
    key = normalise_category_case(new_name)
    existing_name = next((name for name in counts if normalise_category_case(name) == key), None)
    if existing_name and not merge:
        raise UserError(
            f"{dataset} already has the category {existing_name!r}. To combine the two, which "
            "cannot be undone, choose to merge them (--merge)."
        )
    new_name = existing_name or new_name
    counts[new_name] += object_count
    Annotation.objects.filter(photo__dataset=dataset, category=old_name).update(category=new_name)
    dataset.categories = dict(sorted(counts.items()))
    dataset_query.update(categories=dataset.categories)
    action = f"Merged {old_name!r} into" if existing_name else f"Renamed {old_name!r} to"
    return (
        f"{action} {new_name!r} (objects: {object_count:,}). Studies that are already built and "
        "models that are already trained keep the old name."
    )
