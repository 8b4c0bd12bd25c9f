import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from psychophysics.models import Answer, Participant, RepeatAnswer
from psychophysics.participation.browsers import MAX_UNSENT_TRIALS
from psychophysics.participation.personal_data import export_personal_data
from psychophysics.trial_table.builder import TrialTableBuilder
from tests.psychophysics.participation.api_participants import (
    ApiParticipant,
    list_categories,
    open_minimal_study,
    read_answer_fields,
)
from tests.psychophysics.participation.virtual_screen_control import (
    count_presented_images,
    run_until,
)
from tests.support.participants import BrowserParticipant

pytestmark = pytest.mark.django_db
PROLIFIC = {"recruiter": "prolific", "done_code": "C1DONE"}
LINK_PARAMETERS = {"PROLIFIC_PID": "5f0a", "SESSION_ID": "66b1"}
QUERY = "?PROLIFIC_PID=5f0a&SESSION_ID=66b1"
SAVE_URL_PATTERN = "**/api/play/answers/*"


def create_study(trial_count):
    return open_minimal_study(trial_count, recruiting=PROLIFIC, lists={"per_category": 4})


@pytest.fixture
def second_browser(browser):
    with browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        yield BrowserParticipant(context.new_page(), hz=60)


def answer_trials(participant, text, count):
    for _ in range(count):
        participant.answer(text)


def list_analysed_answers(study):
    rows = TrialTableBuilder(study).responses
    return list(rows.loc[rows["fault"] == "", "answer"])


@pytest.mark.slow
@pytest.mark.parametrize("is_reloaded", [False, True])
def test_sixteen_unsent_answers_replace_second_viewings(
    participant, second_browser, link, is_reloaded
):
    study, page = create_study(22), participant.page
    page.on("dialog", lambda dialog: dialog.accept())
    answer_trials(participant.open(link(study, QUERY)), "first", 2)
    run_until(page, lambda: len(read_answer_fields("text")) == 2)
    page.route(SAVE_URL_PATTERN, lambda route: route.abort())
    answer_trials(participant, "unsent", 16)
    participant.skip_screens()
    if is_reloaded:
        page.goto("about:blank")

    second_browser.open(link(study, QUERY)).finish(lambda position: "second")

    assert read_answer_fields("flag") == ["", "", "interrupted", *["repeat"] * 16, "", "", ""]
    assert list_analysed_answers(study) == ["first"] * 2 + ["second"] * 3

    page.unroute(SAVE_URL_PATTERN)
    if is_reloaded:
        participant.open(link(study, QUERY))
    assert participant.wait_for("#done", "[id^=ended-]") == (
        "done" if is_reloaded else "ended-elsewhere"
    )

    assert read_answer_fields("text") == ["first"] * 2 + ["unsent"] * 16 + [""] + ["second"] * 3
    assert list_analysed_answers(study) == ["first"] * 2 + ["unsent"] * 16 + ["second"] * 3
    repeats = RepeatAnswer.objects.order_by("position").values_list("position", "text")
    assert list(repeats) == [(position, "second") for position in range(3, 19)]


def test_no_trial_starts_beyond_the_bound_on_unsent_answers(participant, link):
    page = participant.page
    page.route(SAVE_URL_PATTERN, lambda route: route.abort())
    participant.open(link(create_study(MAX_UNSENT_TRIALS + 1), QUERY))
    answer_trials(participant, "unsent", MAX_UNSENT_TRIALS)

    assert participant.wait_for("#syncing", "#answer.open") == "syncing"
    assert count_presented_images(page) == MAX_UNSENT_TRIALS
    page.unroute(SAVE_URL_PATTERN)
    assert participant.finish()


def test_an_unsupported_device_does_not_take_over_the_session(participant, second_browser, link):
    url = link(create_study(3), QUERY)
    participant.open(url).answer("first")
    second_browser.page.set_viewport_size({"width": 400, "height": 700})

    assert second_browser.open(url).skip_screens() == "unfit"

    assert participant.finish()
    assert read_answer_fields("text", "flag") == [("first", ""), ("thing", ""), ("thing", "")]


