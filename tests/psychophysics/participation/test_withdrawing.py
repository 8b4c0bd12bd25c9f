import pytest
from playwright.sync_api import expect

from psychophysics.models import Participant
from psychophysics.participation.personal_data import erase_participant
from psychophysics.trial_table.builder import TrialTableBuilder
from tests.psychophysics.participation.api_participants import (
    ApiParticipant,
    open_minimal_study,
    read_answer_fields,
)
from tests.psychophysics.participation.virtual_screen_control import run_until

API_URL_PATTERN = "**/api/play/**"
WITHDRAWAL_URL_PATTERN = "**/api/play/me?*"


@pytest.fixture
def page_at_second_trial(participant, link):
    participant.open(link(open_minimal_study(3))).answer("first")
    participant.skip_screens()
    run_until(participant.page, lambda: read_answer_fields("text") == ["first"])
    participant.page.on("dialog", lambda dialog: dialog.accept())
    return participant.page


def request_withdrawal(page):
    page.click("#withdraw")
    page.click("#delete")


def get_status(page):
    return page.locator("#withdraw-status")


def test_staying_cancels_a_withdrawal_requested_during_an_outage(participant, page_at_second_trial):
    page = page_at_second_trial
    page.context.set_offline(True)
    request_withdrawal(page)
    expect(get_status(page)).to_contain_text("not confirmed yet", use_inner_text=True)

    page.click("#stay")
    page.context.set_offline(False)

    assert participant.finish()
    assert read_answer_fields("text") == ["first", "thing", "thing"]


def test_a_delayed_withdrawal_request_is_void_after_staying(participant, page_at_second_trial):
    page, routes = page_at_second_trial, []
    page.route(WITHDRAWAL_URL_PATTERN, lambda route: routes.append(route))
    request_withdrawal(page)
    run_until(page, lambda: routes)
    with page.expect_response("**/api/play/me"):
        page.click("#stay")

    assert page.request.fetch(routes[0].request).status == 409
    assert participant.finish()
    page.unroute(WITHDRAWAL_URL_PATTERN)
    request_withdrawal(page)
    participant.wait_for("#ended-withdrawn")
    assert not Participant.objects.exists()


def test_a_pending_withdrawal_survives_escape_and_a_reload(participant, page_at_second_trial):
    page = page_at_second_trial
    page.route(API_URL_PATTERN, lambda route: route.fulfill(status=503, body="Back soon"))
    request_withdrawal(page)
    page.keyboard.press("Escape")
    expect(get_status(page)).to_be_visible()
    page.reload()
    expect(get_status(page)).to_contain_text("not confirmed yet", use_inner_text=True)
    assert Participant.objects.exists()

    page.unroute(API_URL_PATTERN)

    participant.wait_for("#ended-withdrawn")
    assert not Participant.objects.exists()


def test_staying_after_the_server_has_deleted_shows_the_withdrawn_screen(
    participant, page_at_second_trial
):
    page = page_at_second_trial
    page.route(WITHDRAWAL_URL_PATTERN, lambda route: route.fetch())  # The reply never arrives.
    request_withdrawal(page)
    run_until(page, lambda: not Participant.objects.exists())

    page.click("#stay")

    assert participant.wait_for("[id^=ended-]") == "ended-withdrawn"


def test_a_failed_withdrawal_shows_an_error(participant, page_at_second_trial):
    page = page_at_second_trial
    page.route(
        WITHDRAWAL_URL_PATTERN, lambda route: route.fulfill(status=405, body="No DELETE here")
    )
    request_withdrawal(page)

    expect(get_status(page)).to_contain_text("withdrawal failed", use_inner_text=True)
    page.click("#stay")
    assert participant.finish()


@pytest.mark.django_db
def test_an_erasure_is_not_reported_as_a_withdrawal():
    study = open_minimal_study(2)
    ApiParticipant(study).join().send("delete", "me")
    for _ in range(2):
        erase_participant(ApiParticipant(study).join().row)

    counts = dict(TrialTableBuilder(study).exclusion_counts.participants)

    assert (counts["Left out: withdrew"], counts["Left out: erased by a researcher"]) == (1, 2)
