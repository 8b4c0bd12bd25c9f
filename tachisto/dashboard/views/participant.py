"""One participant's page and data download."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from psychophysics.admin.pages import render_page
from psychophysics.admin.participants import download_personal_data
from psychophysics.models import Answer, Study
from tachisto.dashboard.access import require_study_access


@require_study_access
def show_participant(request: HttpRequest, study: Study, participant_id: int) -> HttpResponse:
    participant = get_object_or_404(study.participants, pk=participant_id)
    answers = participant.answers.select_related("stimulus__target").order_by("position")
    return render_page(
        request,
        "recruiting/participant.html",
        str(participant),
        study=study,
        person=participant,
        replies=sorted((participant.replies or {}).items()),
        trials=[(answer, _list_image_timings(answer)) for answer in answers],
    )


def _list_image_timings(answer: Answer) -> list[dict[str, float]]:
    pairs = zip(answer.timing, answer.stimulus.frames, strict=False)
    return [timing for timing, frame in pairs if frame["file"] and frame["ms"]]


@require_study_access
def export_participant(request: HttpRequest, study: Study, participant_id: int) -> HttpResponse:
    participant = get_object_or_404(study.participants, pk=participant_id)
    return download_personal_data(study.participants.filter(pk=participant.pk))
