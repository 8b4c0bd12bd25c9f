from io import BytesIO

import pytest
from django.core.files.storage import default_storage
from PIL import Image
from playwright.sync_api import expect

from psychophysics.building.lists import set_dropped
from psychophysics.models import Participant, Stimulus, Study
from psychophysics.participation.lifecycle import set_state
from tests.psychophysics.participation.api_participants import (
    MASKED_DESIGN,
    ApiParticipant,
    open_minimal_study,
    open_study,
    read_answer_fields,
)
from tests.psychophysics.participation.virtual_screen_control import (
    pause_screen_at,
    run_until,
    wait_until_paused,
)
from tests.support.factories import make_study
from tests.support.participants import BrowserParticipant

PROLIFIC = {"recruiter": "prolific", "done_code": "C1DONE"}


def test_unmatched_typing_selects_nothing_and_backspace_corrects_it(participant, link):
    page = participant.page
    participant.open(link(open_minimal_study(8, procedure={"answers": "choice", "language": "de"})))

    participant.answer("Hase")  # "H" alone matches "Hund".

    expect(page.locator("#no-match")).to_be_visible()
    expect(page.locator("#choices :focus")).to_have_count(0)
    assert participant.position == 0
    for _ in "ase":
        page.keyboard.press("Backspace")
    page.evaluate("virtualScreen.stall(5000)")
    participant.answer("u")
    run_until(page, lambda: read_answer_fields("text"))
    assert read_answer_fields("text") == ["dog"]
    participant.skip_screens()
    expect(page.locator("#choice-hint")).to_be_visible()


def test_a_category_whose_targets_are_all_dropped_has_no_button(participant, link):
    study = make_study(procedure={"answers": "choice", "fullscreen": False})
    for target in study.targets.filter(category="dog"):
        set_dropped(target)
    set_state(study, "open")

    participant.open(link(study)).skip_screens()

    labels = participant.page.locator("#choices button").all_inner_texts()
    assert (len(labels), "dog" in labels) == (7, False)


def test_a_session_without_an_id_does_not_block_links_with_ids(participant, link):
    study = open_minimal_study(2)
    for query in ("", "?id=p01"):
        assert participant.open(link(study, query)).finish()
    assert sorted(Participant.objects.values_list("recruiter_id", flat=True)) == ["", "p01"]


def test_a_reload_after_practice_announces_the_scored_trials(participant, link):
    participant.open(link(open_minimal_study(2, lists={"practice": 1}))).answer("thing")
    participant.skip_screens("ready")

    participant.page.reload()

    assert participant.wait_for("#ready", "#instructions", "#resume") == "ready"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_forced_colours_leave_the_surround_grey(participant, link, scheme):
    page = participant.page
    page.emulate_media(forced_colors="active", color_scheme=scheme)
    participant.open(link(open_minimal_study(2, lists={"practice": 1}))).skip_screens(
        "instructions"
    )

    def get_surround():
        return Image.open(BytesIO(page.screenshot())).convert("RGB").getpixel((5, 400))

    pause_screen_at(page, "picture")
    participant.press("instructions")
    wait_until_paused(page)
    assert get_surround() == (128, 128, 128)
    page.evaluate("virtualScreen.afterRefresh = null; virtualScreen.resume()")
    participant.answer("thing")
    participant.wait_for("#feedback")
    assert get_surround() == (128, 128, 128)


def test_long_urls_wrap(participant, link):
    url = "https://example.org/" + "x" * 300
    consent = f"{url}\n\n- <{url}>\n\n```\n{url}\n```\n\n| a |\n|---|\n| {url} |"
    study = open_minimal_study(2, recruiting={"consent": consent, "contact": url})

    participant.open(link(study)).skip_screens("consent")

    assert participant.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert participant.page.locator("#consent").evaluate(
        "card => card.scrollWidth == card.clientWidth"
    )


@pytest.mark.parametrize("answers", ["typed", "choice"])
def test_a_click_beside_the_answer_keeps_the_focus(participant, link, answers):
    page = participant.page
    participant.open(link(open_minimal_study(8, procedure={"answers": answers}))).skip_screens()
    page.keyboard.type("d")

    page.mouse.click(20, 300)
    page.click("#progress")
    participant.answer("og")

    run_until(page, lambda: read_answer_fields("text"))
    assert read_answer_fields("text") == ["dog"]


def test_a_server_that_hangs_at_consent_gives_a_timeout_and_a_retry(page, link):
    page.clock.install()
    participant, routes = BrowserParticipant(page, hz=60), []
    page.route("**/participants", lambda route: routes.append(route), times=2)
    participant.open(link(open_minimal_study(2))).skip_screens("consent")
    participant.press("consent")
    run_until(page, lambda: routes)

    page.clock.fast_forward(10_000)

    expect(page.locator("#unreachable")).to_be_visible()
    run_until(page, lambda: len(routes) == 2)
    page.click("#retry")
    expect(page.locator("#instructions")).to_be_visible()
    assert page.request.fetch(routes[0].request).ok  # The first request arrives late.
    assert participant.finish()
    assert Participant.objects.count() == 1


def test_the_instructions_show_a_practice_trial_with_its_mask(participant, link):
    participant.open(
        link(open_minimal_study(2, MASKED_DESIGN, lists={"practice": 1}))
    ).skip_screens("instructions")

    images = participant.page.locator(".steps img").all()
    frames = Stimulus.objects.get(target__role="practice").frames
    assert [image.get_attribute("src") for image in images] == [
        f"/{frame['file']}" for frame in frames if frame["file"]
    ]
    for image in images:
        expect(image).to_have_js_property("naturalWidth", 320)
    expect(participant.page.locator(".steps li").nth(3)).to_contain_text("A pattern flashes")
    assert "mushroom" not in participant.page.content()


@pytest.mark.slow
def test_without_practice_the_instructions_show_no_scored_image(participant, link):
    participant.open(link(open_minimal_study(4, "C2"))).skip_screens("instructions")

    expect(participant.page.locator(".steps img")).to_have_count(0)
    expect(participant.page.locator(".steps li").nth(3)).to_contain_text(
        "Ignore it. (in some trials)"
    )


@pytest.mark.parametrize("code", ["full", "paused", "related", "withdrawn"])
def test_prolific_participants_are_told_to_return_the_submission(participant, link, code):
    study = open_minimal_study(2, recruiting=PROLIFIC)
    if code == "full":
        for number in range(study.trial_lists.count()):
            ApiParticipant(study, PROLIFIC_PID=f"other{number}").join()
    elif code == "paused":
        Study.objects.update(state="paused")
    elif code == "related":
        related = open_minimal_study(2, slug="related", recruiting=PROLIFIC)
        study.recruiting.excludes.add(related)
        ApiParticipant(related, PROLIFIC_PID="5f0a").join()
    else:
        ApiParticipant(study, PROLIFIC_PID="5f0a").join().send("delete", "me")

    assert participant.open(link(study, "?PROLIFIC_PID=5f0a")).skip_screens() == f"ended-{code}"

    assert "return your submission on Prolific" in participant.page.inner_text(f"#ended-{code}")


@pytest.mark.django_db
def test_a_study_with_a_missing_frame_rejects_participants():
    study = open_study()
    default_storage.delete(study.get_main_stimuli().first().frames[-1]["file"])

    assert (
        ApiParticipant(study).post_arrival().json()["code"]
        == ApiParticipant(study).get_rejection_code()
        == "unavailable"
    )
