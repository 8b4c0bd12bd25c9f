"""Compare pairs of conditions: accuracy differences, their tests, and the full/minimal ratio."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import erfc, sqrt

import numpy as np

from psychophysics.analysis.jackknife import NumericArray, to_finite_float
from psychophysics.analysis.trials import Cell, EncodedTrials

CONTROL_CONDITIONS = ("minimal", "full")


@dataclass(frozen=True)
class Contrast:
    """Accuracy in `condition` minus `baseline`. `size` is None for the mean over shared sizes.

    `t`, `df`, `p` and `p_holm` test `difference`, with the variance that gives `low` and `high`.
    The `rank_sum` fields are the paper's test, which pools trials and treats them as independent.
    """

    observer: str
    size: float | None
    condition: str
    baseline: str
    difference: float
    low: float | None
    high: float | None
    t: float | None
    df: float | None
    p: float | None
    p_holm: float | None
    rank_sum_z: float | None
    rank_sum_p: float | None
    rank_sum_p_holm: float | None


@dataclass(frozen=True)
class Ratio:
    observer: str
    size: float | None
    condition: str
    baseline: str
    ratio: float | None
    low: float | None
    high: float | None


def list_planned_pairs(
    conditions: Sequence[str], baseline: str | None = None
) -> list[tuple[str, str]]:
    """Pair each condition with the controls (else `baseline`), and masked with unmasked ones."""
    controls = [name for name in CONTROL_CONDITIONS if name in conditions]
    controls = controls or ([baseline] if baseline else list(conditions[:1]))
    test_conditions = [name for name in conditions if name not in controls]
    pairs = [
        *_list_context_pairs(conditions),
        *((name, control) for name in test_conditions for control in controls),
    ]
    pairs += [
        (name, name.removesuffix("-masked")) for name in test_conditions if name.endswith("-masked")
    ]
    if len(test_conditions) == 2:
        pairs.append((min(test_conditions), max(test_conditions)))
    unique_pairs: dict[
        frozenset[str], tuple[str, str]
    ] = {}  # a mirrored pair would inflate Holm's p
    for pair in pairs:
        unique_pairs.setdefault(frozenset(pair), pair)
    return [pair for pair in unique_pairs.values() if pair[1] in conditions]


def compute_contrasts(trials: EncodedTrials) -> list[Contrast]:
    means, comparisons = trials.means, []
    for observer_index, name in enumerate(trials.observers):
        columns = trials.get_columns(observer_index)
        for pair in list_planned_pairs(trials.conditions, trials.baseline):
            columns_by_size = dict(_iter_columns_by_size(columns, *pair))
            groups = [(size, [column_pairs]) for size, column_pairs in columns_by_size.items()]
            if len(columns_by_size) > 1 and None not in columns_by_size:
                groups.insert(0, (None, list(columns_by_size.values())))
            comparisons += [
                (name, size, pair, np.array(column_pairs).T) for size, column_pairs in groups
            ]
    if not comparisons:
        return []

    comparison_columns = [column_pairs for *_, column_pairs in comparisons]
    variance_estimate = means.estimate_variance(
        [build_difference_weights(*column_pairs) for column_pairs in comparison_columns]
    )
    difference = np.array(
        [
            np.mean(means.mean[condition_columns] - means.mean[baseline_columns])
            for condition_columns, baseline_columns in comparison_columns
        ]
    )
    low, high = np.clip(
        [difference - variance_estimate.margin, difference + variance_estimate.margin], -1, 1
    )
    t, p = variance_estimate.test_against_zero(difference)
    df = np.where(np.isfinite(t), variance_estimate.degrees_of_freedom, np.nan)
    z, rank_sum_p = np.array(
        [
            compute_rank_sum_test(
                means.correct_count[column_pairs].sum(1), means.count[column_pairs].sum(1)
            )
            for column_pairs in comparison_columns
        ]
    ).T
    observers = np.array([name for name, *_ in comparisons])
    p_holm, rank_sum_p_holm = (_adjust_by_observer(values, observers) for values in (p, rank_sum_p))
    statistics = np.array([low, high, t, df, p, p_holm, z, rank_sum_p, rank_sum_p_holm]).T
    return [
        Contrast(
            name, size, *pair, float(difference[index]), *map(to_finite_float, statistics[index])
        )
        for index, (name, size, pair, _) in enumerate(comparisons)
    ]


def compute_ratios(trials: EncodedTrials) -> list[Ratio]:
    """Return the ratio of full-context to minimal-context accuracy, with a log-scale interval."""
    mean = np.where(trials.means.mean > 0, trials.means.mean, np.nan)
    comparisons = [
        (name, size, pair, full_column, minimal_column)
        for observer_index, name in enumerate(trials.observers)
        for pair in _list_context_pairs(trials.conditions)
        for size, (full_column, minimal_column) in _iter_columns_by_size(
            trials.get_columns(observer_index), *pair
        )
    ]
    if not comparisons:
        return []
    gradients = [
        {full_column: 1 / mean[full_column], minimal_column: -1 / mean[minimal_column]}
        for *_, full_column, minimal_column in comparisons
    ]
    factors = np.exp(trials.means.estimate_variance(gradients).margin)
    rows = []
    for (name, size, pair, full_column, minimal_column), factor in zip(
        comparisons, factors, strict=True
    ):
        ratio = trials.means.mean[full_column] / mean[minimal_column]
        rows.append(
            Ratio(name, size, *pair, *map(to_finite_float, (ratio, ratio / factor, ratio * factor)))
        )
    return rows


def build_difference_weights(
    condition_columns: Sequence[int], baseline_columns: Sequence[int]
) -> dict[int, float]:
    return dict.fromkeys(condition_columns, 1 / len(condition_columns)) | dict.fromkeys(
        baseline_columns, -1 / len(baseline_columns)
    )


def compute_rank_sum_test(
    correct_counts: NumericArray, trial_counts: NumericArray
) -> tuple[float, float]:
    """Return Wilcoxon's rank-sum z and two-sided p, corrected for ties and continuity.

    The outcome is binary, so the two groups' `correct_counts` and `trial_counts` are sufficient.
    """
    total_count, pooled_accuracy = (
        float(trial_counts.sum()),
        correct_counts.sum() / trial_counts.sum(),
    )
    rank_sum_deviation = (
        correct_counts[0] * trial_counts[1] - correct_counts[1] * trial_counts[0]
    ) / 2
    variance = (
        float(trial_counts[0] * trial_counts[1])
        * total_count**2
        * pooled_accuracy
        * (1 - pooled_accuracy)
        / (4 * (total_count - 1))
    )
    if variance == 0:
        return np.nan, np.nan
    z = np.sign(rank_sum_deviation) * max(abs(rank_sum_deviation) - 0.5, 0) / sqrt(variance)
    return z, erfc(abs(z) / sqrt(2))


def apply_holm_correction(p: NumericArray) -> NumericArray:
    order = np.argsort(p)
    sorted_adjusted_p = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(sorted_adjusted_p, 1)[np.argsort(order)]


def _adjust_by_observer(p: NumericArray, observers: NumericArray) -> NumericArray:
    """Apply Holm's correction to the finite `p` of each observer, as one family."""
    adjusted_p = p.copy()
    for name in np.unique(observers):
        in_family = (observers == name) & np.isfinite(p)
        adjusted_p[in_family] = apply_holm_correction(p[in_family])
    return adjusted_p


def _list_context_pairs(conditions: Sequence[str]) -> list[tuple[str, str]]:
    pairs = ((name, name.replace("full", "minimal", 1)) for name in conditions)
    return [pair for pair in pairs if pair[0].startswith("full") and pair[1] in conditions]


def _iter_columns_by_size(
    columns: Mapping[Cell, int], condition: str, baseline: str
) -> Iterator[tuple[float | None, tuple[int, int]]]:
    for cell, column in columns.items():
        if cell.condition == condition and Cell(cell.size, baseline) in columns:
            yield cell.size, (column, columns[Cell(cell.size, baseline)])
