import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from playwright.sync_api import expect

from models_app.jobs.evaluation import EvaluateModel
from models_app.jobs.planning import plan_model
from models_app.jobs.visualisation import VisualiseModels
from models_app.models import Prediction, TrainedModel
from models_app.trial_table import ModelTrialTableBuilder, build_trial_table
from psychophysics.datasets.renaming import rename_category
from psychophysics.errors import UserError
from tachisto.export.methods import build_methods_paragraph
from tests.support.factories import make_dataset, make_study, run_job_inline

KIND = f"{__name__}:ConstantDogModel"


class ConstantDogModel:
    def predict(self, frames, box):
        return "dog"


@pytest.fixture
def colleague(django_user_model):
    return django_user_model.objects.create(username="colleague", is_staff=True)


@pytest.fixture
def study(admin_user, colleague):
    study = make_study(targets=3, owner=admin_user)
    study.shared_with.add(colleague)
    return study


@pytest.fixture
def model(study, colleague):
    model = plan_model(KIND, name="net", owner=colleague)
    run_job_inline(EvaluateModel(model.pk, study.pk))
    return model


def delete_model_as(client, user, model):
    client.force_login(user)
    url = reverse("admin:models_app_trainedmodel_delete", args=[model.pk])
    confirmation = client.get(url).text
    assert client.post(url).status_code == 302
    return confirmation


def test_predictions_in_another_owners_study_outlive_the_model(client, colleague, study, model):
    own_study = make_study(slug="own", targets=3, owner=colleague)
    run_job_inline(EvaluateModel(model.pk, own_study.pk))
    expected = build_trial_table(study)
    assert "stay in 1 study that other" in delete_model_as(client, colleague, model)
    assert len(expected) == 6 and build_trial_table(study).equals(expected)
    assert build_trial_table(own_study).empty
    assert "The model net" in build_methods_paragraph(ModelTrialTableBuilder(study))
    assert not TrainedModel.filter_visible_to(colleague).exists()
    assert not TrainedModel.objects.get().is_ready
    assert VisualiseModels(study.get_main_stimuli().first().pk).list_pending_steps() == []
    with pytest.raises(UserError, match="was deleted"):
        EvaluateModel(model.pk, study.pk).list_pending_steps()
    with pytest.raises(CommandError, match="was deleted"):
        call_command("evaluate", "net@1", "--study=a1", "--again")
    assert plan_model(KIND, name="net", owner=colleague).name == "net@2"


def test_a_superuser_who_deletes_a_model_keeps_others_results(client, admin_user, colleague, model):
    other_study = make_study(slug="other", targets=3, owner=colleague)
    run_job_inline(EvaluateModel(model.pk, other_study.pk))
    delete_model_as(client, admin_user, model)
    assert len(build_trial_table(other_study)) == Prediction.objects.count() == 6


def test_a_colleague_neither_removes_nor_replaces_predictions(client, colleague, study, model):
    expected = list(Prediction.objects.order_by("pk").values())
    client.force_login(colleague)
    url = reverse("study-remove-predictions", args=["a1", model.pk])
    assert client.post(url).status_code == 403
    response = client.post(reverse("study-models", args=["a1"]), {"model": model.pk}, follow=True)
    run_job_inline(EvaluateModel(model.pk, study.pk))
    assert url not in response.text
    assert list(Prediction.objects.order_by("pk").values()) == expected


def test_the_owner_removes_a_deleted_models_predictions(
    admin_page, live_server, client, colleague, model
):
    delete_model_as(client, colleague, model)
    admin_page.goto(live_server.url + reverse("study-models", args=["a1"]))
    expect(admin_page.get_by_text("Model deleted")).to_be_visible()
    admin_page.get_by_role("link", name="Remove net").click()
    expect(admin_page.get_by_text("cannot be computed again")).to_be_visible()
    admin_page.get_by_role("button", name="Remove net").click()
    expect(admin_page.get_by_text("No model has answered yet")).to_be_visible()
    assert not TrainedModel.objects.exists()


def test_a_deleted_model_does_not_block_changes_to_its_dataset(client, colleague, model):
    dataset = make_dataset("training", photos=1, owner=colleague)
    TrainedModel.objects.update(dataset=dataset)
    delete_model_as(client, colleague, model)
    assert TrainedModel.objects.get().is_deleted
    assert rename_category(dataset, "dog", "hound").startswith("Renamed")
    url = reverse("admin:psychophysics_dataset_delete", args=[dataset.pk])
    assert client.post(url).status_code == 302
