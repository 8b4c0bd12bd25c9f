"""The fraction of trials with the exact frame count, measured externally, against jsPsych.

Both show the same full-screen images in the same Chromium, first idle and then with every core
busy. It needs Xvfb and npm.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from playwright.sync_api import Page

from benchmarks.timing import jspsych, photodiode, player
from benchmarks.timing.photodiode import Flash
from tests.support.installation import LocalInstallation
from tests.support.load_site import create_temp_directory

TRIAL_COUNT = 216
CORE_COUNT = os.cpu_count() or 1
REFRESH_MS = 1000 / 60
GAP_MS, FIXATION_MS = 100, 100
# The sampler itself can be descheduled. Above this uncertainty, the frame count is ambiguous.
MAX_UNCERTAINTY_MS = REFRESH_MS / 4
WINDOW_FLAGS = (
    "--kiosk",
    "--window-position=0,0",
    f"--window-size={photodiode.WIDTH},{photodiode.HEIGHT}",
)
DESIGN = {
    "trial": {"fixation_ms": FIXATION_MS, "cue_ms": 0},
    "procedure": {"gap_ms": GAP_MS},
    "conditions": [
        {"name": f"full-{ms}", "frames": [{"show": "full", "ms": ms}]} for ms in (50, 100, 200)
    ],
}


@contextmanager
def open_recorded_browser(bypass_csp: bool = False) -> Iterator[tuple[Page, list[Flash]]]:
    with (
        create_temp_directory() as directory,
        photodiode.start_virtual_screen(directory) as display,
        photodiode.record_flashes(directory) as flashes,
        player.open_chromium(*WINDOW_FLAGS, display=display, bypass_csp=bypass_csp) as page,
    ):
        yield page, flashes


@contextmanager
def load_cores(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(process.kill)
        yield


def compute_errors_ms(
    trials: list[dict[str, float]], flashes: list[Flash], planned_ms: list[float]
) -> np.ndarray:
    """Return measured minus planned durations: -planned if never shown, NaN if unreadable."""
    measured_ms, uncertainty_ms = np.zeros((2, len(trials)))
    for flash in flashes:
        trial_index = np.searchsorted([trial["start"] for trial in trials], flash.onset_ms) - 1
        # What is on screen before the first trial and after the last is not a stimulus.
        if trial_index >= 0 and not measured_ms[trial_index]:
            measured_ms[trial_index], uncertainty_ms[trial_index] = (
                flash.duration_ms,
                flash.uncertainty_ms,
            )
    return np.where(uncertainty_ms > MAX_UNCERTAINTY_MS, np.nan, measured_ms - planned_ms)


def summarise_errors(errors: np.ndarray, is_flagged: np.ndarray | None = None) -> dict[str, Any]:
    is_readable = ~np.isnan(errors)
    is_inexact = np.abs(errors[is_readable]) >= REFRESH_MS / 2
    statistics = {
        "trials": int(is_readable.sum()),
        "unreadable": int((~is_readable).sum()),
        "exact": round(1 - float(is_inexact.mean()), 4),
        "mean_error_ms": round(float(errors[is_readable].mean()), 2),
        "sd_ms": round(float(errors[is_readable].std()), 2),
        "wrong": int(is_inexact.sum()),
    }
    if is_flagged is not None:
        statistics["wrong_and_flagged"] = int(is_flagged[is_readable][is_inexact].sum())
        statistics["exact_but_flagged"] = int(is_flagged[is_readable][~is_inexact].sum())
    return statistics


def time_player(installation: LocalInstallation, busy_process_count: int) -> dict[str, Any]:
    with open_recorded_browser() as (page, flashes):
        player.start_study(page, installation, answer_ms=0)
        # The device check would reject an overloaded machine.
        page.wait_for_function("() => window.trials?.length", polling=20)
        with load_cores(busy_process_count):
            trials = player.wait_for_completion(page)
    answers = player.read_last_answers(installation)
    errors = compute_errors_ms(trials, flashes, [answer["ms"] for answer in answers])
    return summarise_errors(errors, np.array([bool(answer["flag"]) for answer in answers]))


def time_jspsych(installation: LocalInstallation, busy_process_count: int) -> dict[str, Any]:
    """Time jsPsych on the trials of the player's last participant."""
    images = player.read_last_answers(installation)
    plan = {"pictures": images, "gapMs": GAP_MS, "fixationMs": FIXATION_MS}
    # The peer is injected into one of our pages, whose content security policy would block it.
    with open_recorded_browser(bypass_csp=True) as (page, flashes), load_cores(busy_process_count):
        trials = jspsych.play_trials(page, f"{installation.url}/health", plan)
    return summarise_errors(compute_errors_ms(trials, flashes, [image["ms"] for image in images]))


def time_under_overload() -> dict[str, Any]:
    """Overload the CPU to force timing errors, and count how many of them the player flags."""
    with player.serve_study(DESIGN, TRIAL_COUNT // 2) as installation:
        return time_player(installation, 4 * CORE_COUNT)


def run() -> dict[str, Any]:
    jspsych.install_packages()
    with player.serve_study(DESIGN, TRIAL_COUNT) as installation:
        idle_results, busy_results = (
            {"ours": time_player(installation, n), "peer": time_jspsych(installation, n)}
            for n in (0, CORE_COUNT)
        )
    exact_fractions = {
        implementation: statistics["exact"] for implementation, statistics in idle_results.items()
    }
    return exact_fractions | {
        "idle": idle_results,
        "busy": busy_results,
        "starved": time_under_overload(),
    }
