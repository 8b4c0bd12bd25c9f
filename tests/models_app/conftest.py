import pytest
from django.core.files.storage import default_storage

from models_app.jobs.loading import load_trained_observer
from tests.models_app.small_models import CATEGORIES, list_cached_features
from tests.support.factories import make_dataset, make_study


@pytest.fixture
def training_dataset(db):
    """Training photos of discs, whose colour is their category."""
    return make_dataset("lessons", photos=12, categories=CATEGORIES, seed=1)


@pytest.fixture
def study_dataset(db):
    return make_dataset("shown", photos=12, categories=CATEGORIES)


@pytest.fixture
def study(study_dataset):
    return make_study(dataset=study_dataset, targets=6, lists={"catch": 0})


@pytest.fixture
def clear_caches():
    """Return a function that clears the feature and observer caches, as on a new worker."""

    def clear_caches():
        for name in list_cached_features():
            default_storage.delete(name)
        load_trained_observer.cache_clear()

    return clear_caches
