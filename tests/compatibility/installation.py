"""Use an installation from outside: through its command line and over HTTP.

This module imports nothing from the project, so it can drive any version.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

FIXTURES = Path(__file__).with_name("fixtures")
CURRENT_PROGRAM = (sys.executable, Path(__file__).parents[2] / "manage.py")
# Valid only in the fixtures.
API_TOKEN = "0" * 40
USERNAME, PASSWORD = "researcher", "fixture-password"
TIMEOUT_S = 300

BATCH_SCRIPT = """
import contextlib, io, json, pathlib, sys
from django.core.management import call_command

outputs = []
for arguments in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            call_command(*arguments)
        except SystemExit as error:  # --help
            assert not error.code, arguments
    outputs.append(output.getvalue())
pathlib.Path({path!r}).write_text(json.dumps(outputs))
"""


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if condition():
                return
        time.sleep(0.1)
    raise TimeoutError(f"The condition was still false after {TIMEOUT_S} s.")


class Installation:
    """A data directory, `root/home`, and the program that is run on it from `root`."""

    def __init__(self, root, program=CURRENT_PROGRAM):
        self.root, self.home, self.program = root, root / "home", program
        root.mkdir(parents=True, exist_ok=True)
        overridden = ("TACHISTO_S3", "TACHISTO_URL", "DATABASE_URL", "REDIS_URL", "DJANGO_")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(overridden)}
        self.environment |= {
            "TACHISTO_HOME": str(self.home),
            "TACHISTO_SECRET_KEY": "fixture-key",
            "CORTEX_BACKEND": "cpu",
            "COLUMNS": "200",
        }

    def run_command(self, *arguments, stdin=""):
        result = subprocess.run(
            [*self.program, *map(str, arguments)],
            input=stdin,
            env=self.environment,
            cwd=self.root,
            text=True,
            capture_output=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    def run_python(self, code):
        self.run_command("shell", "--no-imports", "-c", f"exec({code!r}, {{}})")

    def run_commands(self, *commands):
        """Run `commands`, each a string of arguments, in one process, and return their outputs."""
        with TemporaryDirectory() as directory:
            path = Path(directory, "outputs.json")
            script = BATCH_SCRIPT.format(path=str(path))
            arguments = json.dumps([command.split() for command in commands])
            self.run_command("shell", "--no-imports", "-c", script, stdin=arguments)
            return json.loads(path.read_text())

    @contextmanager
    def run_server(self, workers=0):
        """Yield an HTTP client that carries the API token."""
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        options = [f"--port={port}", "--processes=1", f"--workers={workers}"]
        log_path = self.root / "server.log"
        with log_path.open("w") as log:
            process = subprocess.Popen(
                [*self.program, "serve", *options],
                env=self.environment,
                cwd=self.root,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}",
                headers={"Authorization": f"Token {API_TOKEN}"},
                timeout=TIMEOUT_S,
            ) as client:
                wait_until(lambda: process.poll() is not None or client.get("/health").is_success)
                assert process.poll() is None, log_path.read_text()
                yield client
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def get_json(client, path, **parameters):
    """Read `path`, which is relative to /api/v1/studies/."""
    return client.get(f"/api/v1/studies/{path}", params=parameters).raise_for_status().json()


class ScriptedParticipant:
    """Sends the requests that the player of the pinned release sends."""

    def __init__(self, client, slug, name):
        self.client, self.slug = client, slug
        self.headers = {"Authorization": f"Bearer {f'{slug}-{name}'.ljust(32, '0')}"}
        self.identity = {"browser": f"{slug}-{name}", "parameters": {"id": f"{slug}-{name}"}}

    def send_request(self, method, path, body=None):
        response = self.client.request(method, f"/api/play/{path}", json=body, headers=self.headers)
        assert response.is_success, response.text
        return response.json()

    def start_session(self):
        """Join or resume, and return the session."""
        welcome = self.send_request("POST", f"studies/{self.slug}/arrivals", self.identity)
        body = {**self.identity, "consent": welcome["consent"], "device": {"refresh_hz": 60}}
        return welcome["session"] or self.send_request(
            "POST", f"studies/{self.slug}/participants", body
        )

    def save_answer(self, position, trial, text, flag=""):
        keys = ("requested_ms", "planned_ms", "measured_ms")
        record = {
            "text": text,
            "flag": flag,
            "first_key_ms": 600 + 37 * position,
            "submit_ms": 1500 + 53 * position,
            "timing": [dict.fromkeys(keys, frame["ms"]) for frame in trial["frames"]],
            "display": {
                "refresh_hz": 60,
                "scale": 1,
                "pixel_ratio": 1,
                "fullscreen": True,
                "pixels_per_degree": None,
            },
        }
        self.send_request("PUT", f"answers/{position}", record)

    def finish_session(self):
        return self.send_request("POST", "completion")["code"]
