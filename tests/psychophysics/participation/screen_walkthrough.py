"""Visit every participant screen, by keyboard only."""

from tests.psychophysics.participation.api_participants import open_minimal_study

QUESTIONS = [
    {"name": "age", "text": "How old are you?", "kind": "number", "required": True},
    {"name": "vision", "text": "Your eyesight", "choices": ["Normal", "Corrected", "Other"]},
]
RECRUITING = {
    "recruiter": "prolific",
    "done_code": "C1DONE",
    "no_consent_code": "C1DECLINED",
    "unfit_code": "C1UNFIT",
    "contact": "lab@example.org",
}
QUERY = "?PROLIFIC_PID=5f0a"
# The dot stops 100 mm from the cross, at the card slider's first position.
PAUSE_SWEEP_SCRIPT = """() => {
    const dot = document.getElementById("sweep-dot");
    new MutationObserver(() => {
        const mm = -parseFloat(dot.style.translate) / (360 / 85.6);
        if (mm > 100 && mm < 100.4) virtualScreen.paused = true;
    }).observe(dot, { attributes: true });
}"""


def make_study_with_all_screens(**procedure):
    procedure |= {"questions": QUESTIONS, "calibration": True, "fullscreen": True, "break_every": 2}
    return open_minimal_study(3, recruiting=RECRUITING, procedure=procedure, lists={"practice": 1})


def iter_screens(participant, url):
    """Yield each screen's id while it is showing."""
    page, viewport = participant.page, participant.page.viewport_size

    def visit_screen(screen, *keys):
        yield participant.wait_for("#answer.open" if screen == "answer" else f"#{screen}")
        for key in keys:
            page.keyboard.press(key)

    page.set_viewport_size({"width": 700, "height": 550})
    participant.open(url + QUERY)
    yield from visit_screen("unfit")
    page.set_viewport_size(viewport)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    yield from visit_screen("consent", "Tab", "Tab", "Enter")
    yield from visit_screen("declined", "Tab", "Enter")
    yield from visit_screen("consent", "Tab", "Enter")
    yield from visit_screen("questions", "Tab", "3", "1", "Tab", "ArrowDown", "Tab", "Enter")
    yield from visit_screen("fullscreen", "Tab", "Enter")
    page.evaluate(PAUSE_SWEEP_SCRIPT)
    yield from visit_screen("card", "Tab", "Enter")
    yield from visit_screen("blind-spot", "Tab", "Enter")
    for sweep_index in range(5):
        page.wait_for_function("() => virtualScreen.paused", polling=20)
        if sweep_index == 0:
            yield "sweep"
        page.keyboard.press("Space")
        page.evaluate("virtualScreen.resume()")
    yield from visit_screen("instructions", "Tab", "Enter")
    for intermediate_screens in ("feedback ready", "", "break", ""):
        first_key = "ArrowRight" if page.locator("#choices").count() else "x"
        yield from visit_screen("answer", first_key, "Enter")
        for screen in intermediate_screens.split():
            yield from visit_screen(screen, "Enter")
    yield from visit_screen("done", "Tab", "Tab", "Enter")
    yield from visit_screen("withdraw-dialog", "Tab", "Enter")
    yield from visit_screen("ended-withdrawn")
    participant.open(url)
    yield from visit_screen("ended-no-id")
