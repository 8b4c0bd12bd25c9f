"""Detect and requeue steps whose worker died or whose queue message was lost."""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta

from django.db import connection
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from psychophysics.jobs.tasks import enqueue_step, requeue_step
from psychophysics.models import Job, Step

HEARTBEAT_TIMEOUT = timedelta(seconds=20)
# Higher than MAX_ATTEMPTS, because a restart or power failure is not caused by the step.
MAX_WORKER_DEATHS = 10
POLL_INTERVAL_S = 2
MESSAGE_RETENTION = timedelta(days=1)
logger = logging.getLogger(__name__)


def requeue_stale_steps(queues: Sequence[str]) -> None:
    now = timezone.now()
    steps = Step.objects.filter(job__state__in=Job.ACTIVE, job__queue__in=queues)
    stale_steps = steps.filter(seen__lt=now - HEARTBEAT_TIMEOUT).select_related("job")
    for step in stale_steps.filter(state=Step.State.RUNNING):
        logger.warning("%s: the worker's heartbeat timed out; the step is requeued", step.job)
        cause = "The worker died on every attempt, perhaps for lack of memory."
        requeue_step(step, cause, MAX_WORKER_DEATHS)
    # While any step is running, a stale waiting step may only be waiting for a free worker.
    if not steps.filter(state=Step.State.RUNNING).exists():
        for step in stale_steps.filter(state=Step.State.WAITING):
            if stale_steps.filter(pk=step.pk).update(seen=now):
                enqueue_step(step)
    DBTaskResult.objects.filter(started_at__lt=now - MESSAGE_RETENTION).delete()


def run_recovery_loop(queues: Sequence[str]) -> None:
    while True:
        try:
            requeue_stale_steps(queues)
        except Exception as error:
            logger.warning("Could not check for stale steps: %s", error)
        connection.close()
        time.sleep(POLL_INTERVAL_S)
