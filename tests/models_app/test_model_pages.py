import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from models_app.filenames import WEIGHTS
from models_app.models import Prediction, TrainedModel
from psychophysics.models import Job
from tests.models_app.small_models import (
    SMALL_SETTINGS,
    evaluate_model,
    plan_small_model,
    train_small_model,
)

ADD_URL = "/admin/models_app/trainedmodel/add/"


@pytest.mark.slow
def test_train_cancel_resume_evaluate_and_visualise(
    admin_page, live_server, run_jobs, training_dataset, study
):
    page = admin_page
    page.goto(live_server.url + ADD_URL)
    page.select_option("[name=dataset]", label="lessons")
    page.fill(
        "[name=changes]", " ".join(f"{name}={value}" for name, value in SMALL_SETTINGS.items())
    )
    page.get_by_role("button", name="Train", exact=True).click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Resume training").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    run_jobs()
    loss_chart = page.get_by_role("group", name="Training loss by epoch")
    expect(loss_chart.get_by_role("img").first).to_be_visible(timeout=30_000)

    page.goto(live_server.url + reverse("study-models", args=["a1"]))
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("12 of 12")).to_be_visible(timeout=30_000)

    page.get_by_role("link", name="Look inside").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    run_jobs()
    expect(page.locator(".m-panel img")).to_have_count(16, timeout=30_000)
    assert page.locator(".m-panel img").last.evaluate("img => img.naturalWidth") == 48
    expect(page.locator(".m-answer")).to_have_count(8 * 3)


def test_the_forms_reject_leakage_and_import_paths(admin_client, study):
    tab = reverse("study-models", args=["a1"])
    leaked_model = plan_small_model("catnet", study.dataset)
    assert "of the photos that a1 shows" in admin_client.post(tab, {"model": leaked_model.pk}).text
    assert "valid choice" in admin_client.post(tab, {"model": "new json:JSONDecoder"}).text
    form_data = {"do": "train", "kind": "catnet", "dataset": study.dataset_id, "seed": 0}
    page = admin_client.post(ADD_URL, form_data | {"recipe": "quick", "changes": "epochs=0"})
    assert "The setting epochs is wrong" in page.text
    assert not Job.objects.exists() and TrainedModel.objects.count() == 1


def test_download_delete_and_upload_again(admin_client, training_dataset, study):
    model = train_small_model("vgg16", training_dataset, epochs=1)
    evaluate_model(model, study)
    form_data = {"do": "import"}
    for field, name in {"description": "model.json", "weights": WEIGHTS}.items():
        data = admin_client.get(reverse("admin:model-file", args=[model.pk, name])).getvalue()
        form_data[f"import-{field}"] = SimpleUploadedFile(name, data)
    delete_url = reverse("admin:models_app_trainedmodel_delete", args=[model.pk])
    assert "its 12 answers" in admin_client.get(delete_url).text
    admin_client.post(delete_url)
    assert not (
        Prediction.objects.exists() or default_storage.exists(model.get_storage_path(WEIGHTS))
    )
    assert "not on this server" in admin_client.post(ADD_URL, form_data, follow=True).text
    assert len(evaluate_model(TrainedModel.objects.get(name="vgg16"), study)) == 12


@pytest.mark.parametrize("page", ["change", "delete", "file", "evaluate"])
def test_another_researcher_cannot_reach_a_model(
    client, django_user_model, training_dataset, study, page
):
    model = plan_small_model("catnet", training_dataset)
    other_user = django_user_model.objects.create(username="other", is_staff=True)
    study.shared_with.add(other_user)
    client.force_login(other_user)
    if page == "evaluate":
        tab = client.post(reverse("study-models", args=["a1"]), {"model": model.pk})
        assert "valid choice" in tab.text
    else:
        name, extra_arguments = f"admin:models_app_trainedmodel_{page}", []
        if page == "file":
            name, extra_arguments = "admin:model-file", ["model.json"]
        assert client.get(reverse(name, args=[model.pk, *extra_arguments])).status_code == 404
