"""A complete installation, driven through its command line."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.services import find_free_port, wait_until

ROOT = Path(__file__).parents[2]
PROJECT_ENV_PREFIXES = ("TACHISTO_", "DATABASE_URL", "REDIS_URL", "DJANGO_")


class LocalInstallation:
    def __init__(self, home, program=(sys.executable, str(ROOT / "manage.py")), **variables):
        self.home, self.program, self.port = Path(home), program, find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.home.with_suffix(".log")
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(PROJECT_ENV_PREFIXES)
        }
        self.env |= {"TACHISTO_HOME": str(home), "COLUMNS": "200", **variables}

    def run_unchecked(self, *arguments):
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env, cwd=self.home.parent, text=True, capture_output=True
        )

    def run(self, *arguments):
        result = self.run_unchecked(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def run_expecting_error(self, *arguments):
        result = self.run_unchecked(*arguments)
        assert result.returncode != 0
        (line,) = result.stderr.splitlines()
        return line

    def run_python(self, code):
        return self.run("shell", "-v0", "-c", code).strip()

    def start(self, *arguments):
        """Start a command in a process group of its own."""
        with self.log.open("a") as log:
            return subprocess.Popen(
                [*self.program, *map(str, arguments)],
                env=self.env,
                cwd=self.home.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def start_server(self, *arguments, command="serve"):
        process = self.start(command, "--port", self.port, *arguments)
        wait_until(lambda: process.poll() is not None or httpx.get(f"{self.url}/health"))
        assert process.poll() is None, self.log.read_text()
        return process

    @contextmanager
    def serve(self, *arguments, command="serve"):
        process = self.start_server(*arguments, command=command)
        try:
            yield process
        finally:
            kill_process_group(process)


def list_group_pids(process):
    """Return the PIDs of the live processes in the process group that `process` leads."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,pgid=,stat="], text=True)
    rows = map(str.split, table.splitlines())
    return [
        int(pid) for pid, group, state in rows if int(group) == process.pid and "Z" not in state
    ]


def kill_process_group(process):
    if list_group_pids(process):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    wait_until(lambda: not list_group_pids(process))
