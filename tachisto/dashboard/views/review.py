"""The Review tab: accept or reject words blind to condition, and undo decisions."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_POST

from psychophysics.admin.pages import render_page
from psychophysics.errors import UserError
from psychophysics.models import Decision, Study
from tachisto.dashboard.access import redirect_to_next, require_study_access
from tachisto.dashboard.target_images import get_target_images

WORDS_PER_PAGE = 50


@require_study_access
def show_review_queue(request: HttpRequest, study: Study) -> HttpResponse:
    from psychophysics.scoring import Rule
    from psychophysics.trial_table.builder import TrialTableBuilder
    from psychophysics.trial_table.review import build_review_queue

    table_builder = TrialTableBuilder(study, include_times=False)
    show_typos = "typos" in request.GET
    rule = Rule.TYPO if show_typos else Rule.NO_MATCH
    words = (
        build_review_queue(table_builder, rule)
        if table_builder.keys.response_mode.is_free_text
        else []
    )
    page = Paginator(words, WORDS_PER_PAGE).get_page(request.GET.get("page"))
    images = get_target_images(study, (word.target_id for word in page))
    return render_page(
        request,
        "scoring/review.html",
        "Review",
        study=study,
        view="typos" if show_typos else "unmatched",
        can_manage=study.is_managed_by(request.user),
        is_choice=not table_builder.keys.response_mode.is_free_text,
        page=page,
        rows=[
            (word, table_builder.keys.describe_target(word.target_id), images.get(word.target_id))
            for word in page
        ],
    )


@require_study_access
def show_decision_log(request: HttpRequest, study: Study) -> HttpResponse:
    decisions = Decision.objects.filter(target__study=study).order_by("-pk")
    decisions = decisions.select_related("target", "made_by", "undone_by")
    page = Paginator(decisions, WORDS_PER_PAGE).get_page(request.GET.get("page"))
    return render_page(
        request,
        "scoring/log.html",
        "Decisions",
        study=study,
        view="log",
        page=page,
        can_manage=study.is_managed_by(request.user),
    )


@require_study_access
@require_POST
def submit_decision(request: HttpRequest, study: Study, target_id: int) -> HttpResponse:
    from psychophysics.answer_keys import decisions

    study.require_manager(request.user, "accept or reject words")
    target = get_object_or_404(study.targets, pk=target_id)
    verdict = request.POST.get("verdict")
    try:
        if verdict not in ("accept", "reject"):
            raise UserError("There was no verdict. Choose Accept or Reject.")
        word = request.POST.get("word", "")
        decision = decisions.record_decision(target, word, verdict == "accept", request.user)
    except UserError as error:
        return _build_response(request, study, error=str(error))
    return _build_response(
        request, study, undo=reverse("study-undo", args=[study.slug, decision.pk])
    )


@require_study_access
@require_POST
def revert_decision(request: HttpRequest, study: Study, decision_id: int) -> HttpResponse:
    from psychophysics.answer_keys import decisions

    study.require_manager(request.user, "undo a decision")
    decision = get_object_or_404(Decision, pk=decision_id, target__study=study)
    try:
        decisions.undo_decision(decision, request.user)
    except UserError as error:
        return _build_response(request, study, error=str(error))
    return _build_response(request, study)


def _build_response(request: HttpRequest, study: Study, **outcome: str) -> HttpResponse:
    """Return `outcome` as JSON to a script, or redirect an HTML form back to its page."""
    if not request.accepts("text/html"):
        return JsonResponse(outcome, status=400 if "error" in outcome else 200)
    if "error" in outcome:
        messages.error(request, outcome["error"])
    return redirect_to_next(request, reverse("study-review", args=[study.slug]))
