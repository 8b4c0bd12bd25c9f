"""Poll, cancel and retry jobs."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from psychophysics.admin.jobs import require_job_manager
from psychophysics.jobs import queue
from psychophysics.models import Job
from tachisto.dashboard.access import redirect_to_next, require_researcher


@require_researcher
def get_job_statuses(request: HttpRequest) -> HttpResponse:
    job_ids = [
        int(raw_id)
        for raw_id in request.GET.getlist("id")
        if raw_id.isdecimal() and len(raw_id) < 19
    ]
    return JsonResponse(
        {
            job.pk: {"active": job.is_active, "progress": job.progress, "status": job.status}
            for job in Job.filter_visible_to(request.user).filter(pk__in=job_ids)
        }
    )


@require_researcher
@require_POST
def retry_or_cancel_job(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job.filter_visible_to(request.user), pk=job_id)
    require_job_manager(request, [job])
    (queue.retry_job if request.POST.get("do") == "retry" else queue.cancel_job)(job)
    return redirect_to_next(request, "admin:index")
