import pytest

from models_app.models import TrainedModel
from psychophysics.models import (
    Answer,
    Dataset,
    ImportedSession,
    Participant,
    Stimulus,
    Study,
)
from tests.psychophysics.datasets.sources import (
    encode_image,
    is_nothing_imported,
    list_stored_files,
    make_coco,
    write_coco,
)
from tests.support.factories import import_coco, make_dataset, make_study

STUDIES_URL, DATASETS_URL = "/admin/psychophysics/study/", "/admin/psychophysics/dataset/"


@pytest.fixture
def study(owner):
    study = make_study(owner=owner.user)
    trial_list = study.trial_lists.first()
    participant = Participant.objects.create(study=study, trial_list=trial_list)
    Answer.objects.create(
        participant=participant, position=0, stimulus_id=trial_list.stimulus_ids[0]
    )
    return study


def test_sharing_opens_pages_and_images_but_not_sharing_or_deleting(owner, researcher, study):
    guest, dataset = researcher("guest"), study.dataset
    sharing = {
        "/admin/studies/a1/sharing/": [
            "/admin/studies/a1/stimuli/",
            "/admin/studies/a1/design/",
            f"/admin/studies/a1/stimuli/{Stimulus.objects.first().pk}.jpg",
        ],
        f"{DATASETS_URL}{dataset.pk}/change/": [
            f"{DATASETS_URL}photos/{dataset.photos.first().pk}.jpg"
        ],
    }
    for form, pages in sharing.items():
        assert {guest.get(page).status_code for page in [form, *pages]} == {404}
        owner.post(form, {"owner": owner.user.pk, "shared_with": [guest.user.pk]})
        assert {guest.get(page).status_code for page in [form, *pages]} == {200}
        assert guest.post(form, {"owner": guest.user.pk}).status_code == 403
    assert guest.post(f"{STUDIES_URL}{study.pk}/delete/", {"name": "a1"}).status_code == 403
    assert guest.post(f"{DATASETS_URL}{dataset.pk}/delete/").status_code == 403
    owner.post("/admin/studies/a1/sharing/", {"owner": owner.user.pk})
    assert not guest.get(STUDIES_URL).context["cl"].result_list


def test_the_previous_owner_keeps_access_after_a_transfer(owner, researcher, study):
    new_owner = researcher("heir")
    assert (
        owner.post(
            "/admin/studies/a1/sharing/", {"owner": new_owner.user.pk}, follow=True
        ).status_code
        == 200
    )
    assert Study.objects.get().owner == new_owner.user


def test_deleting_a_study_with_answers_requires_typing_its_name(owner, study):
    url = f"{STUDIES_URL}{study.pk}/delete/"
    assert "1 answer from 1 participant" in owner.get(url, {"name": "a1"}).text
    for attempt in ({}, {"post": "yes"}, {"name": "a2"}):
        assert "Nothing was deleted" in owner.post(url, attempt).text
    owner.post(url, {"name": "a1"})
    assert not Study.objects.exists() and not Answer.objects.exists()
    assert Dataset.objects.get().photos.exists()


def test_imported_trials_count_as_answers(owner):
    study = Study.objects.create(slug="old", kind="imported", state="closed", owner=owner.user)
    ImportedSession.objects.create(study=study, observer="a").trials.create(position=0)
    assert "Nothing was deleted" in owner.post(f"{STUDIES_URL}{study.pk}/delete/").text


def test_deleting_a_study_without_answers_needs_no_confirmation(owner):
    owner.post(f"{STUDIES_URL}{make_study(owner=owner.user).pk}/delete/")
    assert not Study.objects.exists()


def test_no_bulk_action_or_cascade_bypasses_the_confirmation(admin_client, owner, study):
    for url, row in (
        (STUDIES_URL, study),
        (DATASETS_URL, study.dataset),
        ("/admin/auth/user/", owner.user),
    ):
        bulk = {"action": "delete_selected", "_selected_action": [row.pk], "post": "yes"}
        admin_client.post(url, bulk)
        admin_client.post(f"{url}{row.pk}/delete/", {"post": "yes"})
        assert Answer.objects.exists() and Dataset.objects.exists()


def test_a_dataset_in_use_lists_its_studies_without_naming_other_users_studies(owner, study):
    make_study(slug="secret")
    page = owner.post(f"{DATASETS_URL}{study.dataset_id}/delete/").text
    assert "cannot be deleted while a study uses it" in page
    assert ">a1</a>, 1 study of other researchers" in page
    assert "secret" not in page


def test_a_dataset_stays_while_a_model_trains_on_it(owner):
    dataset = make_dataset(photos=1, owner=owner.user)
    TrainedModel.objects.create(name="catnet", dataset=dataset)
    assert "being trained" in owner.post(f"{DATASETS_URL}{dataset.pk}/delete/").text
    assert Dataset.objects.exists()


def test_deleting_a_dataset_erases_its_photos_and_no_others(owner, run_jobs, tmp_path):
    source = write_coco(tmp_path, make_coco(["a.jpg", "gone.jpg"]), {"a.jpg": encode_image()})
    for name in ("first", "second"):
        import_coco(*source, name, owner.user)
    first, second = Dataset.objects.order_by("name")
    assert "gone.jpg" in owner.get(f"{DATASETS_URL}{first.pk}/change/", {"category": "cup"}).text
    owner.get(f"{DATASETS_URL}photos/{first.photos.get().pk}.jpg")
    owner.post(f"{DATASETS_URL}{first.pk}/delete/")
    assert list(Dataset.objects.all()) == [second]
    run_jobs()
    assert not list_stored_files(first.directory) and not list_stored_files(
        first.thumbnail_directory
    )
    assert list_stored_files(second.directory)
    owner.post(f"{DATASETS_URL}{second.pk}/delete/")
    run_jobs()
    assert is_nothing_imported()
