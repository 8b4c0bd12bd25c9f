"""The template context that the Results tab and the HTML report share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from psychophysics.participation.frames import get_frame_url
from psychophysics.text_formatting import format_count
from tachisto.reports import tables
from tachisto.reports.cards import build_cards
from tachisto.reports.charts import ChartBuilder, LinkBuilder, serialize_chart
from tachisto.reports.formatting import format_percent
from tachisto.reports.report import Report


@dataclass(frozen=True)
class AgreementSummary:
    label: str
    measures: list[tuple[str, tables.FormattedEstimate]]
    coverage: str  # empty unless some stimuli are not shared


@dataclass(frozen=True)
class ObserverSummary:
    observer: str
    size: str
    accuracy: tables.FormattedEstimate
    agreements: list[AgreementSummary]


def build_results_context(
    report: Report,
    build_link: LinkBuilder,
    sem: bool = False,
    get_frame_url: Callable[[str], str] = get_frame_url,
    layout: str = "",
) -> dict[str, Any]:
    summary, study, chart_builder = (
        report.summary,
        report.study,
        ChartBuilder(report, build_link, sem),
    )
    charts_by_name = {
        "accuracy": chart_builder.build_accuracy_chart(layout),
        "against_people": chart_builder.build_model_human_chart(),
        "categories": chart_builder.build_category_chart(),
        "response_times": chart_builder.build_response_time_chart(),
    }
    galleries = (
        ("People correct, models incorrect", "people-ahead", summary.people_ahead),
        ("Models correct, people incorrect", "models-ahead", summary.models_ahead),
    )
    keys = report.table_builder.keys.list_main_target_keys()
    return {
        "study": study,
        "report": report,
        "sem": sem,
        "observer_styles": chart_builder.styles,
        "has_people": bool(report.trials.participants),
        "has_models": bool(report.trials.models),
        "groups": report.trials.groups,
        "has_stimuli": len(report.trials.stimuli) > 1,
        "recruited": report.table_builder.exclusion_counts.participants[0][1],
        "headlines": _build_observer_summaries(report),
        "figure_title": _format_figure_title(report),
        "lacking": _list_omission_reasons(report),
        "charts": {name: serialize_chart(chart) for name, chart in charts_by_name.items() if chart},
        "galleries": [
            (title, build_link(order=order), build_cards(study, stimulus_answers, get_frame_url))
            for title, order, stimulus_answers in galleries
            if stimulus_answers
        ],
        "agreement_tables": tables.build_agreement_tables(summary),
        "ratios": tables.build_ratio_table(summary, report.trials.cells),
        "confusions": tables.build_confusion_tables(summary),
        "numbers": [
            tables.build_observer_table(summary),
            tables.build_cell_table(summary, report.trials.cells),
            tables.build_contrast_table(summary),
            tables.build_rank_sum_table(summary),
            tables.build_anova_table(summary),
        ],
        "funnel": tables.build_exclusion_table(report.table_builder.exclusion_counts),
        "published": tables.build_published_table() if report.published else None,
        "targets": len(keys),
        "labelled": sum(not key.lacks_labels for key in keys),
    }


def _format_figure_title(report: Report) -> str:
    design = report.study.design
    return ": ".join(filter(None, [design.experiment, design.title])) or "Accuracy"


def _list_omission_reasons(report: Report) -> list[str]:
    """Return the reason for each dashboard section that is omitted."""
    summary, trials = report.summary, report.trials
    reasons = {
        "Accuracy by category needs trials that name their category.": summary.categories,
        "Confusions need incorrect typed answers, with their category.": summary.confusions,
        "Response times need people's trials that were timed.": summary.response_times,
        "Contrasts and tests need at least two cells.": len(trials.cells) > 1,
        "The galleries need a stimulus on which people and a model disagree.": (
            summary.people_ahead or summary.models_ahead
        ),
    }
    return [reason for reason, is_present in reasons.items() if summary.cells and not is_present]


def _build_observer_summaries(report: Report) -> list[ObserverSummary]:
    participant_counts = {group.observer: group.participants for group in report.summary.groups}
    summaries = []
    for row in report.summary.observers:
        if row.kind == "person":
            break
        sample_size_text = format_count(row.trials, "trial")
        if participant_count := participant_counts.get(row.name):
            sample_size_text = (
                f"{format_count(participant_count, 'person', 'people')} · {sample_size_text}"
            )
        accuracy = tables.format_estimate(format_percent, row.accuracy, row.low, row.high)
        agreements = [
            AgreementSummary(
                "Ceiling"
                if agreement.observer == agreement.reference
                else f"With {agreement.reference}",
                list(
                    zip(
                        tables.MEASURE_LABELS.values(),
                        tables.format_agreement_measures(agreement),
                        strict=True,
                    )
                ),
                tables.format_coverage(agreement) if tables.has_unshared_stimuli(agreement) else "",
            )
            for agreement in report.summary.agreement
            if agreement.observer == row.name
        ]
        summaries.append(ObserverSummary(row.name, sample_size_text, accuracy, agreements))
    return summaries
