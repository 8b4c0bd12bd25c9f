"""A worker process. It runs tasks without forking, so models stay loaded between tasks."""

import os
import signal
import threading
from collections.abc import Sequence
from uuid import uuid4

import django
from django.conf import settings

from tachisto.serving.processes import exit_with_parent

# Saving an answer must not wait for a model to train.
NICENESS = 10


def run_worker(queues: Sequence[str]) -> None:
    exit_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The supervisor handles Ctrl-C.
    # Idle threads would otherwise spin on the cores that the web server needs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    django.setup()
    from psychophysics.jobs.recovery import run_recovery_loop

    signal.signal(signal.SIGTERM, _requeue_step_and_exit)
    os.nice(NICENESS)
    threading.Thread(target=run_recovery_loop, args=[queues], daemon=True).start()
    consume_tasks(queues)


def consume_tasks(queues: Sequence[str], until_empty: bool = False) -> None:
    if settings.REDIS_URL:
        from tachisto.serving.redis_worker import consume_redis_tasks

        consume_redis_tasks(queues, until_empty)
    else:
        from django_tasks_db.management.commands.db_worker import Worker

        Worker(
            queue_names=list(queues),
            excluded_queue_names=[],
            interval=0.5,
            batch=until_empty,
            backend_name="default",
            startup_delay=False,
            max_tasks=None,
            worker_id=uuid4().hex,
        ).run()


def _requeue_step_and_exit(*_: object) -> None:
    from psychophysics.jobs.tasks import release_current_step

    # A thread has its own connection, outside any transaction that the signal interrupted.
    thread = threading.Thread(target=release_current_step, daemon=True)
    thread.start()
    thread.join(2)
    os._exit(0)
