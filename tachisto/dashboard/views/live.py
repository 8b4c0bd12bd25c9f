"""The Live tab: each participant's progress and frame timing."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from psychophysics.admin.pages import render_page
from psychophysics.models import Participant, Study
from psychophysics.participation import assignment
from psychophysics.participation.progress import annotate_progress, count_participants
from tachisto.dashboard.access import require_study_access

PARTICIPANTS_PER_PAGE = 50


@require_study_access
def show_live_progress(request: HttpRequest, study: Study) -> HttpResponse:
    assignment.release_timed_out_lists(study)
    participants = study.participants.order_by("-pk")
    if (state := request.GET.get("state")) in Participant.State.values:
        participants = participants.filter(state=state)
    else:
        state = None
    page = Paginator(participants.values_list("pk", flat=True), PARTICIPANTS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    context = {
        "study": study,
        "count": count_participants(study),
        "page": page,
        "state": state,
        "states": Participant.State.choices,
        "people": annotate_progress(participants.filter(pk__in=list(page))),
    }
    if request.headers.get("X-Refresh"):
        return render(request, "recruiting/live.html#participants", context)
    return render_page(request, "recruiting/live.html", "Live", **context)


@require_study_access
@require_POST
def reopen_list(request: HttpRequest, study: Study, participant_id: int) -> HttpResponse:
    assignment.mark_left(get_object_or_404(study.participants, pk=participant_id))
    return redirect("study-live", study.slug)
