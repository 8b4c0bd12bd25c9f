"""The demo never uses or changes real data that have its names."""

import pytest
from django.contrib.auth.models import User

from models_app.jobs.planning import find_model
from models_app.models import TrainedModel
from psychophysics.models import Dataset, Study
from tachisto.demo.login import get_or_create_demo_user
from tachisto.demo.photos import get_or_create_synthetic_dataset
from tachisto.demo.study import enqueue_evaluations, open_demo_study
from tests.support.factories import make_dataset, make_study

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def use_new_home(settings, tmp_path):
    settings.HOME = tmp_path


def prepare_demo():
    user, _ = get_or_create_demo_user()
    dataset = get_or_create_synthetic_dataset("demo", photo_count=10, seed=1, owner=user)
    training = get_or_create_synthetic_dataset("demo-training", photo_count=6, seed=2, owner=user)
    study = open_demo_study(dataset, training, 4, user)
    enqueue_evaluations(study, training, user)
    return user, dataset, training, study


@pytest.mark.slow
def test_real_rows_with_the_demos_names_are_left_alone():
    real_user = User.objects.create_user("demo", password="real", is_staff=True)
    real_study = make_study(slug="demo", dataset=make_dataset("demo"), owner=real_user)
    make_dataset("demo-training", photos=2, seed=1)
    real_model = TrainedModel.objects.create(name="catnet", kind="catnet", is_ready=True)
    real_lists = real_study.get_counterbalanced_lists()

    rows = prepare_demo()
    assert list(map(str, rows)) == ["demo-2", "demo-2", "demo-training-2", "demo-2"]
    assert prepare_demo() == rows
    assert (User.objects.count(), Dataset.objects.count(), Study.objects.count()) == (2, 4, 2)

    real_study.refresh_from_db()
    assert (real_study.state, real_study.get_counterbalanced_lists()) == ("draft", real_lists)
    assert not real_study.targets.filter(dropped=True).exists()
    TrainedModel.objects.update(is_ready=True)
    assert find_model("catnet") == real_model
    assert {model.name for model in TrainedModel.objects.all()} == {
        "catnet",
        "demo-catnet",
        "cortex",
    }


def test_the_login_survives_a_changed_password():
    user, password = get_or_create_demo_user()
    assert get_or_create_demo_user() == (user, password)
    user.set_password("another")
    user.save()
    same_user, hint = get_or_create_demo_user()
    assert same_user == user
    assert "changepassword demo" in hint
