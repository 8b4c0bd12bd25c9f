"""Results per stimulus: a filtered, sorted gallery, and the page of one stimulus."""

from typing import TYPE_CHECKING, Any

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from models_app.answers import AnswerRanker
from models_app.models import Prediction
from psychophysics.admin.pages import render_page
from psychophysics.models import Stimulus, Study
from tachisto.dashboard.timelines import serialize_timeline
from tachisto.dashboard.views.results import handle_analysis_errors
from tachisto.reports.filters import FilterLink, ReportFilters
from tachisto.reports.formatting import format_cell

if TYPE_CHECKING:
    from psychophysics.analysis.disagreement import StimulusOrder

CARDS_PER_PAGE = 24
MAX_DISPLAYED_LABELS = 5
ORDER_LABELS: dict[StimulusOrder, str] = {
    "disagreement": "Most disagreement",
    "people-ahead": "People correct, models incorrect",
    "models-ahead": "Models correct, people incorrect",
    "hardest": "Lowest accuracy",
}


@handle_analysis_errors
def list_stimulus_results(request: HttpRequest, study: Study) -> HttpResponse:
    from psychophysics.analysis.disagreement import describe_stimuli, rank_stimuli
    from tachisto.reports.cards import build_cards
    from tachisto.reports.styles import get_observer_styles

    report_filters = ReportFilters.from_request(request)
    report = report_filters.build_report(study)
    trials = report.trials
    cell_filters = {
        key: request.GET[key] for key in ("size", "condition", "category") if key in request.GET
    }
    cell_mask = [
        all(
            cell_filters.get(key, str(value)) == str(value) for key, value in cell._asdict().items()
        )
        for cell in trials.cells
    ]
    trial_mask = np.array(cell_mask, dtype=bool)[trials.cell]
    if "category" in cell_filters:
        trial_mask &= (trials.table["category"] == cell_filters["category"]).to_numpy()
    orders = list(ORDER_LABELS)[0 if trials.participants and trials.models else -1 :]
    order = next(
        (order_key for order_key in orders if order_key == request.GET.get("order")), orders[0]
    )
    stimulus_codes = rank_stimuli(trials, order, trial_mask).tolist()
    page = Paginator(stimulus_codes, CARDS_PER_PAGE).get_page(request.GET.get("page"))
    return render_page(
        request,
        "dashboard/disagreements.html",
        f"Stimuli of {study}",
        study=study,
        page=page,
        cards=build_cards(study, describe_stimuli(trials, list(page))),
        observer_styles=get_observer_styles(report.models, report.trials.groups),
        groups=report.trials.groups,
        filters=cell_filters,
        query=report_filters.build_query_string(),
        orders=[
            FilterLink(
                ORDER_LABELS[order_key],
                order_key == order,
                report_filters.build_query_string(order=order_key, **cell_filters),
            )
            for order_key in orders
        ],
        scoring_switches=report_filters.list_scoring_links(
            report.has_groups, order=order, **cell_filters
        ),
        model_switches=report_filters.list_model_links(report.models, order=order, **cell_filters),
    )


@handle_analysis_errors
def show_stimulus_results(request: HttpRequest, study: Study, stimulus_id: int) -> HttpResponse:
    from psychophysics.analysis.disagreement import StimulusAnswers, describe_stimuli, rank_stimuli
    from tachisto.reports.cards import build_card
    from tachisto.reports.styles import get_observer_styles

    stimuli = Stimulus.objects.filter(target__study=study).select_related(
        "target__annotation__photo"
    )
    stimulus = get_object_or_404(stimuli, pk=stimulus_id)
    target, report_filters = stimulus.target, ReportFilters.from_request(request)
    report = report_filters.build_report(study)
    trial_mask = (report.trials.table["target"] == str(target.pk)).to_numpy()
    stimulus_answers = describe_stimuli(
        report.trials, rank_stimuli(report.trials, "hardest", trial_mask).tolist()
    )
    answers_by_stimulus = {answers.stimulus: answers for answers in stimulus_answers}

    def build_variant_card(variant: Stimulus) -> Any:
        key = str(variant.pk)
        empty_answers = StimulusAnswers(key, target.category, target.size, variant.condition, ())
        return build_card(study, answers_by_stimulus.get(key, empty_answers), variant)

    source_stimulus = study.find_source_stimulus(stimulus)
    return render_page(
        request,
        "dashboard/stimulus.html",
        f"{target.category}: {format_cell(target.size, stimulus.condition)}",
        study=study,
        card=build_variant_card(stimulus),
        siblings=[
            build_variant_card(sibling)
            for sibling in stimuli.filter(target=target).order_by("pk")
            if sibling != stimulus
        ],
        timeline=serialize_timeline(study, stimulus),
        key=report.table_builder.keys.describe_target(target.pk),
        beliefs=_list_top_predictions(source_stimulus, report.trials.observers)
        if source_stimulus
        else [],
        real=source_stimulus,
        observer_styles=get_observer_styles(report.models, report.trials.groups),
        groups=report.trials.groups,
        query=report_filters.build_query_string(),
    )


def _list_top_predictions(
    stimulus: Stimulus, observers: list[str]
) -> list[tuple[str, list[tuple[str, float]]]]:
    """Return the most probable labels for `stimulus` of each model in `observers`."""
    ranker = AnswerRanker(stimulus.target.study)
    predictions = Prediction.objects.filter(stimulus=stimulus, model__name__in=observers)
    return sorted(
        (model_name, ranker.rank_answers(probabilities, stimulus.pk)[:MAX_DISPLAYED_LABELS])
        for model_name, probabilities in predictions.values_list("model__name", "probabilities")
        if probabilities
    )
