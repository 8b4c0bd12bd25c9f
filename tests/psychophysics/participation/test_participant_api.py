import json
import re

import pytest
from django.apps import apps
from django.core import serializers
from django.test import Client
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from psychophysics.files import read_stored_file, store_file
from psychophysics.models import Answer, Participant, Recruiting
from psychophysics.participation.assignment import set_participant_quota
from psychophysics.participation.lifecycle import build_participant_link, build_preview_link
from psychophysics.participation.requests import MAX_BODY_BYTES, EntryThrottle
from psychophysics.participation.texts import get_current_consent, render_markdown
from tests.psychophysics.participation.api_participants import (
    MASKED_DESIGN,
    ApiParticipant,
    list_categories,
    list_stimuli,
    open_study,
)
from tests.support.factories import CATEGORIES

pytestmark = pytest.mark.django_db


@pytest.fixture
def api_participant():
    study = open_study(MASKED_DESIGN, targets=4)
    set_participant_quota(study, 2)
    return ApiParticipant(study).join()


def dump_database():
    tables = (model for model in apps.get_models() if model._meta.managed)
    rows = [row for model in tables for row in model._default_manager.all()]
    return serializers.serialize("json", rows)


def test_the_first_result_of_a_trial_is_kept(api_participant):
    assert api_participant.save(2, "dog", submit_ms=900).status_code == 200
    assert api_participant.save(2, "cat").status_code == 200
    answer = Answer.objects.get()
    assert (answer.text, answer.submit_ms, answer.display) == ("dog", 900, None)
    assert answer.stimulus == list_stimuli(api_participant.row.trial_list)[2]


def test_a_save_is_two_queries(api_participant, django_assert_num_queries):
    with django_assert_num_queries(2):
        api_participant.save(3)


def test_nothing_sent_names_a_category_or_a_condition(api_participant, client):
    study, trials = api_participant.study, api_participant.session["trials"]
    save_bodies = [api_participant.save(position).text for position in range(1, len(trials))]
    page = client.get(build_participant_link(study)).text
    responses = " ".join([page, api_participant.post_arrival().text, *save_bodies])

    for word in (*CATEGORIES, "minimal", "masked", "mask", "catch", "photo-0"):
        assert not re.search(rf"\b{word}", responses), word
    assert {key for trial in trials for key in trial} == {"box", "frames"}
    urls = {frame["url"] for trial in trials for frame in trial["frames"]} - {None}
    assert all(re.fullmatch(r"/frames/[0-9a-f]{64}\.jpg", url) for url in urls)


def test_only_practice_gets_feedback(api_participant):
    names = list_categories(api_participant.row.trial_list)
    other_participant = ApiParticipant(api_participant.study).join()
    assert api_participant.save(0, names[0].upper()).json()["feedback"] == {
        "correct": True,
        "category": names[0],
    }
    assert other_participant.save(0, "zzz").json()["feedback"]["correct"] is False
    assert api_participant.save(1, names[1]).json()["feedback"] is None


def test_the_code_comes_only_after_the_last_trial(client):
    study = open_study(recruiting={"recruiter": "prolific", "done_code": "C1DONE"})
    api_participant = ApiParticipant(study, PROLIFIC_PID="5f0a").join()
    last_position = len(api_participant.session["trials"]) - 1
    responses = [
        client.get(f"/study/{study.slug}/?PROLIFIC_PID=5f0a"),
        api_participant.post_arrival(),
    ]
    responses += [
        api_participant.save(position)
        for position in (*range(last_position), 0, last_position + 1, 10**30)
    ]
    responses.append(early_response := api_participant.post_completion())

    assert early_response.status_code == 409
    assert not any("C1DONE" in response.text for response in responses)
    api_participant.save(last_position)
    assert api_participant.post_completion().json()["code"] == "C1DONE"


def test_the_exit_url_of_another_recruiter_is_withheld(api_participant):
    url = "https://lab.example/webstudy_credit.aspx?credit_token=secret&survey_code=XXXX"
    Recruiting.objects.create(study=api_participant.study, recruiter="sona", exit_url=url)
    assert api_participant.finish()["exit_url"] == ""


def test_a_token_reaches_only_its_own_participant(api_participant):
    api_participant.finish()
    before = list(api_participant.row.answers.values())
    other_participant, unknown_participant = (
        ApiParticipant(api_participant.study).join(),
        ApiParticipant(api_participant.study),
    )

    assert other_participant.post_arrival().json()["session"]["saved"] == []
    assert other_participant.save(0, participant=api_participant.row.pk).status_code == 400
    assert other_participant.post_completion().status_code == 409
    assert other_participant.send("delete", "me").status_code == 204
    for token in (
        unknown_participant.token,
        api_participant.row.token_digest,
        "",
        "preview:forged",
    ):
        unknown_participant.token = token
        for response in (
            unknown_participant.save(0),
            unknown_participant.post_completion(),
            unknown_participant.send("delete", "me"),
        ):
            assert response.status_code == 401
    assert list(api_participant.row.answers.values()) == before


