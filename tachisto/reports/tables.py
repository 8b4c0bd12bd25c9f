"""The dashboard's tables, as formatted text for both HTML and the terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from psychophysics.analysis.agreement import Agreement
from psychophysics.analysis.contrasts import Contrast
from psychophysics.analysis.summary import AnalysisSummary
from psychophysics.analysis.trials import Cell
from psychophysics.context_paper import published
from psychophysics.trial_table.builder import ExclusionCounts
from tachisto.reports.formatting import (
    MISSING_VALUE,
    format_cell,
    format_decimal,
    format_interval,
    format_p_value,
    format_percent,
    format_percentage_points,
    format_probability,
    format_size,
)
from tachisto.simulation.power import TARGET_POWER

if TYPE_CHECKING:
    from tachisto.simulation.power import PowerCurve

MEASURE_LABELS = {"correlation": "r", "gap": "gap", "kappa": "κ"}
KAPPA_METHOD_NOTES = {
    "pairwise": "κ is the mean over pairs of observers, as everyone saw the same stimuli.",
    "pooled": "κ pools all pairs of trials on one stimulus, as each person saw a subset.",
}
POOLED_TRIALS_NOTE = (
    "For comparison with Zhang et al. (2020), who take trials as independent. "
    "Contrasts has the tests that allow for participants and targets."
)


@dataclass(frozen=True)
class FormattedEstimate:
    """A formatted number with a secondary line, usually its confidence interval."""

    text: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


@dataclass(frozen=True)
class ObserverLabel:
    """An observer's name, which HTML pages render with the observer's colour and symbol."""

    observer: str

    def __str__(self) -> str:
        return self.observer


TableEntry = str | FormattedEstimate | ObserverLabel


@dataclass(frozen=True)
class ReportTable:
    title: str
    header: Sequence[TableEntry]
    rows: Sequence[Sequence[TableEntry]]
    text_column_count: int = 1  # The number of leading columns that are not numeric.
    notes: Sequence[str] = ()


def format_estimate(
    format_value: Any, value: float | None, low: float | None, high: float | None
) -> FormattedEstimate:
    return FormattedEstimate(
        format_value(value), format_interval(format_value(low), format_value(high))
    )


def format_agreement_measures(row: Agreement) -> list[FormattedEstimate]:
    return [
        format_estimate(format_decimal, row.correlation, row.correlation_low, row.correlation_high),
        format_estimate(format_percentage_points, row.gap, row.gap_low, row.gap_high),
        format_estimate(format_decimal, row.kappa, row.kappa_low, row.kappa_high),
    ]


def has_unshared_stimuli(row: Agreement) -> bool:
    return not row.shared_stimuli == row.observer_stimuli == row.reference_stimuli


def format_coverage(row: Agreement) -> str:
    """Format the count of shared stimuli, out of those that either observer answered."""
    if row.shared_stimuli is None:
        return MISSING_VALUE
    total = (row.observer_stimuli or 0) + (row.reference_stimuli or 0) - row.shared_stimuli
    return f"{row.shared_stimuli:,} of {total:,}"


def list_agreement_notes(rows: Sequence[Agreement]) -> list[str]:
    """List the κ methods used in `rows`, and the reason for each missing measure."""
    reasons: dict[str, dict[str, list[str]]] = {}
    for row in rows:
        name = "the ceiling" if row.observer == row.reference else row.observer
        for measure, reason in row.undefined_reasons.items():
            reasons.setdefault(reason, {}).setdefault(name, []).append(MEASURE_LABELS[measure])
    notes = [
        KAPPA_METHOD_NOTES[key] for key in dict.fromkeys(row.kappa_method for row in rows) if key
    ]
    for reason, missing_by_observer in reasons.items():
        measures = " or ".join(
            dict.fromkeys(
                key for missing_measures in missing_by_observer.values() for key in missing_measures
            )
        )
        observer_clause = f" for {' or '.join(missing_by_observer)}" * (
            len(missing_by_observer) < len(rows)
        )
        notes.append(f"No {measures}{observer_clause}: {reason}.")
    if observers_without_stimuli := dict.fromkeys(
        row.observer
        for row in rows
        if row.observer != row.reference and row.gap is not None and row.shared_stimuli is None
    ):
        notes.append(
            "Trials without a stimulus are compared by whole cells: "
            f"{', '.join(observers_without_stimuli)}."
        )
    return notes


def build_agreement_tables(summary: AnalysisSummary) -> list[ReportTable]:
    """Build one agreement table per participant group."""
    tables = []
    for group in dict.fromkeys(row.reference for row in summary.agreement):
        agreements = [row for row in summary.agreement if row.reference == group]
        rows: list[list[TableEntry]] = [
            [ObserverLabel(row.observer), *format_agreement_measures(row), format_coverage(row)]
            for row in agreements
        ]
        header = ["Observer", "r", "Gap, points", "κ", "Shared stimuli"]
        ceiling_note = f"The {group} row is the noise ceiling: the agreement between participants."
        notes = [ceiling_note, *list_agreement_notes(agreements)]
        tables.append(ReportTable(f"Agreement with {group}", header, rows, notes=notes))
    return tables


def build_observer_table(summary: AnalysisSummary) -> ReportTable:
    rows: list[list[TableEntry]] = [
        [
            ObserverLabel(row.name),
            f"{row.trials:,}",
            format_estimate(format_percent, row.accuracy, row.low, row.high),
            format_percent(row.mean_over_cells),
        ]
        for row in summary.observers
        if row.kind != "person"
    ]
    return ReportTable("Accuracy", ["Observer", "Trials", "Correct", "Mean over cells"], rows)


def build_cell_table(summary: AnalysisSummary, cells: Sequence[Cell]) -> ReportTable:
    estimates = {
        ((row.size, row.condition), row.observer): format_estimate(
            format_percent, row.accuracy, row.low, row.high
        )
        for row in summary.cells
    }
    return _build_cell_by_observer_table("Accuracy by size and condition", estimates, cells)


def build_ratio_table(summary: AnalysisSummary, cells: Sequence[Cell]) -> ReportTable:
    estimates = {
        ((row.size, f"{row.condition} / {row.baseline}"), row.observer): format_estimate(
            format_decimal, row.ratio, row.low, row.high
        )
        for row in summary.ratios
    }
    lacks_ratio = any(row.ratio is None for row in summary.ratios)
    notes = ["There is no ratio where no answer in minimal context was correct."] * lacks_ratio
    labels = {
        (row.size, row.condition): f"{row.condition} / {row.baseline}" for row in summary.ratios
    }
    ordered_cells = [Cell(cell.size, labels[cell]) for cell in cells if cell in labels]
    return _build_cell_by_observer_table("How much context helps", estimates, ordered_cells, notes)


def build_contrast_table(summary: AnalysisSummary) -> ReportTable:
    rows: list[list[TableEntry]] = [
        [
            *_format_contrast_labels(row),
            format_estimate(format_percentage_points, row.difference, row.low, row.high),
            MISSING_VALUE
            if row.t is None
            else f"t({format_decimal(row.df, 1)}) = {format_decimal(row.t)}",
            format_p_value(row.p),
            format_p_value(row.p_holm),
        ]
        for row in summary.contrasts
    ]
    header = ["Observer", "Contrast", "Size", "Difference, points", "t", "p", "p, Holm"]
    notes = ["The interval and p come from one estimate, which resamples participants and targets."]
    if any(row.p is None for row in summary.contrasts):
        notes.append("A difference that does not vary over targets or participants has neither.")
    return ReportTable("Contrasts", header, rows, text_column_count=3, notes=notes)


def build_rank_sum_table(summary: AnalysisSummary) -> ReportTable:
    rows: list[list[TableEntry]] = [
        [
            *_format_contrast_labels(row),
            format_decimal(row.rank_sum_z),
            format_p_value(row.rank_sum_p),
            format_p_value(row.rank_sum_p_holm),
        ]
        for row in summary.contrasts
    ]
    header = ["Observer", "Contrast", "Size", "Rank-sum z", "p", "p, Holm"]
    title = "The paper's rank-sum tests, over pooled trials"
    return ReportTable(title, header, rows, text_column_count=3, notes=[POOLED_TRIALS_NOTE])


def _format_contrast_labels(row: Contrast) -> list[TableEntry]:
    size = "all" if row.size is None else format_size(row.size)
    return [ObserverLabel(row.observer), f"{row.condition} − {row.baseline}", size]


def build_anova_table(summary: AnalysisSummary) -> ReportTable:
    rows: list[list[TableEntry]] = [
        [
            ObserverLabel(row.observer),
            row.design,
            ", ".join(row.conditions),
            row.effect,
            f"F({row.df}, {row.df_error}) = {format_decimal(row.f)}",
            format_p_value(row.p),
        ]
        for row in summary.anova
    ]
    header = ["Observer", "Design", "Conditions", "Effect", "F", "p"]
    note = (
        f"{POOLED_TRIALS_NOTE} Type III. A two-way test leaves out any condition that lacks a size."
    )
    return ReportTable(
        "The paper's ANOVA, over pooled trials", header, rows, text_column_count=4, notes=[note]
    )


def build_confusion_tables(summary: AnalysisSummary, max_rows: int = 8) -> list[ReportTable]:
    rows: dict[str, list[list[TableEntry]]] = {}
    for row in summary.confusions:
        entries: list[TableEntry] = [
            row.category,
            row.answer,
            f"{row.trials:,}",
            f"{row.fraction:.0%}",
        ]
        rows.setdefault(row.observer, []).append(entries)
    header = ["Category", "Answer", "Trials", "Proportion"]
    return [
        ReportTable(name, header, observer_rows[:max_rows], text_column_count=2)
        for name, observer_rows in rows.items()
    ]


def build_exclusion_table(exclusion_counts: ExclusionCounts) -> ReportTable:
    (_, recruited_count), *participant_steps = exclusion_counts.participants
    (_, recorded_count), *trial_steps = exclusion_counts.trials
    counts = [dict(participant_steps), dict(trial_steps)]
    labels = sorted(counts[0] | counts[1], key=lambda label: label == participant_steps[-1][0])
    rows = [
        ["Recruited", f"{recruited_count:,}", f"{recorded_count:,}"],
        *(
            [
                label,
                *(
                    f"{step_counts[label]:,}" if label in step_counts else MISSING_VALUE
                    for step_counts in counts
                ),
            ]
            for label in labels
        ),
    ]
    return ReportTable("From recruited to analysed", ["Step", "People", "Trials"], rows)


def build_published_table() -> ReportTable:
    rows = [[name, *map(format_percent, row)] for name, row in published.HUMAN_ACCURACY_B5.items()]
    header = ["Condition", *(f"Size {size}" for size in published.SIZES)]
    note = f"{published.SOURCE}. They saw other photos: a reference, not a replication."
    return ReportTable("Published reference", header, rows, notes=[note])


def build_published_experiments_table() -> ReportTable:
    rows = [[*names, *map(format_decimal, row)] for names, row in published.TABLE_1.items()]
    note = (
        f"{published.TABLE_1_SOURCE}. They saw other photos: a reference, not a replication. "
        "People's means predate a scoring fix by the authors, after which B5 is 0.51."
    )
    header = ["Measure", "Observer", *published.TABLE_1_EXPERIMENTS]
    return ReportTable("Published reference", header, rows, text_column_count=2, notes=[note])


def build_power_table(curve: PowerCurve) -> ReportTable:
    rows = [
        [
            str(point.participants),
            format_probability(point.power),
            f"± {format_percentage_points(point.margin)}",
        ]
        for point in curve.points
    ]
    note = (
        f"For a true difference of {format_percentage_points(curve.difference)} points, "
        f"at two-sided α = 0.05. Accuracy is taken from {curve.source}."
    )
    header = ["Participants", "Power", "95% interval, points"]
    return ReportTable(
        f"Power: {curve.contrast_label}", header, rows, text_column_count=0, notes=[note]
    )


def _build_cell_by_observer_table(
    title: str,
    estimates: Mapping[tuple[tuple[float | None, str], str], FormattedEstimate],
    cells: Sequence[Cell],
    notes: Sequence[str] = (),
) -> ReportTable:
    observers = dict.fromkeys(observer for _, observer in estimates)
    rows: list[list[TableEntry]] = [
        [format_cell(*cell), *(estimates.get((cell, name), MISSING_VALUE) for name in observers)]
        for cell in cells
    ]
    return ReportTable(title, ["Cell", *map(ObserverLabel, observers)], rows, notes=notes)


def describe_power(curve: PowerCurve) -> str:
    """State the fewest simulated participants that reach `TARGET_POWER`, or why none do."""
    if not curve.points:
        return "Too few targets have this contrast to compute a confidence interval."
    if abs(curve.difference) < 1e-9:
        return (
            "The assumed accuracy is equal in both conditions, so this is the false "
            "positive rate. Give a difference to detect, or take accuracy from a model."
        )
    for point in curve.points:
        if point.power >= TARGET_POWER:
            return (
                f"{point.participants} participants give {format_probability(point.power)} power."
            )
    last_point = curve.points[-1]
    return (
        f"Even {last_point.participants} participants give only {last_point.power:.0%} power. "
        "More targets will help more than more participants."
    )
