"""The real server and player, with a scripted participant."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomli_w
from playwright.sync_api import Page, sync_playwright

from tests.support.browsers import find_installed_chromium
from tests.support.installation import LocalInstallation
from tests.support.load_site import SLUG, create_temp_directory, import_scenes

PARTICIPANT_SCRIPT = Path(__file__).with_name("participant.js").read_text()
# More than the player downloads ahead, so that a repeated image is fetched again.
PHOTO_COUNT = 24


@contextmanager
def serve_study(
    design: dict[str, Any], trials: int, real_photos: bool = False
) -> Iterator[LocalInstallation]:
    """Serve an open study whose lists repeat its stimuli until they have `trials` trials."""
    with create_temp_directory() as directory:
        installation = LocalInstallation(directory / "home")
        if real_photos and (data := os.environ.get("TACHISTO_TEST_DATA")):
            coco = Path(data).resolve() / "coco"
            installation.run(
                "import_coco", coco / "study.json", "--images", coco / "images", "--name", "set"
            )
        else:
            import_scenes(installation, "set", PHOTO_COUNT, seed=1)
        design = design | {
            "lists": {"practice": 0, "catch": 0, "per_category": PHOTO_COUNT},
            "procedure": {"fullscreen": False, "break_every": 0} | design.get("procedure", {}),
        }
        (file := directory / "design.toml").write_text(tomli_w.dumps(design))
        installation.run(
            "create_study", file, "--dataset", "set", "--name", SLUG, "--targets", PHOTO_COUNT
        )
        installation.run_python(
            "for one in TrialList.objects.all():\n"
            f"    one.stimulus_ids = (one.stimulus_ids * {trials})[:{trials}]; one.save()\n"
            "Study.objects.update(state='open')"
        )
        with installation.serve("--workers", "0"):
            yield installation


@contextmanager
def open_chromium(*flags: str, display: str = "", bypass_csp: bool = False) -> Iterator[Page]:
    """Yield a tab with an empty cache, in a window on `display` or else headless."""
    with sync_playwright() as playwright, create_temp_directory() as profile:
        context = playwright.chromium.launch_persistent_context(
            profile,
            executable_path=find_installed_chromium(),
            headless=not display,
            no_viewport=bool(display),
            args=list(flags),
            bypass_csp=bypass_csp,
            env=dict(os.environ, DISPLAY=display),
        )
        yield context.pages[0]
        context.close()


def start_study(page: Page, installation: LocalInstallation, answer_ms: float) -> None:
    page.add_init_script(f"({PARTICIPANT_SCRIPT})({answer_ms})")
    page.goto(f"{installation.url}/study/{SLUG}/", wait_until="commit")


def wait_for_completion(page: Page) -> list[dict[str, float]]:
    """Wait for the end, and return when each trial started and was answered."""
    trials: list[dict[str, float]] = page.evaluate("finished")
    if not page.is_visible("#done"):
        raise SystemExit(f"The study stopped: {page.inner_text('main')}")
    return trials


def read_last_answers(installation: LocalInstallation) -> list[dict[str, Any]]:
    """Return the newest participant's trials: `flag`, and the image frame's `file` and `ms`."""
    code = (
        "import json; answers = Participant.objects.latest('pk').answers.order_by('position')\n"
        "print(json.dumps([one.stimulus.frames[-1] | {'flag': one.flag} for one in answers]))"
    )
    answers: list[dict[str, Any]] = json.loads(installation.run_python(code))
    return answers
