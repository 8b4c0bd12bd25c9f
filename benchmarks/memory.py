"""The browser's memory through 500 trials of full-size images, with no forced garbage collection.

Playwright makes Chromium keep a copy of every response, so this drives it over a bare pipe.
"""

import json
import subprocess
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

import psutil

from benchmarks.timing import player
from tests.support.browsers import CHROMIUM_FLAGS, find_installed_chromium
from tests.support.load_site import SLUG

TRIAL_COUNT = 500
SAMPLE_INTERVAL_TRIALS = 50
DESIGN = {
    "trial": {"fixation_ms": 0, "cue_ms": 0},
    "procedure": {"gap_ms": 100, "least_refresh_hz": 0},
    "conditions": [{"name": "full", "frames": [{"show": "full", "ms": 50}]}],
}
FLAGS = ("--headless", "--no-sandbox", "--window-size=1366,900", "--remote-debugging-pipe")
# Chromium reads commands from descriptor 3 and replies on 4.
PIPE_WRAPPER = ("sh", "-c", 'exec "$0" "$@" 3<&0 4>&1 >/dev/null 2>&1')


class DevToolsTab:
    def __init__(self, browser: subprocess.Popen[bytes]) -> None:
        self.browser, self.command_ids = browser, count(1)
        self.session: dict[str, str] = {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)

    def send(self, method: str, **parameters: Any) -> Any:
        commands, replies = self.browser.stdin, self.browser.stdout
        assert commands and replies
        command = {"id": next(self.command_ids), "method": method, "params": parameters}
        commands.write(json.dumps(command | self.session).encode() + b"\0")
        commands.flush()
        while True:
            message = json.loads(b"".join(iter(lambda: replies.read(1) or b"\0", b"\0")))
            if message.get("id") == command["id"]:
                return message["result"]

    def evaluate(self, expression: str) -> Any:
        response = self.send("Runtime.evaluate", expression=expression, awaitPromise=True)
        return response["result"].get("value")


def iter_memory_mb(tab: DevToolsTab) -> Iterator[tuple[int, int]]:
    """Yield (trial, MB): the summed proportional set size, in which shared pages count once."""
    for trial in range(SAMPLE_INTERVAL_TRIALS, TRIAL_COUNT + 1, SAMPLE_INTERVAL_TRIALS):
        while tab.evaluate("window.trials?.length ?? 0") < trial:
            time.sleep(0.2)
        main_process = psutil.Process(tab.browser.pid)
        processes = [main_process, *main_process.children(recursive=True)]
        yield trial, round(sum(process.memory_full_info().pss for process in processes) / 1e6)


def run() -> dict[str, Any]:
    with player.serve_study(DESIGN, TRIAL_COUNT) as installation:
        profile = f"--user-data-dir={installation.home.parent / 'profile'}"
        command = [*PIPE_WRAPPER, find_installed_chromium(), *FLAGS, *CHROMIUM_FLAGS, profile]
        # Chromium quits when its pipes close.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
            tab = DevToolsTab(browser)
            tab.send("Page.enable")
            tab.send(
                "Page.addScriptToEvaluateOnNewDocument", source=f"({player.PARTICIPANT_SCRIPT})(0)"
            )
            tab.send("Page.navigate", url=f"{installation.url}/study/{SLUG}/")
            readings = dict(iter_memory_mb(tab))
            tab.evaluate("finished")
        return {
            "trials_stored": len(player.read_last_answers(installation)),
            "browser_mb_at_trial": readings,
        }
