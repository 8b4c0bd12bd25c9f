"""Pause the virtual screen during a trial, or wait while it runs."""

from tests.support.services import wait_until


def run_until(page, condition):
    """Wait for `condition` while calling Playwright, which runs routes and listeners only then."""
    wait_until(lambda: page.wait_for_timeout(10) or condition())


def pause_screen_at(page, content):
    """Pause once the canvas holds `content`: "marks" or "picture"."""
    page.evaluate(
        """(prefix) => virtualScreen.afterRefresh = ({ content }) => {
            if (content.startsWith(prefix)) virtualScreen.paused = true;
        }""",
        content,
    )


def wait_until_paused(page):
    page.wait_for_function("() => virtualScreen.paused", polling=20)


def resume_screen(page):
    page.evaluate("virtualScreen.afterRefresh = null; virtualScreen.resume()")


def count_presented_images(page):
    return page.evaluate("virtualScreen.seen.filter((e) => /picture/.test(e.content)).length")
