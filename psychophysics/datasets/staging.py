"""Make a data set's import atomic.

Rows are inserted in short transactions, so that saving participants' answers never waits for an
import. They belong to a hidden `Dataset`, which a single UPDATE publishes. Each data set's files
have a separate directory.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from uuid import uuid4

from django.core.files.storage import default_storage
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone

from psychophysics.datasets.manifest import DatasetImportSummary
from psychophysics.errors import UserError
from psychophysics.models import Annotation, Dataset, Photo

ABANDONED_AFTER = timedelta(days=2)
PHOTOS_PER_DELETE = 500
NAME_PATTERN = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,49}")


def check_dataset_name(name: str) -> None:
    if not NAME_PATTERN.fullmatch(name):
        raise UserError(f"{name!r} cannot name a data set. Use up to 50 letters, digits, - and _.")
    if Dataset.objects.filter(name=name).exists():
        raise UserError(f"There is already a data set named {name!r}. Choose another name.")


@contextmanager
def stage_dataset(name: str, token: str, owner_id: int | None, credit: str) -> Iterator[Dataset]:
    """Yield a hidden data set to populate and pass to `publish_dataset`.

    Data sets left by killed imports are erased first.
    """
    abandoned_filter = Q(arriving_as=name) | Q(created__lt=timezone.now() - ABANDONED_AFTER)
    Dataset.with_hidden.filter(abandoned_filter, is_hidden=True).update(arriving_as="")
    erase_discarded_datasets()
    dataset = Dataset.with_hidden.create(
        name=uuid4().hex,
        is_hidden=True,
        arriving_as=name,
        import_token=token,
        owner_id=owner_id,
        credit=credit,
    )
    try:
        yield dataset
    except BaseException as error:
        # On a full disk this can fail too. The next import then erases the data set.
        with suppress(DatabaseError, OSError):
            if Dataset.with_hidden.filter(pk=dataset.pk, is_hidden=True).update(arriving_as=""):
                _erase_dataset(dataset)
            elif not Dataset.objects.filter(pk=dataset.pk).exists():
                _erase_files(dataset)
        if isinstance(error, IntegrityError):
            raise _build_name_conflict_error(name) from error
        raise


def publish_dataset(dataset: Dataset, summary: DatasetImportSummary) -> None:
    staged_query = Dataset.with_hidden.filter(pk=dataset.pk, arriving_as=summary.name)
    with transaction.atomic():
        updated_count = staged_query.update(
            name=summary.name,
            is_hidden=False,
            arriving_as="",
            categories=summary.categories,
            notes=summary.notes,
        )
    if not updated_count:
        raise _build_name_conflict_error(summary.name)


def discard_dataset(dataset: Dataset) -> None:
    """Hide `dataset` and release its name. `erase_discarded_datasets` then deletes its data."""
    Dataset.objects.filter(pk=dataset.pk).update(is_hidden=True, name=uuid4().hex)


def erase_discarded_datasets() -> None:
    # A study that was being planned as its data set was deleted keeps its photos.
    for dataset in Dataset.with_hidden.filter(is_hidden=True, arriving_as="", studies=None):
        _erase_dataset(dataset)


def _erase_dataset(dataset: Dataset) -> None:
    while photo_ids := list(dataset.photos.values_list("pk", flat=True)[:PHOTOS_PER_DELETE]):
        with transaction.atomic():
            Annotation.objects.filter(photo__in=photo_ids).delete()
            Photo.objects.filter(pk__in=photo_ids).delete()
    _erase_files(dataset)
    Dataset.with_hidden.filter(pk=dataset.pk).delete()


def _erase_files(dataset: Dataset) -> None:
    for directory in (dataset.directory, dataset.thumbnail_directory):
        with suppress(FileNotFoundError):
            for file in default_storage.listdir(directory)[1]:
                default_storage.delete(f"{directory}/{file}")
            default_storage.delete(directory)


def _build_name_conflict_error(name: str) -> UserError:
    return UserError(f"Another import took the name {name!r} meanwhile. Choose another name.")
