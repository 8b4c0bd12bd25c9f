"""The admin's home page: the status of each study and the suggested next action."""

from typing import Any, NamedTuple

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from psychophysics.models import Dataset, Job, Participant, Study
from tachisto.dashboard.access import require_study_access
from tachisto.dashboard.tabs import list_tabs

MAX_LISTED_STUDIES = 12


class SuggestedAction(NamedTuple):
    label: str
    url: str
    description: str


def build_home_context(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    finished_count = Count("participants", filter=Q(participants__state=Participant.State.FINISHED))
    studies = (
        Study.filter_visible_to(request.user).annotate(finished=finished_count).order_by("-created")
    )
    rows = [
        (study, _suggest_study_action(study, study.finished))
        for study in studies[:MAX_LISTED_STUDIES]
    ]
    non_rehearsal_actions = (action for study, action in rows if not study.is_rehearsal)
    return context | {
        "title": "Home",
        "next": next(non_rehearsal_actions, None) or _suggest_first_action(request),
        "studies": rows,
        "jobs": Job.filter_active_or_failed() & Job.filter_visible_to(request.user),
    }


def _suggest_first_action(request: HttpRequest) -> SuggestedAction:
    if Dataset.filter_visible_to(request.user).exists():
        description = "Choose one of the ten experiments, or write your own design."
        return SuggestedAction(
            "Build a study", reverse("admin:psychophysics_study_add"), description
        )
    description = "Every study starts from a data set: COCO photos, or a zip of your own images."
    return SuggestedAction("Add images", reverse("admin:psychophysics_dataset_add"), description)


def _suggest_study_action(study: Study, finished_count: int) -> SuggestedAction:
    if study.is_imported or study.is_rehearsal:
        label, url_name, description = "See the results", "study-results", "has trials to analyse."
    elif study.state == Study.State.BUILDING:
        label, url_name, description = "See build progress", "study-gallery", "is being built."
    elif study.state == Study.State.DRAFT:
        label, url_name, description = (
            "Preview and launch",
            "study-recruiting",
            "is built, and not yet open.",
        )
    elif study.state == Study.State.OPEN and not finished_count:
        label, url_name, description = (
            "Get the link",
            "study-recruiting",
            "is open, and nobody has finished.",
        )
    elif study.is_labelling:
        label, url_name, description = (
            "See the answer keys",
            "study-keys",
            "collects target labels.",
        )
    else:
        label, url_name, description = (
            "See the results",
            "study-results",
            "compares humans and models.",
        )
    return SuggestedAction(
        label, reverse(url_name, args=[study.slug]), f"{study.slug} {description}"
    )


@require_study_access
def redirect_to_default_tab(request: HttpRequest, study: Study) -> HttpResponse:
    if study.state in (Study.State.BUILDING, Study.State.DRAFT) and study.dataset_id:
        return redirect("study-gallery", study.slug)
    return redirect(list_tabs(study)[0].url_name, study.slug)
