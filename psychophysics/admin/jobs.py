"""The admin page to monitor, cancel and retry jobs."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from psychophysics.admin.base import ResearcherAdmin
from psychophysics.jobs import queue
from psychophysics.models import Job


def require_job_manager(request: HttpRequest, jobs: Iterable[Job]) -> None:
    for job in jobs:
        job.require_manager(request.user, "cancel, retry or delete it")


@admin.register(Job)
class JobAdmin(ResearcherAdmin):
    list_display = ("title", "state", "status", "created")
    list_filter = ("state",)
    fields = ("title", "study", "state", "status", "queue", "owner", "created")
    actions = ("cancel", "retry")

    @admin.action(description="Cancel")
    def cancel(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        require_job_manager(request, jobs)
        for job in jobs:
            queue.cancel_job(job)

    @admin.action(description="Retry")
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        require_job_manager(request, jobs)
        for job in jobs:
            queue.retry_job(job)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        require_job_manager(request, objs)
        return super().get_deleted_objects(objs, request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is None or obj.is_managed_by(request.user)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
