"""The wheel, in an environment of its own outside the checkout."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from tests.support.installation import ROOT, LocalInstallation, list_group_pids
from tests.support.participants import BrowserParticipant
from tests.support.services import wait_until


def install_wheel(directory):
    """Only Tachisto is installed. Its dependencies come from this environment."""
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "build", "--wheel", "--out-dir", directory, ROOT], check=True)
    venv.create(directory, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(directory)}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (wheel,) = directory.glob("*.whl")
    subprocess.run([*uv, "pip", "install", "--no-deps", "-p", directory, wheel], check=True)
    return directory / "bin/tachisto"


@pytest.mark.slow
def test_the_demo_runs_stops_and_keeps_its_data(tmp_path, page):
    installation = LocalInstallation(
        tmp_path / "home", program=[install_wheel(tmp_path / "environment")]
    )

    def find_logged_values(label):
        return re.findall(rf"{label}: +(\S+)", installation.log.read_text())

    with installation.serve("--targets", 8, command="demo") as demo:
        (password,) = wait_until(lambda: find_logged_values("Password"))
        page.goto(*find_logged_values("Dashboard"))
        page.fill("[name=username]", "demo")
        page.fill("[name=password]", password)
        page.press("[name=password]", "Enter")
        page.wait_for_selector("[data-chart=accuracy] .d-point")
        assert "Every participant here is simulated" in page.inner_text("body")
        assert "catnet" in page.inner_text("body")

        participant = BrowserParticipant(page, hz=60).open(*find_logged_values("Take part"))
        participant.answer("dog")
        participant.skip_screens()
        os.killpg(demo.pid, signal.SIGINT)
        assert demo.wait(60) == 0
        wait_until(lambda: not list_group_pids(demo))

    with installation.serve("--targets", 8, command="demo"):
        wait_until(lambda: find_logged_values("Password") == [password, password])
        assert httpx.get(find_logged_values("Take part")[1]).status_code == 200
    answers_query = "Answer.objects.filter(participant__study__slug='demo')"
    assert (
        installation.run_python(f"print({answers_query}.get().text, Study.objects.count())")
        == "dog 2"
    )
    assert "Traceback" not in installation.log.read_text()
