"""A hidden directory in which output is written before it is moved to its destination.

The output contains participants' data, so the directory must not outlive its process. A directory
left by a killed process is detected by its released lock, and removed before the next is created.
"""

import re
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from filelock import FileLock

from psychophysics.atomic_write import TEMPORARY_PREFIX

NAME_PATTERN = re.compile(rf"{re.escape(TEMPORARY_PREFIX)}[a-z0-9_]{{8}}")
LOCK_NAME = ".lock"


@contextmanager
def create_staging_directory(parent: Path) -> Iterator[Path]:
    """Yield an empty private directory in `parent`, and remove it afterwards."""
    # Links to the staging directories in use, through which those under other parents are found.
    registry = settings.HOME / "staging"
    registry.mkdir(exist_ok=True)
    parent.mkdir(parents=True, exist_ok=True)
    for path in parent.iterdir():
        _remove_if_abandoned(path)
    for link in registry.iterdir():
        _remove_if_abandoned(link.resolve())
        if not link.exists():
            link.unlink(missing_ok=True)
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, previous_handler)
        directory = Path(
            stack.enter_context(TemporaryDirectory(dir=parent, prefix=TEMPORARY_PREFIX))
        )
        stack.enter_context(FileLock(directory / LOCK_NAME))
        link = registry / directory.name
        link.symlink_to(directory.absolute())
        stack.callback(link.unlink, missing_ok=True)
        yield directory


def _remove_if_abandoned(path: Path) -> None:
    if not NAME_PATTERN.fullmatch(path.name) or path.is_symlink():
        return
    # OSError covers a lock that is held, and a directory that belongs to another account.
    with suppress(OSError):
        if path.is_dir():
            with FileLock(path / LOCK_NAME, blocking=False):
                shutil.rmtree(path)
        else:
            path.unlink()
