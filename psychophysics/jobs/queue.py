"""Queue jobs for workers. Each step is a `Step` row, claimed with one conditional UPDATE."""

from dataclasses import asdict
from typing import Any

from django.db import transaction

from psychophysics.jobs.definition import JobDefinition
from psychophysics.jobs.registry import get_job_name
from psychophysics.jobs.tasks import enqueue_step
from psychophysics.models import Job, Step, Study


@transaction.atomic
def enqueue_job(definition: JobDefinition, owner: Any = None, study: Study | None = None) -> Job:
    """Queue `definition` unless an identical job is active. The pages of `study` show progress."""
    identity_fields = {"kind": get_job_name(type(definition)), "arguments": asdict(definition)}
    job = Job.objects.filter(state__in=Job.ACTIVE, **identity_fields).first()
    if job is None:
        Job.objects.filter(state=Job.State.FAILED, **identity_fields).update(
            state=Job.State.CANCELLED
        )
        job = Job.objects.create(
            title=definition.title,
            queue=definition.queue,
            owner=owner,
            study=study,
            **identity_fields,
        )
        enqueue_step(Step.objects.create(job=job))
    return job


def cancel_job(job: Job) -> None:
    """Cancel an active job, or dismiss a failed one."""
    Job.filter_active_or_failed().filter(pk=job.pk).update(state=Job.State.CANCELLED)


@transaction.atomic
def retry_job(job: Job) -> None:
    """Requeue a failed or cancelled job. Completed steps are not repeated."""
    stopped_jobs = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if stopped_jobs.update(state=Job.State.WAITING, note="", progress=0):
        job.steps.all().delete()
        enqueue_step(Step.objects.create(job=job))
