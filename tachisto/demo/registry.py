"""Record the rows that the demo created, since a user's own data may also be named `demo`."""

import json
from collections.abc import Callable
from itertools import chain, count
from typing import Any

from django.conf import settings
from django.db.models import Model

from psychophysics.staging_directory import create_staging_directory

FILE_NAME = "demo.json"


def find_demo_row[Row: Model](model: type[Row], key: str) -> Row | None:
    lookup = _read_registry().get(f"{model._meta.model_name} {key}")
    return model._default_manager.filter(**lookup).first() if lookup else None


def register_demo_row(row: Any, key: str, timestamp_field: str = "created") -> None:
    """Record the creation time too, as another database may give the same id to another row."""
    lookup = {"pk": row.pk, timestamp_field: getattr(row, timestamp_field).isoformat()}
    registry = _read_registry() | {f"{row._meta.model_name} {key}": lookup}
    with create_staging_directory(settings.HOME) as directory:
        (directory / FILE_NAME).write_text(json.dumps(registry, indent=1))
        (directory / FILE_NAME).replace(settings.HOME / FILE_NAME)


def choose_free_name(name: str, is_taken: Callable[[str], object]) -> str:
    """Return the first of `name`, `name-2`, `name-3` and so on that is not taken."""
    candidates = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(candidate for candidate in candidates if not is_taken(candidate))


def _read_registry() -> dict[str, dict[str, Any]]:
    path = settings.HOME / FILE_NAME
    return json.loads(path.read_text()) if path.exists() else {}
