"""A job for tests, whose results are files in a directory."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from psychophysics.errors import UserError
from psychophysics.jobs.definition import JobDefinition
from psychophysics.jobs.registry import register_job


@dataclass(frozen=True)
class TouchFilesJob(JobDefinition):
    """Creates the files a, b and c, then sum. Marker files make it stall, fail or skip output."""

    directory: str
    title = "Touch"

    def list_pending_steps(self):
        pending_steps = [name for name in "abc" if not Path(self.directory, name).exists()]
        return pending_steps or ([] if Path(self.directory, "sum").exists() else ["sum"])

    def run_step(self, step_id, progress):
        directory = Path(self.directory)
        with (directory / "tries").open("a") as attempt_log:
            attempt_log.write(f"{step_id} {os.getpid()}\n")
        while (directory / "stall").exists():
            progress(0.5, "stalling")
            time.sleep(0.05)
        if step_id == "b" and (directory / "fail").exists():
            raise ValueError("b is broken")
        if (directory / "user-error").exists():
            raise UserError("Give another directory.")
        if not (directory / "skip-output").exists():
            (directory / step_id).touch()


register_job("touch", f"{__name__}.{TouchFilesJob.__name__}")


def read_attempts(directory):
    return [line.split() for line in Path(directory, "tries").read_text().splitlines()]
