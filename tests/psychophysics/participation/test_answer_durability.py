import csv
import json
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from psychophysics.csv_io import unescape_cell
from psychophysics.models import Participant
from psychophysics.participation.lifecycle import build_preview_link
from psychophysics.participation.requests import MAX_BODY_BYTES
from tests.conftest import CHROMIUM_FLAGS
from tests.psychophysics.participation.api_participants import (
    open_minimal_study,
    read_answer_fields,
)
from tests.psychophysics.participation.virtual_screen_control import (
    count_presented_images,
    pause_screen_at,
    run_until,
    wait_until_paused,
)
from tests.support.browsers import find_installed_chromium
from tests.support.participants import BrowserParticipant

SAVE_URL_PATTERN = "**/api/play/answers/*"


def make_answer(position):
    return f"word{position}"


def make_answers(count):
    return [make_answer(position) for position in range(count)]


def answer_up_to(participant, position):
    """Answer trials until the question of the trial at `position` is open."""
    while participant.skip_screens() == "answer" and participant.position < position:
        participant.answer(make_answer(participant.position))


def test_offline_for_four_trials_and_one_acknowledgement_lost(participant, link):
    page, frame_urls = participant.page, set()

    def drop_response(route):
        assert route.fetch().ok
        route.abort()

    page.route("**/answers/1", drop_response, times=1)
    page.on(
        "requestfinished", lambda request: "/frames/" in request.url and frame_urls.add(request.url)
    )
    answer_up_to(participant.open(link(open_minimal_study(10))), 4)
    run_until(page, lambda: len(frame_urls) == 10 and len(read_answer_fields("text")) == 4)

    page.context.set_offline(True)
    answer_up_to(participant, 8)
    expect(page.locator("#offline")).to_be_visible(timeout=30_000)
    assert read_answer_fields("text") == make_answers(4)
    page.context.set_offline(False)

    assert participant.finish(make_answer)
    assert read_answer_fields("text") == make_answers(10)
    expect(page.locator("#offline")).to_be_hidden()


def test_unsent_answers_survive_closing_the_tab(participant, link):
    url = link(open_minimal_study(4))
    participant.page.route(
        SAVE_URL_PATTERN, lambda route: route.fulfill(status=503, body="Back soon")
    )
    answer_up_to(participant.open(url), 3)
    participant.answer(make_answer(3))
    participant.wait_for("#saving")
    participant.page.close()

    new_tab = BrowserParticipant(participant.page.context.new_page(), hz=60).open(url)

    assert new_tab.finish()
    assert (read_answer_fields("text"), count_presented_images(new_tab.page)) == (
        make_answers(4),
        0,
    )


def test_no_code_while_the_last_save_takes_ten_seconds(page, link):
    page.clock.install()
    participant, pending_routes = BrowserParticipant(page, hz=60), []
    page.route("**/answers/1", lambda route: pending_routes.append(route))
    answer_up_to(participant.open(link(open_minimal_study(2))), 1)
    participant.answer(make_answer(1))
    participant.wait_for("#saving")
    run_until(page, lambda: pending_routes)
    page.clock.fast_forward(10_000)
    expect(page.locator("#offline")).to_be_visible()

    assert page.is_visible("#saving")
    assert page.text_content("#done .code") == Participant.objects.get().completion_code == ""
    page.unroute("**/answers/1")

    assert participant.finish() == Participant.objects.get().completion_code != ""
    assert read_answer_fields("text") == make_answers(2)


def reload_during(participant, position):
    answer_up_to(participant, position - 1)
    pause_screen_at(participant.page, "picture")
    participant.answer(make_answer(position - 1))
    wait_until_paused(participant.page)
    participant.page.on("dialog", lambda dialog: dialog.accept())
    participant.page.reload()


def test_a_reload_during_trial_7_resumes_at_trial_8(participant, link):
    reload_during(participant.open(link(open_minimal_study(9))), 6)

    assert participant.skip_screens("resume") == "resume"
    code = participant.finish(make_answer)

    assert read_answer_fields("text") == [*make_answers(6), "", make_answer(7), make_answer(8)]
    assert read_answer_fields("flag") == [""] * 6 + ["interrupted", "", ""]
    assert count_presented_images(participant.page) == 2
    participant.page.reload()
    assert participant.finish() == code


