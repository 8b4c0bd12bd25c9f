"""Create an observer from a `TrainedModel` row, and cache it between job steps."""

from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from models_app.filenames import WEIGHTS
from models_app.models import TrainedModel
from psychophysics import files

if TYPE_CHECKING:
    from models_app.observers.base import Observer

MAX_CACHED_OBSERVERS = 4


class StorageCache:
    """The observers' cache: the `cache/` prefix of Django's storage, which backups exclude."""

    @property
    def scratch_directory(self) -> Path:
        return Path(settings.HOME)

    def has(self, name: str) -> bool:
        return default_storage.exists(f"cache/{name}")

    def get(self, name: str) -> bytes:
        return files.read_stored_file(f"cache/{name}")

    def put(self, name: str, data: bytes) -> None:
        default_storage.save(f"cache/{name}", ContentFile(data))

    def discard(self, name: str) -> None:
        default_storage.delete(f"cache/{name}")


def create_observer(model: TrainedModel) -> Observer:
    """Return an untrained observer for `model`. The first call stores its resolved settings."""
    from models_app.observers.registry import get_model_spec

    spec = get_model_spec(model.kind)
    observer: Observer = resolve_name(spec.observer_path)(
        spec.build_settings(model.settings), model.categories, model.seed, StorageCache()
    )
    if not (resolved_settings := observer.resolve_settings()):
        return observer
    with transaction.atomic():
        stored_model = TrainedModel.objects.select_for_update().get(pk=model.pk)
        if stored_model.settings == model.settings:  # otherwise another worker was first
            stored_model.settings = spec.build_settings(
                model.settings | resolved_settings
            ).model_dump()
            stored_model.save(update_fields=["settings"])
    model.settings = stored_model.settings
    return create_observer(model)


@lru_cache(MAX_CACHED_OBSERVERS)
def load_trained_observer(uuid: UUID) -> Observer:
    """Return the trained observer of the model `uuid`, cached since a ready model is immutable."""
    from safetensors.numpy import load

    from models_app.observers.base import TrainableObserver

    model = TrainedModel.objects.get(uuid=uuid)
    observer = create_observer(model)
    if isinstance(observer, TrainableObserver):
        observer.load_state_dict(load(files.read_stored_file(model.get_storage_path(WEIGHTS))))
    return observer