def test_the_link_resumes_a_study_but_cannot_erase_it(participant, second_browser, link):
    url = link(create_study(2), QUERY)
    participant.open(url).finish()
    assert second_browser.open(url).finish() == "C1DONE"

    second_browser.page.click("#withdraw")
    second_browser.page.click("#delete")

    expect(second_browser.page.locator("[data-case=other-browser]")).to_be_visible()
    assert len(read_answer_fields("text")) == 2
    participant.page.click("#withdraw")
    participant.page.click("#delete")
    participant.wait_for("#ended-withdrawn")
    assert not Participant.objects.exists()


def test_unsent_records_of_an_earlier_release_are_accepted(participant, link):
    study = create_study(3)
    token = ApiParticipant(study, **LINK_PARAMETERS).join().token
    state = {"token": token, "outbox": [{"position": 0, "record": {"text": "old"}}], "shown": 1}
    participant.open(link(study))
    participant.page.evaluate(
        "([key, state]) => localStorage.setItem(key, JSON.stringify(state))",
        [f"tachisto:1:{study.slug}:5f0a", state],
    )

    assert participant.open(link(study, QUERY)).finish()

    assert read_answer_fields("text", "flag") == [("old", ""), ("", "interrupted"), ("thing", "")]


def test_the_link_can_neither_read_nor_alter_a_finished_study():
    study = create_study(3)
    owner, link_holder = (
        ApiParticipant(study, **LINK_PARAMETERS).join(),
        ApiParticipant(study, **LINK_PARAMETERS),
    )
    calibration = {"pixels_per_mm": 4.0, "pixel_ratio": 1.0, "distance_mm": 512.0}
    owner.send("patch", "me", {"calibration": calibration})
    owner.finish("private")

    resume_body = link_holder.post_arrival().text
    link_holder.save(0, "forged", shown_at_ms=1)
    link_holder.send("patch", "me", {"calibration": calibration | {"distance_mm": 1}})
    link_holder.send("patch", "me", {"cancelled_withdrawal": 9})

    assert "private" not in resume_body
    assert "distance_mm" not in resume_body
    assert link_holder.send("delete", "me").status_code == 403
    assert (read_answer_fields("text"), link_holder.row.calibration) == (
        ["private"] * 3,
        calibration,
    )
    assert export_personal_data(link_holder.row)["repeat_answers"][0]["text"] == "forged"
    assert owner.send("delete", "me?number=1").status_code == 204


def test_flags_are_cleared_when_the_first_browser_has_reported_everything():
    study = create_study(4)
    first_browser, other_browser = (
        ApiParticipant(study, **LINK_PARAMETERS).join(),
        ApiParticipant(study, **LINK_PARAMETERS),
    )
    other_browser.post_arrival()
    other_browser.save(1, flag="timing")
    other_browser.finish()
    assert (read_answer_fields("flag"), other_browser.row.reopened_for) == (
        ["repeat"] * 4,
        "no usable trial",
    )

    first_browser.save(0, list_categories(other_browser.row.trial_list)[0])
    first_browser.send("patch", "me", {"all_reported": True})

    assert (read_answer_fields("flag"), other_browser.row.reopened_for) == (
        ["", "timing", "", ""],
        "",
    )


@pytest.fixture
def study():
    return create_study(3)


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), unique=True, min_size=1),
    st.randoms(use_true_random=False),
)
def test_the_first_viewing_wins_and_every_answer_is_kept_in_any_order(study, viewings, random):
    Participant.objects.all().delete()
    browsers = [ApiParticipant(study, **LINK_PARAMETERS).join() for _ in range(3)]
    uploads = [
        (*viewing, time.time() * 1000 + index / 100) for index, viewing in enumerate(viewings)
    ]
    uploads *= 2
    random.shuffle(uploads)

    for browser_index, position, shown_at_ms in uploads:
        assert (
            browsers[browser_index]
            .save(position, str(browser_index), shown_at_ms=shown_at_ms)
            .status_code
            == 200
        )

    expected = {position: str(browser_index) for browser_index, position in reversed(viewings)}
    assert dict(read_answer_fields("position", "text")) == expected
    stored_answers = [*Answer.objects.all(), *RepeatAnswer.objects.all()]
    assert sorted((int(answer.text), answer.position) for answer in stored_answers) == sorted(
        viewings
    )
