import signal
import threading
from argparse import ArgumentParser
from typing import Any

from psychophysics.management.base import TachistoCommand
from tachisto.serving import QUEUES
from tachisto.serving.processes import supervise_process
from tachisto.serving.worker import run_worker


class Command(TachistoCommand):
    help = "Run queued jobs: imports, builds, training and evaluation."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues",
            nargs="+",
            choices=QUEUES,
            default=QUEUES,
            help="Models run on the gpu queue, all else on default. Default: both.",
        )

    def handle(self, *, queues: list[str], **_: Any) -> None:
        stop_event = threading.Event()
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda *_: stop_event.set())
        with supervise_process(run_worker, queues):
            print(f"Taking jobs from {' and '.join(queues)} (Ctrl-C stops it).", flush=True)
            stop_event.wait()
