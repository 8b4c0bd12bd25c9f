import csv
import io

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from psychophysics.models import Answer, Participant, Recruiting, Study
from psychophysics.participation.assignment import set_participant_quota
from psychophysics.participation.lifecycle import build_participant_link
from psychophysics.participation.payments import stream_pay_list
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study
from tests.support.factories import make_study

pytestmark = pytest.mark.django_db
SETTINGS = {"places": 2, "recruiter": "link", "idle_minutes": 20}


def open_from_terminal(*arguments):
    call_command("open_study", *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def test_a_draft_page_names_the_command_that_opens_it(client):
    study = make_study()
    assert "tachisto open_study a1" in client.get(build_participant_link(study)).text
    assert ApiParticipant(study).get_rejection_code() == "draft"
    preview = open_from_terminal("a1", "--preview").split("8000")[1].split()[0]
    assert "nothing is recorded" in client.get(preview).text

    output = open_from_terminal("a1", "--participants", "5")

    assert "a1 is open: 6 of 6 places are free." in output
    assert "http://127.0.0.1:8000/study/a1/\n" in output
    assert "is paused" in open_from_terminal("a1", "--pause")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--recruiter", "prolific"], "without the study's completion code"),
        (["--recruiter", "sona"], "client-side completion URL"),
        (
            ["--recruiter", "sona", "--exit-url", "https://lab.example/Api.svc?survey_code=XXXX"],
            "client-side completion URL",
        ),
        (["--exit-url", "javascript:alert(1)"], "must begin with https://"),
        (["--pause"], "is draft, so it can become open"),
    ],
)
def test_invalid_input_in_opening_changes_nothing(arguments, message):
    make_study()
    with pytest.raises(CommandError, match=message):
        open_from_terminal("a1", *arguments)
    assert Study.objects.get().state == "draft"
    assert not Recruiting.objects.exists()


def test_a_labelling_study_opens_with_a_quota_for_all_its_labellers():
    study = open_study("labelling", scoring={"labellers": 4})
    assert study.trial_lists.count() == 4 * study.lists_per_rotation


def test_lists_in_use_survive_a_lower_quota():
    study = open_study()
    set_participant_quota(study, 10)
    for _ in range(3):
        ApiParticipant(study).join()
    assert set_participant_quota(study, 1) == 4


def test_the_recruiting_tab_sets_up_prolific(admin_client):
    study = make_study()
    url = reverse("study-recruiting", args=[study.slug])
    settings = SETTINGS | {"recruiter": "prolific", "places": 7}
    assert "cannot credit anyone" in admin_client.post(url, settings).text

    codes = {"done_code": "C1DONE", "no_consent_code": "C1NO"}
    admin_client.post(url, settings | codes | {"state": "open"})

    page = admin_client.get(url).text
    assert "/study/a1/?PROLIFIC_PID={{%PROLIFIC_PID%}}&amp;STUDY_ID=" in page
    assert "8 of 8 lists in the quota are available" in page
    assert "complete?cc=C1NO" in admin_client.get("/study/a1/?PROLIFIC_PID=5f0a").text
    ApiParticipant(Study.objects.get(), PROLIFIC_PID="5f0a").join()
    assert "still working" in admin_client.post(url, SETTINGS).text


def test_the_live_tab_shows_progress_timing_and_pay(admin_client):
    study = open_study()
    set_participant_quota(study, 20)
    finished_participant, active_participant = (
        ApiParticipant(study, id=name).join() for name in ("@paid", "midway")
    )
    code = finished_participant.finish()["code"]
    active_participant.save(0, flag="timing")
    active_participant.save(1)
    url = reverse("study-live", args=[study.slug])

    with CaptureQueriesContext(connection) as queries:
        page = admin_client.get(url).text
    initial_query_count = len(queries)
    assert "2 of 10" in page
    assert "1 (50%)" in page
    pay_list = admin_client.get(reverse("study-pay-list", args=[study.slug])).getvalue()
    assert [
        (row["recruiter_id"], row["state"], row["completion_code"], row["trials_saved"])
        for row in csv.DictReader(io.StringIO(pay_list.decode("utf-8-sig")))
    ] == [("'@paid", "finished", code, "10"), ("midway", "working", "", "2")]

    for _ in range(10):
        ApiParticipant(study).join()
    with CaptureQueriesContext(connection) as queries:
        admin_client.get(url)
    assert len(queries) == initial_query_count

    admin_client.post(reverse("study-reopen-list", args=[study.slug, active_participant.row.pk]))
    assert (active_participant.row.state, active_participant.row.trial_list.holder) == (
        "left",
        None,
    )


def test_the_pay_list_holds_a_thousand_participants():
    study = open_study(targets=2)
    set_participant_quota(study, 1000)
    lists = study.trial_lists.all()
    Participant.objects.bulk_create(
        Participant(study=study, trial_list=trial_list) for trial_list in lists
    )
    assert len("".join(stream_pay_list(study)).splitlines()) == 1001


def test_one_action_exports_a_participant_and_one_erases(admin_client):
    api_participant = ApiParticipant(open_study(), id="alice").join()
    api_participant.save(1, "Bär")
    url = reverse("admin:psychophysics_participant_changelist")
    selection = {"_selected_action": api_participant.row.pk}
    assert str(api_participant.row) in admin_client.get(url, {"q": "alice"}).text

    (exported_data,) = admin_client.post(url, selection | {"action": "export"}).json()
    assert (exported_data["recruiter_id"], exported_data["answers"][0]["text"]) == ("alice", "Bär")
    omitted_fields = {"id", "trial_list", "is_simulated", "practice_trials"}
    assert {field.name for field in Participant._meta.fields} - set(exported_data) == omitted_fields

    admin_client.post(url, selection | {"action": "delete_selected", "post": "yes"})
    assert not Participant.objects.exists()
    assert not Answer.objects.exists()
    assert list(
        api_participant.study.withdrawals.values_list("person_digest", "browser_digest")
    ) == [("", "")]


def test_another_researcher_cannot_access_recruiting_pages(client, django_user_model):
    api_participant = ApiParticipant(open_study(), id="alice").join()
    client.force_login(django_user_model.objects.create_user("other", is_staff=True))
    urls = [reverse(f"study-{tab}", args=["a1"]) for tab in ("recruiting", "live", "pay-list")]
    urls += [
        reverse(f"study-{name}", args=["a1", api_participant.row.pk])
        for name in ("participant", "participant-data", "reopen-list")
    ]
    urls.append(reverse("study-consent", args=["a1", api_participant.row.consent.version]))

    assert {client.post(url).status_code for url in urls} == {404}
    assert "alice" not in client.get(reverse("admin:psychophysics_participant_changelist")).text
    client.post(
        reverse("admin:psychophysics_participant_delete", args=[api_participant.row.pk]), {"p": 1}
    )
    assert Participant.objects.exists()
