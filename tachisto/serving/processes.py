"""Child processes that restart after a crash and exit with their parent."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

RESTART_DELAY_S = 2
STOP_TIMEOUT_S = 5
logger = logging.getLogger(__name__)


def exit_with_parent() -> None:
    """Exit this process when its parent exits, even by `kill -9`, so that its port is released."""
    if parent := multiprocessing.parent_process():

        def wait_for_parent() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=wait_for_parent, daemon=True).start()


@contextmanager
def supervise_process(target: Callable[..., None], *arguments: Any) -> Iterator[None]:
    """Run `target(*arguments)` in a child process, restarting it, until the block exits."""
    stop_event = threading.Event()

    def run_with_restarts() -> None:
        while not stop_event.is_set():
            # Quadrants and CUDA are not fork-safe.
            process = multiprocessing.get_context("spawn").Process(target=target, args=arguments)
            process.start()
            while process.is_alive() and not stop_event.wait(0.2):
                pass
            process.terminate()
            process.join(STOP_TIMEOUT_S)
            process.kill()
            if not stop_event.wait(RESTART_DELAY_S):
                logger.warning("The worker exited with status %s; restarting it", process.exitcode)

    thread = threading.Thread(target=run_with_restarts)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()
