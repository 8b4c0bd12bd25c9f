from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from psychophysics.models import Participant
from tests.psychophysics.participation.api_participants import (
    MASKED_DESIGN,
    list_stimuli,
    open_minimal_study,
    read_answer_fields,
)
from tests.psychophysics.participation.virtual_screen_control import (
    count_presented_images,
    pause_screen_at,
    resume_screen,
    run_until,
    wait_until_paused,
)
from tests.support.participants import BrowserParticipant

MINIMAL = '[[conditions]]\nname = "minimal"\nframes = [{ show = "minimal", ms = %s }]'


@pytest.mark.parametrize(
    ("hz", "refreshes", "stored_ms", "mask"),
    [(60, 3, 50.0, 6), (75, 4, 53.3, 8), (120, 6, 50.0, 12), (144, 7, 48.6, 14)],
)
def test_50_ms_is_rounded_to_whole_frames_and_the_mask_follows_immediately(
    page, link, hz, refreshes, stored_ms, mask
):
    BrowserParticipant(page, hz).open(link(open_minimal_study(2, MASKED_DESIGN))).finish()

    screen_states = [
        (state["content"], state["refreshes"]) for state in page.evaluate("virtualScreen.seen")
    ]
    assert [content for content, _ in screen_states] == [
        *("grey", "marks", "picture 1", "picture 2"),
        *("grey", "marks", "picture 3", "picture 4", "grey"),
    ]
    assert [count for content, count in screen_states if "picture" in content] == [
        refreshes,
        mask,
    ] * 2
    image = {"requested_ms": 50, "planned_ms": stored_ms, "measured_ms": stored_ms}
    assert [(timing[2], flag) for timing, flag in read_answer_fields("timing", "flag")] == [
        (image, "")
    ] * 2


def test_a_30_hz_screen_is_rejected_with_its_own_code(page, link):
    codes = {"recruiter": "prolific", "done_code": "C1DONE", "unfit_code": "C1UNFIT"}
    participant = BrowserParticipant(page, hz=30).open(
        link(open_minimal_study(2, recruiting=codes), "?PROLIFIC_PID=5f0a")
    )

    assert participant.skip_screens() == "unfit"
    assert "only 30 pictures a second" in page.inner_text("#unfit")
    assert page.get_attribute("#unfit a", "href").endswith("/submissions/complete?cc=C1UNFIT")
    assert not Participant.objects.exists()


def test_a_stall_or_a_hidden_page_flags_that_trial_alone(participant, link):
    participant.open(link(open_minimal_study(5, MINIMAL % 200)))
    participant.page.evaluate("""() => virtualScreen.afterRefresh = ({ content, refreshes }) => {
        const at = `${content}, refresh ${refreshes}`;
        if (at === "picture 2, refresh 4") virtualScreen.stall(40);
        if (at === "picture 3, refresh 12") virtualScreen.stall(40);
        if (at === "picture 4, refresh 4") document.dispatchEvent(new Event("visibilitychange"));
    }""")
    participant.finish()

    assert read_answer_fields("flag") == ["", "timing", "timing", "hidden", ""]
    # Only a stall across the image's offset makes it longer.
    assert [timing[2]["measured_ms"] for timing in read_answer_fields("timing")] == [
        200,
        200,
        216.7,
        200,
        200,
    ]


def test_a_frame_that_fails_to_load_starts_no_trial(participant, link):
    page, study = participant.page, open_minimal_study(2, MASKED_DESIGN)
    mask = f"**/{list_stimuli(study.trial_lists.get(number=0))[0].frames[-1]['file']}"
    requests = []
    page.route(mask, lambda route: requests.append(route))
    participant.open(link(study)).skip_screens("loading")
    for fail in (
        lambda route: route.abort(),
        lambda route: route.fulfill(status=502),
        lambda route: route.fulfill(body="<h1>Log in to the hotel's network</h1>"),
    ):
        run_until(page, lambda: requests)
        fail(requests.pop())
    run_until(page, lambda: requests)
    assert page.evaluate("virtualScreen.seen") == []

    page.unroute(mask)
    participant.finish()

    assert [timing[2]["measured_ms"] for timing in read_answer_fields("timing")] == [50, 50]


def test_nothing_is_fetched_or_stored_during_a_stimulus_and_no_bitmap_is_kept(participant, link):
    participant.page.add_init_script("""
        window.calls = [];
        const watched = [[window, "fetch"], [Storage.prototype, "setItem"],
            [window, "createImageBitmap"], [ImageBitmap.prototype, "close"]];
        for (const [owner, name] of watched) {
            const real = owner[name];
            owner[name] = function (...parts) {
                calls.push([name, virtualScreen.seen.at(-1)?.content ?? "grey"]);
                return real.apply(this, parts);
            };
        }""")
    participant.open(link(open_minimal_study(4, MASKED_DESIGN))).finish()

    names, contents = zip(*participant.page.evaluate("calls"), strict=True)
    assert set(contents) == {"grey"}
    assert {"fetch", "setItem"} < set(names)
    open_bitmap_counts = np.cumsum(
        [(name == "createImageBitmap") - (name == "close") for name in names]
    )
    assert (open_bitmap_counts.max(), open_bitmap_counts[-1]) == (2, 0)


