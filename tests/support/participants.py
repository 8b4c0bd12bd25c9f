"""A scripted participant who completes a study by keyboard, in a Playwright page."""

from pathlib import Path

VIRTUAL_SCREEN = Path(__file__).with_name("virtual_screen.js").read_text()
# Screens that need only their first button pressed.
SKIPPABLE_SCREENS = (
    "consent",
    "fullscreen",
    "instructions",
    "feedback",
    "ready",
    "break",
    "resume",
)
STOP_SELECTORS = ("#answer.open", "#done", "#unfit", "#questions", "#card", "[id^=ended-]")


class BrowserParticipant:
    """With `hz`, the page runs on a virtual screen of that rate, and trials take no real time."""

    def __init__(self, page, hz=None):
        self.page = page
        if hz:
            page.add_init_script(f"({VIRTUAL_SCREEN})({hz})")

    def open(self, url):
        self.page.goto(url)
        return self

    def wait_for(self, *selectors):
        """Return the id of the first element matching `selectors` to become visible."""
        combined_selector = ", ".join(f"{selector}:visible" for selector in selectors)
        return self.page.wait_for_selector(combined_selector, timeout=60_000).get_attribute("id")

    def press(self, screen, button="button"):
        self.page.locator(f"#{screen} {button}").first.press("Enter")

    def skip_screens(self, until=None):
        """Skip screens up to the next question, the end or `until`, and return that screen's id."""
        while True:
            screen = self.wait_for(
                *STOP_SELECTORS, *(f"#{name}" for name in {*SKIPPABLE_SCREENS, until or "done"})
            )
            if screen == until or screen not in SKIPPABLE_SCREENS:
                return screen
            self.press(screen)
            self.page.wait_for_selector(f"#{screen}", state="hidden")

    @property
    def position(self):
        """The zero-based index in the trial list of the trial that awaits an answer."""
        return int(self.page.get_attribute("#progress", "value"))

    def answer(self, text):
        assert self.skip_screens() == "answer"
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def finish(self, answer=lambda position: "thing"):
        """Answer every remaining trial with `answer(position)`, and return the completion code."""
        while (screen := self.skip_screens()) == "answer":
            self.answer(answer(self.position))
        assert screen == "done", f"stopped at {screen}"
        return self.page.inner_text("#done .code")


def complete_study(page, url, answer=lambda position: "thing", hz=None):
    """Complete a study, and return the completion code.

    A browser context is one participant: use a new one for each. On a busy machine, give the design
    `procedure.least_refresh_hz = 0` or pass `hz=60`, or the device check may reject the page.
    """
    return BrowserParticipant(page, hz).open(url).finish(answer)