def test_a_second_tab_takes_over_and_no_trial_is_shown_twice(participant, link):
    url = link(open_minimal_study(5))
    answer_up_to(participant.open(url), 2)

    second_tab = BrowserParticipant(participant.page.context.new_page(), hz=60).open(url)
    participant.wait_for("#ended-elsewhere")
    second_tab.finish(make_answer)

    assert (count_presented_images(participant.page), count_presented_images(second_tab.page)) == (
        3,
        2,
    )
    assert read_answer_fields("text") == [*make_answers(2), "", make_answer(3), make_answer(4)]


def test_a_rejected_record_is_shown_and_blocks_nothing(participant, link):
    remaining_blocks = iter([True, True])

    def inject_fault(route):
        record = route.request.post_data_json or {}
        text, is_full_record = record.get("text"), "timing" in record
        if text == "<firewall>" or (text in ("hiccup", None) and next(remaining_blocks, False)):
            return route.fulfill(status=403, body="<h1>Forbidden</h1>")
        if is_full_record and text == "oversized":
            record["text"] = "x" * MAX_BODY_BYTES
        if is_full_record and text == "malformed":
            record["submit_ms"] = "soon"
        return route.continue_(post_data=json.dumps(record))

    for url in (SAVE_URL_PATTERN, "**/api/play/me"):
        participant.page.route(url, inject_fault)
    texts = ["hiccup", "<firewall>", "oversized", "fine", "malformed"]

    assert participant.open(link(open_minimal_study(5))).finish(texts.__getitem__)

    assert participant.page.is_visible("#refused")
    assert read_answer_fields("text") == ["hiccup", "", *texts[2:]]
    assert read_answer_fields("flag") == ["", "refused", "refused", "", "refused"]


def test_a_study_runs_and_resumes_with_cookies_blocked(browser, link, tmp_path):
    (tmp_path / "Default").mkdir()
    preferences = {"profile": {"default_content_setting_values": {"cookies": 2}}}
    (tmp_path / "Default/Preferences").write_text(json.dumps(preferences))
    with browser.browser_type.launch_persistent_context(
        tmp_path, executable_path=find_installed_chromium(), channel="chromium", args=CHROMIUM_FLAGS
    ) as context:
        participant = BrowserParticipant(context.new_page(), hz=60).open(
            link(open_minimal_study(4))
        )
        with pytest.raises(Exception, match="Access is denied"):
            participant.page.evaluate("localStorage")
        reload_during(participant, 2)
        assert participant.finish(make_answer)

    assert read_answer_fields("text") == [*make_answers(2), "", make_answer(3)]


def test_special_characters_in_answers_are_stored_shown_and_exported_as_text(
    admin_page, link, tmp_path
):
    texts = ["Bär", "狗", "🐶", 'a,"b"', "NA", "null", "=1+1", "<b>x</b>", "nul"]
    page, study = admin_page, open_minimal_study(len(texts))
    base_url, participant = (
        page.url.removesuffix("/admin/"),
        BrowserParticipant(page, hz=60).open(link(study)),
    )
    for text in [*texts[:-1], "n\0ul"]:
        participant.skip_screens()
        page.evaluate("(text) => (document.activeElement.value = text)", text)
        page.keyboard.press("Enter")
    participant.wait_for("#done")

    assert read_answer_fields("text") == texts
    page.goto(
        base_url + reverse("study-participant", args=[study.slug, Participant.objects.get().pk])
    )
    assert page.locator(".t-table td:nth-child(3)").all_inner_texts() == texts
    call_command("export", study.slug, "--out", tmp_path / "export", stdout=StringIO())
    with (tmp_path / "export/trials.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row["answer"] for row in csv.DictReader(file)]
    assert "=1+1" not in cells
    assert sorted(map(unescape_cell, cells)) == sorted(texts)


def test_a_preview_and_a_visit_without_consent_store_nothing(participant, link, live_server):
    study = open_minimal_study(2)
    assert participant.open(live_server.url + build_preview_link(study)).finish() == "PREVIEW"
    assert participant.page.evaluate("localStorage.length") == 0

    participant.open(link(study)).skip_screens("consent")
    participant.press("consent", "[value=no]")

    assert participant.wait_for("#declined")
    assert not Participant.objects.exists()
    assert not study.trial_lists.exclude(holder=None).exists()
