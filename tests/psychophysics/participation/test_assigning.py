from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from psychophysics.models import Answer, Consent, Participant, Target
from psychophysics.participation.assignment import set_participant_quota
from psychophysics.participation.lifecycle import (
    build_participant_link,
    build_preview_link,
    set_state,
)
from psychophysics.trial_table.answers import read_answers
from tests.psychophysics.participation.api_participants import (
    ApiParticipant,
    list_stimuli,
    open_study,
)
from tests.support.factories import make_dataset

pytestmark = pytest.mark.django_db
PROLIFIC = {"recruiter": "prolific", "done_code": "C1DONE"}
SONA = {
    "recruiter": "sona",
    "exit_url": "https://lab.example/webstudy_credit.aspx?experiment_id=1&survey_code=XXXX",
}


@pytest.fixture
def study():
    """Four distinct lists, each with a quota of two."""
    study = open_study(targets=8, lists={"trials": 4})
    assert (study.lists_per_rotation, set_participant_quota(study, 8)) == (4, 8)
    return study


def count_participants_per_list(participants):
    def get_main_stimulus_ids(participant):
        stimuli = list_stimuli(participant.trial_list)
        return frozenset(
            stimulus.pk for stimulus in stimuli if stimulus.target.role == Target.Role.MAIN
        )

    return sorted(Counter(map(get_main_stimulus_ids, participants)).values())


def simulate_timeout(*api_participants):
    expired_time = timezone.now() - timedelta(hours=1)
    for api_participant in api_participants:
        api_participant.row.answers.update(received=expired_time)
        Participant.objects.filter(pk=api_participant.row.pk).update(last_visit=expired_time)


def map_on_threads(function, items):
    def call_and_close(item):
        try:
            return function(item)
        finally:
            connection.close()

    with ThreadPoolExecutor(10) as pool:
        return list(pool.map(call_and_close, items))


def test_previews_use_no_quota_and_are_in_no_result(study):
    for _ in range(10):
        preview = ApiParticipant(study, token=build_preview_link(study).split("=")[1]).join()
        for position in range(len(preview.session["trials"])):
            assert preview.save(position).status_code == 200
        assert preview.post_completion().json()["code"] == "PREVIEW"
    assert not Consent.objects.exists()
    assert read_answers(study).empty
    assert not study.is_frozen

    for _ in range(8):
        ApiParticipant(study).join()

    assert count_participants_per_list(study.participants.all()) == [2, 2, 2, 2]
    assert ApiParticipant(study).get_rejection_code() == "full"


def test_a_crawler_claims_no_list(study, client):
    for fetch in (client.get, client.head):
        response = fetch(build_participant_link(study))
        assert (response.status_code, len(response.cookies)) == (200, 0)
    assert ApiParticipant(study).post_arrival().json()["session"] is None
    assert not Participant.objects.exists()
    assert not study.trial_lists.exclude(holder=None).exists()


def test_an_exclusion_reopens_the_list_and_keeps_the_code(study):
    failing_participant, passing_participant = (
        ApiParticipant(study).join(),
        ApiParticipant(study).join(),
    )
    code = failing_participant.finish("zzz")["code"]
    passing_participant.finish()

    assert failing_participant.row.reopened_for == "failed catch trials"
    assert passing_participant.row.trial_list.holder == passing_participant.row
    assert ApiParticipant(study).join().row.trial_list == failing_participant.row.trial_list
    assert failing_participant.post_completion().json()["code"] == code


def test_three_participants_time_out_and_one_returns(study):
    initial_participants = [ApiParticipant(study).join() for _ in range(8)]
    late_participant, *dropouts = timed_out_participants = initial_participants[1:7:2]
    for api_participant in timed_out_participants:
        api_participant.save(0)
    simulate_timeout(*timed_out_participants)
    replacements = [ApiParticipant(study).join() for _ in range(3)]
    assert ApiParticipant(study).get_rejection_code() == "full"

    assert late_participant.post_arrival().json()["session"]["saved"] == [0]
    for api_participant in {*initial_participants, *replacements} - set(dropouts):
        assert api_participant.finish()["code"]

    assert count_participants_per_list(Participant.objects.exclude(held_list=None)) == [2, 2, 2, 2]
    assert Counter(study.participants.values_list("state", flat=True)) == {"finished": 9, "left": 2}
    assert [api_participant.row.answers.count() for api_participant in dropouts] == [1, 1]


def test_a_returning_participant_reclaims_the_list_of_a_timed_out_replacement(study):
    late_participant = ApiParticipant(study).join()
    simulate_timeout(late_participant)
    replacement = ApiParticipant(study).join()
    late_participant.finish()
    simulate_timeout(replacement)

    assert ApiParticipant(study).join().row.trial_list.number == 1
    assert late_participant.row.trial_list.holder == late_participant.row


def test_a_save_reclaims_a_list_that_is_still_free(study):
    late_participant = ApiParticipant(study).join()
    simulate_timeout(late_participant)
    ApiParticipant(study).post_arrival()
    assert (late_participant.row.state, late_participant.row.trial_list.holder) == ("left", None)

    late_participant.save(0)

    assert (late_participant.row.state, late_participant.row.trial_list.holder) == (
        "working",
        late_participant.row,
    )


def test_closing_the_page_after_the_last_answer_still_counts_as_finishing(study):
    api_participant = ApiParticipant(study).join()
    for position, stimulus in enumerate(list_stimuli(api_participant.row.trial_list)):
        api_participant.save(position, stimulus.target.category)
    simulate_timeout(api_participant)
    ApiParticipant(study).post_arrival()
    assert api_participant.row.state == "finished"
    assert api_participant.row.completion_code


