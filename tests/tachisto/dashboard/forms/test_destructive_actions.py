"""Someone with whom a study is shared can run it, but cannot destroy or redesign it."""

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from psychophysics.building.studies import BuildStudy
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Job, Participant, Study
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study
from tests.support.factories import make_design_toml, make_study
from tests.tachisto.test_urls import dump_database

PARTICIPANTS_URL, JOBS_URL = "/admin/psychophysics/participant/", "/admin/psychophysics/job/"


@pytest.fixture
def guest(admin_user):
    """The logged-in account, as an ordinary researcher."""
    User.objects.filter(pk=admin_user.pk).update(is_superuser=False)
    return admin_user


@pytest.fixture
def shared_study(guest):
    study = open_study(owner=User.objects.create(username="owner", is_staff=True))
    study.shared_with.add(guest)
    study.dataset.shared_with.add(guest)
    return study


def test_guest_gets_403_with_reason_and_nothing_changes(admin_client, guest, shared_study):
    draft = make_study(slug="draft", owner=shared_study.owner)
    draft.shared_with.add(guest)
    own_participant = ApiParticipant(open_study(slug="own", owner=guest)).join().row
    participant = ApiParticipant(shared_study).join().row
    job = enqueue_job(BuildStudy(draft.pk), draft.owner, draft)
    bulk_delete = {"action": "delete_selected", "post": "yes"}
    requests = [
        ("/admin/studies/draft/design/", {"toml": make_design_toml("B4")}),
        (f"/admin/studies/draft/stimuli/targets/{draft.targets.first().pk}/", {}),
        ("/admin/studies/a1/sharing/", {"owner": guest.pk}),
        (f"/admin/psychophysics/study/{shared_study.pk}/delete/", {"name": "a1"}),
        (f"{PARTICIPANTS_URL}{participant.pk}/delete/", {"post": "yes"}),
        (
            PARTICIPANTS_URL,
            bulk_delete | {"_selected_action": [own_participant.pk, participant.pk]},
        ),
        (
            PARTICIPANTS_URL,
            bulk_delete | {"_selected_action": own_participant.pk, "select_across": 1},
        ),
        (f"/admin/jobs/{job.pk}/", {"do": "cancel"}),
        (JOBS_URL, {"action": "cancel", "_selected_action": job.pk}),
        (JOBS_URL, bulk_delete | {"_selected_action": job.pk}),
    ]
    before = dump_database()
    for url, data in requests:
        response = admin_client.post(url, data)
        assert (response.status_code, "Only the owner of" in response.text) == (403, True), url
    assert dump_database() == before

    admin_client.post(f"{PARTICIPANTS_URL}{own_participant.pk}/delete/", {"post": "yes"})
    assert list(Participant.objects.all()) == [participant]


def test_study_owner_cancels_colleagues_job(admin_client, guest, shared_study):
    job = enqueue_job(BuildStudy(shared_study.pk), shared_study.owner, shared_study)
    Study.objects.update(owner=guest)
    admin_client.post(f"/admin/jobs/{job.pk}/", {"do": "cancel"})
    assert Job.objects.get().state == "cancelled"


def test_guest_sees_no_control_that_needs_ownership(open_tab, shared_study):
    enqueue_job(BuildStudy(shared_study.pk), shared_study.owner, shared_study)
    for name, text in (("stimuli", "Balance"), ("design", "Only the owner"), ("sharing", "Only")):
        content = open_tab(f"/admin/studies/a1/{name}/").locator(".t-page")
        expect(content).to_contain_text(text)
        assert not {"Drop", "Save", "Cancel"} & set(content.locator("button").all_inner_texts())

    participant = ApiParticipant(shared_study).join().row
    tab = open_tab(f"/admin/studies/a1/live/{participant.pk}/")
    expect(tab.get_by_role("link", name="Export their data")).to_be_visible()
    expect(tab.get_by_role("link", name="Erase")).to_have_count(0)
    assert "Erase them" not in open_tab(PARTICIPANTS_URL).content()
    tab = open_tab(f"{PARTICIPANTS_URL}{participant.pk}/delete/")
    expect(tab.get_by_text("Only the owner of a1 can erase its participants")).to_be_visible()
