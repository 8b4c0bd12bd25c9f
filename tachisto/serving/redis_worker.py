"""Consume tasks from Redis with RQ."""

from collections.abc import Sequence
from typing import Any

import django_rq
from django.db import close_old_connections
from django_tasks_rq import Job
from rq import SimpleWorker


class InProcessWorker(SimpleWorker):
    """An RQ worker that neither forks nor installs signal handlers."""

    def _install_signal_handlers(self) -> None:
        pass

    def subscribe(self) -> None:
        """Skip RQ's remote commands: they are unused, and their listener can take 60 s to stop."""

    def execute_job(self, job: Any, queue: Any) -> None:
        close_old_connections()
        super().execute_job(job, queue)


def consume_redis_tasks(queues: Sequence[str], until_empty: bool) -> None:
    worker = django_rq.get_worker(
        *queues, worker_class=f"{__name__}.InProcessWorker", job_class=Job
    )
    worker.work(burst=until_empty, logging_level="WARNING")
