"""The Results tab and its download. Statistics are imported lazily, for a fast start-up."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from psychophysics.admin.pages import render_page
from psychophysics.errors import UserError
from psychophysics.models import Study
from tachisto.dashboard.access import ViewFunction, require_study_access
from tachisto.reports.filters import ReportFilters


def handle_analysis_errors(view: Callable[..., HttpResponse]) -> ViewFunction:
    """Decorate a study view so that a UserError is rendered as an explanation page.

    It also applies `require_study_access`, and redirects a labelling study to its answer keys.
    """

    @wraps(view)
    def call_view(request: HttpRequest, study: Study, **arguments: Any) -> HttpResponse:
        if study.is_labelling:
            return redirect("study-keys", study.slug)
        try:
            return view(request, study, **arguments)
        except UserError as error:
            return render_page(request, "dashboard/refused.html", "Results", study=study, why=error)

    return require_study_access(call_view)


@handle_analysis_errors
def show_results(request: HttpRequest, study: Study) -> HttpResponse:
    from tachisto.reports.results import build_results_context

    filters = ReportFilters.from_request(request)
    report, gallery_url = (
        filters.build_report(study),
        reverse("study-disagreements", args=[study.slug]),
    )

    def build_gallery_url(**parameters: Any) -> str:
        return (
            gallery_url + filters.build_query_string(**parameters)
            if len(report.trials.stimuli) > 1
            else ""
        )

    return render_page(
        request,
        "dashboard/results.html",
        f"Results of {study}",
        **build_results_context(report, build_gallery_url, filters.sem, layout=filters.layout),
        query=filters.build_query_string(),
        scoring_switches=filters.list_scoring_links(report.has_groups),
        model_switches=filters.list_model_links(report.models),
        error_bars=filters.list_error_bar_links(),
        rehearsal=study.rehearsals.order_by("pk").last(),
    )


@handle_analysis_errors
def download_report(request: HttpRequest, study: Study) -> HttpResponse:
    from tachisto.reports.document import render_report_document

    headers = {"Content-Disposition": f'attachment; filename="{study}-report.html"'}
    filters = ReportFilters.from_request(request)
    html = render_report_document(filters.build_report(study), filters.sem, filters.layout)
    return HttpResponse(html, headers=headers)
