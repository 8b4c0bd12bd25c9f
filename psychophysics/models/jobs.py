"""Background jobs, their steps and their progress."""

from typing import Any, Self

from django.db import models
from django.utils import timezone

from psychophysics.models.ownership import Owned
from psychophysics.models.studies import Study


class Job(Owned):
    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.WAITING, State.RUNNING)

    title = models.CharField(max_length=300)
    kind = models.CharField(max_length=200, help_text="Its registered name.")
    arguments = models.JSONField()
    queue = models.CharField(max_length=20)
    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="jobs")
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    progress = models.FloatField(default=0, help_text="The share of its current stage done.")
    note = models.TextField(blank=True, help_text="What it is doing, or why it failed.")

    def __str__(self) -> str:
        return self.title

    @classmethod
    def filter_visible_to(cls, user: Any) -> models.QuerySet[Self]:
        return super().filter_visible_to(user) | cls.objects.filter(
            study__in=Study.filter_visible_to(user)
        )

    def is_managed_by(self, user: Any) -> bool:
        """Return whether `user` manages the job or its study, and so can cancel it."""
        return super().is_managed_by(user) or bool(self.study and self.study.is_managed_by(user))

    @classmethod
    def filter_active_or_failed(cls) -> models.QuerySet[Self]:
        """Return the active jobs, and the failed jobs that have not been dismissed."""
        return cls.objects.filter(state__in=[*cls.ACTIVE, cls.State.FAILED]).order_by("pk")

    @property
    def is_active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def status(self) -> str:
        if self.state == self.State.WAITING:
            return "Waiting for a worker"
        if self.state == self.State.RUNNING:
            return f"{self.progress:.0%} {self.note}".strip()
        return self.note or self.get_state_display()


class Step(models.Model):
    """One unit of a job, run by one worker. A step with an empty `piece` lists the pending ones."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"

    job = models.ForeignKey(Job, models.CASCADE, related_name="steps")
    piece = models.TextField(blank=True)
    state = models.CharField(max_length=20, choices=State, default=State.WAITING, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    progress = models.FloatField(default=0)
    seen = models.DateTimeField(default=timezone.now, help_text="Last queued or known alive.")

    def __str__(self) -> str:
        return self.piece or "planning"