def find_bounding_box(page, is_selected):
    """Return left, top, right and bottom of the pixels where `is_selected` holds, in CSS pixels."""
    pixels = np.asarray(Image.open(BytesIO(page.screenshot())).convert("L"), int)
    rows, columns = np.nonzero(is_selected(pixels))
    edges = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    return edges / page.evaluate("devicePixelRatio")


@pytest.mark.parametrize("ratio", [1, 1.25, 2])
def test_the_box_stays_on_the_target_at_any_pixel_ratio_and_size(browser, link, ratio):
    study = open_minimal_study(2, MINIMAL % 200, procedure={"least_screen": [0, 0]})
    window = {"width": 640, "height": 512}
    with browser.new_context(viewport=window, device_scale_factor=ratio) as context:
        participant = BrowserParticipant(page := context.new_page(), hz=60).open(link(study))
        participant.skip_screens("instructions")
        page.evaluate("""() => virtualScreen.afterRefresh = ({ content, refreshes }) => {
            virtualScreen.paused = refreshes === 5 && content !== "grey";
        }""")
        participant.press("instructions")
        stimuli = list_stimuli(Participant.objects.get().trial_list)
        for scale, stimulus in zip((2, 1.5), stimuli, strict=True):
            x, y, width, height = stimulus.target.box
            expected_edges = scale * np.array([x - 3, y - 3, x + width + 3, y + height + 3])
            for is_selected in (
                lambda grey: grey < 64,
                lambda grey: grey > 192,
            ):  # Cue, then image.
                wait_until_paused(page)
                assert find_bounding_box(page, is_selected) == pytest.approx(
                    expected_edges, abs=1.5
                )
                page.evaluate("virtualScreen.resume()")
            participant.skip_screens()
            page.set_viewport_size({"width": 480, "height": 384})
            participant.answer("thing")
        participant.wait_for("#done")

    displays = [
        (display["scale"], display["pixel_ratio"]) for display in read_answer_fields("display")
    ]
    assert displays == [(2, ratio), (1.5, ratio)]


def test_calibration_makes_sizes_degrees_through_zoom_and_records_a_small_window(participant, link):
    page = participant.page
    assert (
        participant.open(
            link(open_minimal_study(3, procedure={"calibration": True}))
        ).skip_screens()
        == "card"
    )
    page.fill("#card-size", "428")  # 5 pixels a millimetre.
    participant.press("card")
    page.evaluate("""() => {
        const dot = document.getElementById("sweep-dot");
        new MutationObserver(() => {
            if (parseFloat(dot.style.translate) > -120 * 5 + 0.01) return;
            const space = new KeyboardEvent("keydown", { key: " ", bubbles: true });
            document.activeElement.dispatchEvent(space);
        }).observe(dot, { attributes: true });
    }""")
    participant.press("blind-spot")
    participant.skip_screens()
    metrics = {"width": 683, "height": 450, "deviceScaleFactor": 2, "mobile": False}
    devtools = page.context.new_cdp_session(page)
    for height in (450, 128):  # Zoomed to 200%, and then in a low window too.
        devtools.send("Emulation.setDeviceMetricsOverride", metrics | {"height": height})
        page.wait_for_function(f"() => innerHeight === {height}", polling=20)
        participant.answer("thing")
        participant.skip_screens()
    participant.finish()

    assert round(Participant.objects.get().calibration["distance_mm"], 1) == 499.8
    degree_px = 5 * 2 * 499.84 * np.tan(np.radians(0.5))
    displays = [
        (display["scale"], display["pixels_per_degree"])
        for display in read_answer_fields("display")
    ]
    expected = [(degree_px / 32, 32), (degree_px / 64, 32), (0.5, degree_px)]
    np.testing.assert_allclose(displays, expected, rtol=1e-3)


@pytest.mark.parametrize("kind", ["timed", "labelling"])
def test_the_question_never_covers_an_untimed_image(participant, link, kind):
    participant.open(
        link(open_minimal_study(2, MINIMAL % '"until-answer"', kind=kind))
    ).skip_screens()

    canvas_box, form_box = (
        participant.page.locator(name).bounding_box() for name in ("#canvas", "#answer")
    )
    assert participant.page.evaluate("virtualScreen.seen.at(-1).content") == "picture 1"
    assert canvas_box["y"] + canvas_box["height"] <= form_box["y"]
    assert participant.finish()
    assert read_answer_fields("flag") == ["", ""]


def test_the_photodiode_patch_is_white_for_the_image_and_grey_for_its_mask(participant, link):
    page = participant.page
    participant.open(
        link(open_minimal_study(2, MASKED_DESIGN, procedure={"photodiode": True}))
    ).skip_screens("instructions")
    levels = []
    for content in ("marks", "picture 1", "picture 2"):
        pause_screen_at(page, content)
        if levels:
            page.evaluate("virtualScreen.resume()")
        else:
            participant.press("instructions")
        wait_until_paused(page)
        corner = page.screenshot(clip={"x": 30, "y": 30, "width": 1, "height": 1})
        levels.append(Image.open(BytesIO(corner)).convert("L").getpixel((0, 0)))
    resume_screen(page)

    assert levels == [0, 255, 187]
    assert (participant.skip_screens(), count_presented_images(page)) == ("answer", 2)
