"""Render the participant page. Loading it sets no cookie and assigns no list."""

from math import ceil
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.csp import CSP
from django.views.decorators.csp import csp_override
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from psychophysics.models import Recruiting, Stimulus, Study
from psychophysics.participation.browsers import MAX_UNSENT_TRIALS
from psychophysics.participation.errors import ERROR_DESCRIPTIONS, ParticipantAPIError
from psychophysics.participation.identity import parse_identity
from psychophysics.participation.instructions import list_image_steps, list_practice_stimuli
from psychophysics.participation.joining import check_has_opened, find_study
from psychophysics.participation.lifecycle import resolve_preview_token
from psychophysics.participation.recruiters import build_early_exit_url
from psychophysics.participation.sessions import get_preview_list
from psychophysics.participation.texts import get_current_consent, render_markdown

CONTENT_SECURITY_POLICY = {
    **dict.fromkeys(("default-src", "base-uri", "form-action", "frame-ancestors"), (CSP.NONE,)),
    **dict.fromkeys(("script-src", "style-src", "img-src", "connect-src"), (CSP.SELF,)),
}
HEADERS = {
    # With the opener policy that Django sets, this enables high-resolution timers.
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
MODULES = (
    *("main", "api", "calibration", "device", "entry", "network-gate", "outbox", "preloader"),
    *("screens", "stage", "storage", "timeline", "trials", "withdrawal"),
    *("responses/choice", "responses/form", "responses/typed"),
)
# After these a participant cannot complete the study, and a Prolific submission must be returned.
TERMINAL_ERROR_CODES = (
    *("draft", "paused", "closed", "full", "unavailable", "placeholder", "no-id", "related"),
    *("withdrawn", "repeat"),
)
SECONDS_PER_TRIAL = 5
SETUP_MINUTES = 2


@require_safe
@gzip_page
@csp_override(CONTENT_SECURITY_POLICY)
def show_participant_page(request: HttpRequest, slug: str) -> HttpResponse:
    study = None
    try:
        study = find_study(slug)
        template, status = "player/study.html", 200
        context = _build_context(study, request.GET.dict())
    except ParticipantAPIError as error:
        template, status = "player/refused.html", 200 if study else 404
        context = {"code": error.code, "reason": ERROR_DESCRIPTIONS[error.code], "study": study}
    context["is_on_prolific"] = bool(
        study and Recruiting.get_for_study(study).recruiter == "prolific"
    )
    context["dead_ends"] = TERMINAL_ERROR_CODES
    with translation.override(study.design.procedure.language if study else "en"):
        response = render(request, template, context, status=status)
    for name, value in HEADERS.items():
        response[name] = value
    return response


def _build_context(study: Study, parameters: dict[str, str]) -> dict[str, Any]:
    recruiting, procedure = Recruiting.get_for_study(study), study.design.procedure
    preview_token, recruiter_id, details = parameters.get("preview", ""), "", {}
    if not preview_token:
        check_has_opened(study)
        identity = parse_identity(recruiting, parameters)
        recruiter_id, details = identity.recruiter_id, dict(identity.details)
    elif resolve_preview_token(preview_token) != study:
        raise ParticipantAPIError("preview-expired")
    consent, stimulus_ids = get_current_consent(study), get_preview_list(study).stimulus_ids
    practice_stimuli = list_practice_stimuli(stimulus_ids)
    example_stimulus = (
        practice_stimuli[0] if practice_stimuli else Stimulus.objects.get(pk=stimulus_ids[0])
    )
    is_timed = study.is_timed
    return {
        "procedure": procedure,
        "timed": is_timed,
        "roles": [frame.role for frame in example_stimulus.timeline.frames],
        "box": example_stimulus.timeline.box,
        "steps": list_image_steps(study, practice_stimuli),
        "practice": bool(practice_stimuli),
        "contact": recruiting.contact,
        "canvas": study.design.canvas,
        "minutes": SETUP_MINUTES + ceil(len(stimulus_ids) * SECONDS_PER_TRIAL / 60),
        "consent": render_markdown(consent.text),
        "instructions": render_markdown(procedure.instructions),
        "debrief": render_markdown(procedure.debrief),
        "no_consent": _build_early_exit(recruiting, recruiting.no_consent_code),
        "unfit": _build_early_exit(recruiting, recruiting.unfit_code),
        "reasons": ERROR_DESCRIPTIONS,
        "modules": [f"player/{name}.js" for name in MODULES],
        "config": {
            **procedure.model_dump(exclude={"consent", "instructions", "debrief", "questions"}),
            "timed": is_timed,
            "background": study.design.canvas.css_background,
            "preview": preview_token,
            "server_time_ms": timezone.now().timestamp() * 1000,
            "max_unsent_trials": MAX_UNSENT_TRIALS,
            "key": f"{study.slug}:{recruiter_id}",
            "parameters": details,
            "consent": consent.version,
            "arrivals": reverse("play-arrivals", args=[study.slug]),
            "participants": reverse("play-participants", args=[study.slug]),
        },
    }


def _build_early_exit(recruiting: Recruiting, code: str) -> dict[str, str]:
    return {"code": code, "url": build_early_exit_url(recruiting, code)}
