"""Models by experiment, as in Table 1 of Zhang et al. (2020), with each noise ceiling."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from django.http import HttpRequest, HttpResponse

from psychophysics.admin.pages import render_page
from psychophysics.analysis.accuracy import compute_observer_accuracies
from psychophysics.analysis.agreement import compute_agreements
from psychophysics.csv_io import iter_csv_chunks
from psychophysics.errors import UserError
from psychophysics.models import Study
from psychophysics.reserved_names import PEOPLE
from tachisto.dashboard.access import require_researcher
from tachisto.reports import formatting, tables
from tachisto.reports.filters import FilterLink, ReportFilters
from tachisto.reports.formatting import MISSING_VALUE
from tachisto.reports.serializers import serialize_row
from tachisto.reports.styles import get_observer_styles
from tachisto.reports.tables import (
    FormattedEstimate,
    ObserverLabel,
    ReportTable,
    build_published_experiments_table,
)

MAX_STUDIES = 12
MEASURE_TITLES = (
    "Accuracy, mean over cells",
    "Correlation with people, r",
    "Gap from people, points",
    "Error consistency with people, κ",
)


@dataclass(frozen=True)
class ExperimentColumn:
    label: str
    figures: dict[str, list[FormattedEstimate]]  # by observer, one for each title
    records: list[dict[str, object]]
    notes: list[str]
    is_coco: bool = False
    has_groups: bool = False


@require_researcher
def show_experiments(request: HttpRequest) -> HttpResponse:
    visible_studies = Study.filter_visible_to(request.user).exclude(kind=Study.Kind.LABELLING)
    studies = list(visible_studies.exclude(state=Study.State.BUILDING).order_by("-pk"))
    requested_slugs = request.GET.getlist("study") or [
        study.slug for study in studies if not study.is_rehearsal
    ]
    selected_studies = [study for study in studies if study.slug in requested_slugs][:MAX_STUDIES]
    selected_studies.sort(key=lambda study: (study.design.experiment or "~", study.slug))
    filters, selected_slugs = (
        ReportFilters.from_request(request),
        {study.slug for study in selected_studies},
    )
    columns = [column for study in selected_studies for column in _build_columns(study, filters)]
    if request.GET.get("format") == "csv":
        return _build_csv_response(columns)
    observers = list(dict.fromkeys(name for column in columns for name in column.figures))
    return render_page(
        request,
        "dashboard/experiments.html",
        "Models by experiment",
        study_switches=[
            FilterLink(
                study.slug,
                study.slug in selected_slugs,
                filters.build_query_string(study=sorted(selected_slugs ^ {study.slug}) or [""]),
            )
            for study in studies
        ],
        scoring_switches=filters.list_scoring_links(
            any(column.has_groups for column in columns), study=sorted(selected_slugs)
        ),
        csv=filters.build_query_string(study=sorted(selected_slugs), format="csv"),
        is_full=len(selected_studies) == MAX_STUDIES,
        tables=_build_measure_tables(columns, observers) if observers else [],
        notes=[f"{column.label}: {note}" for column in columns for note in column.notes],
        observer_styles=get_observer_styles(name for name in observers if name != PEOPLE),
    )


def _build_columns(study: Study, filters: ReportFilters) -> list[ExperimentColumn]:
    """Build one column per participant group, with the group's own values in the row `people`."""
    experiment = study.design.experiment
    label = f"{experiment} · {study}" if experiment else study.slug
    label += " (simulated)" * study.is_rehearsal
    try:
        report = filters.build_report(study)
    except UserError as error:
        return [ExperimentColumn(label, {}, [], [str(error)])]
    metadata = {"study": study.slug, "experiment": experiment, "simulated": report.simulated}
    metadata |= {"strict": report.strict, "excluded_people_counted": report.include_excluded}
    metadata |= {"groups_pooled": report.pool_groups}
    accuracies = {
        row.name: row.mean_over_cells for row in compute_observer_accuracies(report.trials)
    }
    all_agreements, columns = compute_agreements(report.trials), []
    for group in report.trials.groups:
        group_agreements, figures_by_observer, records = (
            [agreement for agreement in all_agreements if agreement.reference == group],
            {},
            [],
        )
        notes = [note.text for note in report.notes] + tables.list_agreement_notes(group_agreements)
        for agreement in (
            agreement for agreement in group_agreements if agreement.observer in accuracies
        ):
            accuracy = FormattedEstimate(formatting.format_percent(accuracies[agreement.observer]))
            row_name = PEOPLE if agreement.observer == group else agreement.observer
            figures_by_observer[row_name] = [accuracy, *tables.format_agreement_measures(agreement)]
            statistics = {
                key: value for key, value in serialize_row(agreement).items() if key != "why_not"
            }
            records.append(
                metadata | statistics | {"mean_over_cells": accuracies[agreement.observer]}
            )
            if tables.has_unshared_stimuli(agreement):
                coverage = tables.format_coverage(agreement)
                notes.append(f"{agreement.observer} is compared with people on {coverage} stimuli.")
        title = f"{label} · {group}" if report.trials.group_count > 1 else label
        is_coco = bool(report.published)
        columns.append(
            ExperimentColumn(title, figures_by_observer, records, notes, is_coco, report.has_groups)
        )
    return columns


def _build_measure_tables(
    columns: Sequence[ExperimentColumn], observers: list[str]
) -> list[ReportTable]:
    observers = sorted(observers, key=lambda name: (name != PEOPLE, name))
    header = ["Observer", *(column.label for column in columns)]
    measure_tables = [
        ReportTable(
            title,
            header,
            [
                [
                    ObserverLabel(name),
                    *(
                        column.figures[name][index] if name in column.figures else MISSING_VALUE
                        for column in columns
                    ),
                ]
                for name in observers
            ],
        )
        for index, title in enumerate(MEASURE_TITLES)
    ]
    return measure_tables + [build_published_experiments_table()] * any(
        column.is_coco for column in columns
    )


def _build_csv_response(columns: Sequence[ExperimentColumn]) -> HttpResponse:
    table = pd.DataFrame([record for column in columns for record in column.records])
    headers = {"Content-Disposition": 'attachment; filename="models-by-experiment.csv"'}
    return HttpResponse(iter_csv_chunks(table), "text/csv; charset=utf-8", headers=headers)