@pytest.mark.parametrize(
    ("recruiting", "parameters", "code"),
    [
        (PROLIFIC, {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}, "placeholder"),
        (PROLIFIC, {"PROLIFIC_PID": "5f0a", "SESSION_ID": "{{%SESSION_ID%}}"}, "placeholder"),
        (None, {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}, "placeholder"),
        (SONA, {"survey_code": "%SURVEY_CODE%"}, "placeholder"),
        (PROLIFIC, {}, "no-id"),
        (SONA, {"survey_code": "abc"}, "no-id"),
    ],
)
def test_a_link_with_a_placeholder_shows_an_error_to_the_researcher(
    client, recruiting, parameters, code
):
    study = open_study(recruiting=recruiting)
    page = client.get(f"/study/{study.slug}/", parameters).text

    assert f'id="ended-{code}"' in page
    assert "If this is your study" in page
    assert ApiParticipant(study, **parameters).get_rejection_code() == code
    assert not Participant.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_concurrent_joins_claim_each_list_once(study):
    api_participants = [ApiParticipant(study) for _ in range(20)]
    # Every request is sent twice, as after a lost response.
    statuses = map_on_threads(
        lambda api_participant: api_participant.post_join().status_code,
        [api_participant for api_participant in api_participants for _ in range(2)],
    )
    assert Counter(statuses) == {200: 16, 409: 24}
    assert sorted(study.participants.values_list("trial_list__number", flat=True)) == [*range(8)]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_fifty_participants_finish_at_once(study):
    set_participant_quota(study, 50)
    api_participants = [ApiParticipant(study).join() for _ in range(50)]

    codes = map_on_threads(
        lambda api_participant: api_participant.finish()["code"], api_participants
    )

    assert len(set(codes)) == 50
    counts = Counter(Answer.objects.values_list("participant", flat=True))
    assert list(counts.values()) == [len(api_participants[0].session["trials"])] * 50


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_started_participants_can_finish_in_any_study_state(study, state):
    api_participant = ApiParticipant(study).join()
    set_state(study, state)
    assert ApiParticipant(study).get_rejection_code() == state
    assert api_participant.post_arrival().json()["session"]
    assert api_participant.finish()["code"]


def test_repeat_participation_needs_a_distinct_id(study):
    ApiParticipant(study, browser="at home").join()
    assert ApiParticipant(study, browser="at home").get_rejection_code() == "repeat"
    assert ApiParticipant(study, browser="at home", id="new").get_rejection_code() is None

    ApiParticipant(study, browser="in the lab", id="p01").join()
    assert ApiParticipant(study, browser="in the lab", id="p02").get_rejection_code() is None
    assert ApiParticipant(study, id="p01").get_rejection_code() == "repeat"


def test_prolifics_secret_resumes_in_another_browser():
    study = open_study(recruiting=PROLIFIC)
    link = {"PROLIFIC_PID": "5f0a", "STUDY_ID": "66b", "SESSION_ID": "s3cret"}
    first_browser = ApiParticipant(study, **link).join()
    first_browser.save(0)

    assert ApiParticipant(study, **link | {"SESSION_ID": "guess"}).get_rejection_code() == "repeat"
    assert ApiParticipant(study, PROLIFIC_PID="5f0a").get_rejection_code() == "repeat"
    second_browser = ApiParticipant(study, **link)
    assert sorted(second_browser.post_arrival().json()["session"]["saved"]) == [0, 1]
    assert second_browser.row.answers.get(position=1).flag == "interrupted"
    assert first_browser.save(1).json()["visit"] > first_browser.session["visit"]
    assert second_browser.finish() == {
        "code": "C1DONE",
        "exit_url": "https://app.prolific.com/submissions/complete?cc=C1DONE",
    }


def test_a_guessed_sona_code_unlocks_nothing():
    study = open_study(recruiting=SONA)
    student, guesser = (ApiParticipant(study, survey_code="4711") for _ in range(2))
    completion = student.join().finish()

    assert completion["exit_url"] == SONA["exit_url"].replace("XXXX", "4711")
    assert guesser.post_arrival().json()["code"] == guesser.get_rejection_code() == "repeat"
    assert guesser.post_completion().status_code == 401


@pytest.mark.parametrize("order", [1, -1])
def test_mutually_exclusive_studies_share_no_participant(order):
    studies = [open_study(slug=slug, recruiting=PROLIFIC) for slug in ("one", "two")]
    studies[0].recruiting.excludes.add(studies[1])
    first, second = studies[::order]
    ApiParticipant(first, PROLIFIC_PID="5f0a").join()

    assert ApiParticipant(second, PROLIFIC_PID="5f0a").get_rejection_code() == "related"
    assert (
        ApiParticipant(open_study(recruiting=PROLIFIC), PROLIFIC_PID="5f0a").get_rejection_code()
        is None
    )


@pytest.mark.parametrize("order", [1, -1])
def test_labellers_and_timed_participants_never_share_photos(order):
    first, second = [open_study(), open_study("labelling")][::order]
    ApiParticipant(first, browser="mine").join()
    assert ApiParticipant(second, browser="mine").get_rejection_code() == "related"

    design = "labelling" if second.kind == "labelling" else "A1"
    unrelated_study = open_study(design, slug="other", dataset=make_dataset("other", seed=1))
    assert ApiParticipant(unrelated_study, browser="mine").get_rejection_code() is None


def test_a_rehearsal_takes_no_real_participants(study):
    study.rehearsal_of = open_study(slug="real")
    study.save()
    assert ApiParticipant(study).get_rejection_code() == "rehearsal"
