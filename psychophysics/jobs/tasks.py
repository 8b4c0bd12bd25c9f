"""The worker's side of a job: claim a step, run it, and plan the next stage."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.db import Error as DatabaseError
from django.db import close_old_connections, connection, transaction
from django.db.models import Avg, Case, F, QuerySet, TextField, Value, When
from django.tasks import task
from django.utils import timezone

from psychophysics.errors import UserError
from psychophysics.jobs.registry import get_job_class
from psychophysics.models import Job, Step

HEARTBEAT_INTERVAL_S = 3
MAX_ATTEMPTS = 3
WAITING_NOTE = "waiting for a worker"
logger = logging.getLogger(__name__)
_current_steps: list[Step] = []


class StepCancelledError(Exception):
    """The job was cancelled, or another worker claimed the step."""


def enqueue_step(step: Step) -> None:
    """Enqueue `step` on commit. `requeue_stale_steps` resends a message that is lost."""
    queue_task = run_step.using(queue_name=step.job.queue)
    transaction.on_commit(lambda: queue_task.enqueue(step.pk), robust=True)


@task()
def run_step(step_id: int) -> None:
    waiting_steps = Step.objects.filter(
        pk=step_id, state=Step.State.WAITING, job__state__in=Job.ACTIVE
    )
    with transaction.atomic():
        if not waiting_steps.select_for_update(of=["self"]).exists():
            return
        waiting_steps.update(
            state=Step.State.RUNNING, attempts=F("attempts") + 1, seen=timezone.now()
        )
        step = Step.objects.select_related("job").get(pk=step_id)
    note = Case(
        When(note=WAITING_NOTE, then=Value("")), default=F("note"), output_field=TextField()
    )
    _filter_active_job(step).update(state=Job.State.RUNNING, note=note)
    try:
        with _maintain_heartbeat(step):
            definition = get_job_class(step.job.kind)(**step.job.arguments)
            if step.piece:
                definition.run_step(step.piece, partial(_report_progress, step, [0.0]))
                _finish_step(step)
            else:
                _plan_steps(step, list(definition.list_pending_steps()))
    except StepCancelledError:
        return
    except UserError as error:
        _filter_active_job(step).update(state=Job.State.FAILED, note=str(error))
    except Exception as error:
        logger.exception("%s: %s failed", step.job, step)
        # If the database is unavailable this fails too, and `requeue_stale_steps` recovers.
        close_old_connections()
        requeue_step(step, f"{type(error).__name__}: {error}")


@transaction.atomic
def requeue_step(step: Step, cause: str, max_attempts: int = MAX_ATTEMPTS) -> None:
    """Requeue an unfinished step, or fail its job with `cause` after `max_attempts`."""
    if not _filter_claimed_step(step).update(
        state=Step.State.WAITING, seen=timezone.now(), progress=0
    ):
        return
    if step.attempts < max_attempts:
        enqueue_step(step)
    else:
        note = f"Stopped after {step.attempts} attempts. {cause}"
        _filter_active_job(step).update(state=Job.State.FAILED, note=note)


def release_current_step() -> None:
    """Requeue this worker's step at shutdown, without counting a failed attempt."""
    for step in _current_steps:
        if _filter_claimed_step(step).update(
            state=Step.State.WAITING, attempts=F("attempts") - 1, progress=0
        ):
            enqueue_step(step)


def _filter_active_job(step: Step) -> QuerySet[Job]:
    return Job.objects.filter(pk=step.job_id, state__in=Job.ACTIVE)


def _filter_claimed_step(step: Step) -> QuerySet[Step]:
    return Step.objects.filter(pk=step.pk, state=Step.State.RUNNING, attempts=step.attempts)


def _compute_job_progress(step: Step) -> float:
    return step.job.steps.exclude(piece="").aggregate(mean=Avg("progress"))["mean"] or 0.0


def _report_progress(step: Step, last_report_s: list[float], fraction: float, note: str) -> None:
    if time.monotonic() - last_report_s[0] < 1:
        return
    last_report_s[0] = time.monotonic()
    is_claimed = _filter_claimed_step(step).update(progress=fraction)
    if not (
        is_claimed
        and _filter_active_job(step).update(progress=_compute_job_progress(step), note=note)
    ):
        raise StepCancelledError


def _lock_job(step: Step) -> None:
    if not (
        _filter_active_job(step).select_for_update().exists()
        and _filter_claimed_step(step).exists()
    ):
        raise StepCancelledError


@transaction.atomic
def _finish_step(step: Step) -> None:
    _lock_job(step)
    _filter_claimed_step(step).update(state=Step.State.DONE, progress=1)
    _filter_active_job(step).update(progress=_compute_job_progress(step))
    if not step.job.steps.exclude(state=Step.State.DONE).exists():
        _filter_active_job(step).update(note="of this stage; the next waits for a worker")
        enqueue_step(Step.objects.create(job=step.job))


@transaction.atomic
def _plan_steps(step: Step, step_ids: list[str]) -> None:
    _lock_job(step)
    completed_step_ids = step.job.steps.exclude(piece="").values_list("piece", flat=True)
    if step_ids and set(step_ids) == set(completed_step_ids):
        raise RuntimeError(f"{step_ids[0]} is still pending after it was run")
    step.job.steps.all().delete()
    for new_step in Step.objects.bulk_create(
        Step(job=step.job, piece=step_id) for step_id in step_ids
    ):
        enqueue_step(new_step)
    if step_ids:
        _filter_active_job(step).update(progress=0, note=WAITING_NOTE)
    else:
        _filter_active_job(step).update(state=Job.State.DONE, progress=1, note="")


@contextmanager
def _maintain_heartbeat(step: Step) -> Iterator[None]:
    """Update `step.seen` periodically, so that the step is not requeued as stale."""
    stop_event = threading.Event()

    def send_heartbeats() -> None:
        while not stop_event.wait(HEARTBEAT_INTERVAL_S):
            with suppress(DatabaseError):
                _filter_claimed_step(step).update(seen=timezone.now())
            connection.close()

    thread = threading.Thread(target=send_heartbeats, daemon=True)
    thread.start()
    _current_steps.append(step)
    try:
        yield
    finally:
        _current_steps.clear()
        stop_event.set()
        thread.join()
