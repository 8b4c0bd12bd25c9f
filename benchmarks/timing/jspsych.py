"""The peer: jsPsych from npm."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from tests.support.peers import PEERS_DIRECTORY

INSTALL_DIRECTORY = PEERS_DIRECTORY / "jspsych"
PACKAGES = {
    "jspsych": "8.3.0",
    "@jspsych/plugin-preload": "2.1.0",
    "@jspsych/plugin-html-keyboard-response": "2.2.0",
    "@jspsych/plugin-image-keyboard-response": "2.2.0",
}
EXPERIMENT = Path(__file__).with_suffix(".js").read_text()


def install_packages() -> None:
    requirements = [f"{name}@{version}" for name, version in PACKAGES.items()]
    options = ["--prefix", str(INSTALL_DIRECTORY), "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "install", *options, *requirements], check=True, stdout=sys.stderr)


def play_trials(page: Page, blank_url: str, plan: dict[str, Any]) -> list[dict[str, float]]:
    page.goto(blank_url)
    page.set_content("<!doctype html><body></body>")
    page.add_style_tag(path=INSTALL_DIRECTORY / "node_modules/jspsych/css/jspsych.css")
    for name in PACKAGES:
        page.add_script_tag(
            path=INSTALL_DIRECTORY / "node_modules" / name / "dist/index.browser.min.js"
        )
    trials: list[dict[str, float]] = page.evaluate(EXPERIMENT, plan)
    return trials