def test_a_preview_link_opens_only_its_own_study(api_participant, client):
    token = build_preview_link(api_participant.study).split("=")[1]
    other_study = open_study(slug="other")
    assert "ended-preview-expired" in client.get(f"/study/{other_study.slug}/?preview={token}").text


def test_withdrawing_deletes_the_data_and_blocks_a_second_start():
    study = open_study(procedure={"questions": [{"name": "job", "text": "Your job?"}]})
    api_participant = ApiParticipant(study, id="alice-4711").join()
    api_participant.send("patch", "me", {"replies": {"job": "lighthouse keeper", "unasked": "x"}})
    api_participant.save(1, "my secret")
    assert api_participant.row.replies == {"job": "lighthouse keeper"}

    assert api_participant.send("delete", "me").status_code == 204

    database_dump = dump_database()
    assert not any(value in database_dump for value in ("alice-4711", "lighthouse", "my secret"))
    assert study.withdrawals.count() == 1
    assert not study.trial_lists.exclude(holder=None).exists()
    assert ApiParticipant(study, id="alice-4711").get_rejection_code() == "withdrawn"


def test_neither_ip_address_nor_token_is_stored(api_participant):
    api_participant.finish()
    database_dump = dump_database()
    assert not any(value in database_dump for value in ("127.0.0.1", api_participant.token))
    assert api_participant.arrival["browser"] not in database_dump


def test_the_consent_version_is_the_one_that_was_read(api_participant):
    study, first = api_participant.study, api_participant.row.consent
    Recruiting.objects.create(study=study, consent="# New terms")
    stale_response = ApiParticipant(study).send(
        "post", f"studies/{study.slug}/participants", {"consent": first.version}
    )
    assert stale_response.json()["code"] == "consent-changed"
    assert ApiParticipant(study).join().row.consent.text == "# New terms"
    assert (
        api_participant.row.consent.version == first.version != get_current_consent(study).version
    )


def test_markdown_cannot_run_or_load_anything():
    html = render_markdown(
        "**Yes** <script>x</script> <img src=x onerror=y> ![p](https://a.example/p.png) "
        "[j](javascript:alert(1)) [ok](https://a.example)"
    )
    assert set(re.findall(r"<(\w+)", html)) == {"p", "strong", "a"}
    assert 'href="javascript' not in html


def test_a_classroom_passes_the_rate_limit_and_a_flood_does_not(api_participant, monkeypatch):
    assert EntryThrottle().num_requests >= 2 * 2 * 1000
    monkeypatch.setattr(EntryThrottle, "rate", "5/day")
    EntryThrottle.cache.clear()
    statuses = [ApiParticipant(api_participant.study).post_arrival().status_code for _ in range(6)]
    assert statuses == [200] * 5 + [429]
    assert api_participant.save(1).status_code == 200
    EntryThrottle.cache.clear()


def test_a_large_body_is_rejected(api_participant):
    response = api_participant.save(1, "x" * MAX_BODY_BYTES)
    assert (response.status_code, response.json()["code"]) == (413, "too-large")


KEYS = st.sampled_from(
    "text flag submit_ms timing display replies calibration browser parameters consent id".split()  # noqa: SIM905
)
JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(st.characters()) | st.just("\0\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(KEYS, JSON, max_size=2).map(json.dumps) | st.binary() | st.just("[" * 9999))
def test_no_body_gives_a_server_error(api_participant, body):
    client = Client(headers={"Authorization": f"Bearer {api_participant.token}"})
    for method, path in (
        ("PUT", "answers/1"),
        ("PATCH", "me"),
        ("POST", "studies/own/arrivals"),
        ("POST", "studies/own/participants"),
    ):
        assert client.generic(method, f"/api/play/{path}", body).status_code in (200, 204, 400)
    assert Participant.objects.count() == 1


def test_frames_are_cached_for_ever_and_can_be_resumed(api_participant, client):
    url = api_participant.session["trials"][0]["frames"][2]["url"]
    full_response, partial_response = (
        client.get(url),
        client.get(url, headers={"Range": "bytes=100-"}),
    )

    assert full_response.content == read_stored_file(url[1:])
    assert "immutable" in full_response["Cache-Control"]
    assert (partial_response.status_code, partial_response.content) == (
        206,
        full_response.content[100:],
    )
    photo = store_file(b"private", "photos", ".jpg")
    for path in (photo.replace("photos", "frames"), f"frames/../{photo}", photo):
        assert client.get(f"/{path}").status_code == 404


def test_the_schema_describes_every_call():
    schema = SchemaGenerator(urlconf="psychophysics.participation.urls").get_schema(public=True)
    calls = [call for path in schema["paths"].values() for call in path.values()]
    assert len(calls) == 6
    assert all(call["security"] == [{"participantToken": []}] for call in calls)
    assert "text" in schema["components"]["schemas"]["TrialResult"]["required"]
