"""Accuracy by cell, by category and overall."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from psychophysics.analysis.jackknife import (
    UPPER_QUANTILE,
    AccuracyMeans,
    NumericArray,
    VarianceEstimate,
    to_finite_float,
)
from psychophysics.analysis.trials import EncodedTrials, encode_text, get_natural_sort_key

NORMAL_CRITICAL_VALUE = float(special.ndtri(UPPER_QUANTILE))


@dataclass(frozen=True)
class CellAccuracy:
    observer: str
    size: float | None
    condition: str
    trials: int
    accuracy: float
    sem: float | None
    low: float
    high: float


@dataclass(frozen=True)
class CategoryAccuracy:
    observer: str
    category: str
    trials: int
    accuracy: float
    low: float
    high: float


@dataclass(frozen=True)
class ObserverAccuracy:
    """Overall accuracy: `accuracy` weights trials equally, and `mean_over_cells` cells."""

    name: str
    kind: str
    trials: int
    accuracy: float
    mean_over_cells: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class ParticipantGroup:
    observer: str
    participants: int


def compute_wilson_interval(
    accuracy: NumericArray,
    variance_estimate: VarianceEstimate,
    trial_counts: NumericArray,
    target_counts: NumericArray,
) -> NumericArray:
    """Return the 95% Wilson limits of `accuracy`, at an effective sample size.

    The effective size is p(1 - p) / variance, times (z / t)² for the degrees of freedom of
    `variance_estimate`, clipped to [1, `trial_counts`]. Where the variance is zero, as when all
    answers are correct or all incorrect, it is `target_counts`.
    """
    has_variance = variance_estimate.variance > 1e-20
    effective_counts = (
        accuracy * (1 - accuracy) / np.where(has_variance, variance_estimate.variance, 1)
    )
    effective_counts = np.where(
        has_variance,
        effective_counts * (NORMAL_CRITICAL_VALUE / variance_estimate.critical_value) ** 2,
        target_counts,
    )
    adjustment = NORMAL_CRITICAL_VALUE**2 / np.maximum(
        np.minimum(effective_counts, trial_counts), 1
    )
    centre = accuracy + adjustment / 2
    half_width = np.sqrt(adjustment * accuracy * (1 - accuracy) + adjustment**2 / 4)
    low, high = (centre - half_width) / (1 + adjustment), (centre + half_width) / (1 + adjustment)
    return np.array([np.clip(low, 0, accuracy), np.clip(high, accuracy, 1)])


def compute_accuracy_intervals(means: AccuracyMeans) -> NumericArray:
    """Return the lower and upper 95% confidence limits of each column of `means`."""
    return compute_wilson_interval(
        means.mean, means.estimate_variance(), means.count * 1.0, means.target_counts * 1.0
    )


def compute_sem(accuracy: NumericArray | float, trial_count: NumericArray | int) -> Any:
    """Return the standard error over trials, which is NaN for a `trial_count` under 2."""
    return np.sqrt(accuracy * (1 - accuracy) / np.where(trial_count > 1, trial_count - 1, np.nan))


def compute_cell_accuracies(trials: EncodedTrials) -> list[CellAccuracy]:
    means = trials.means
    low, high = compute_accuracy_intervals(means).tolist()
    sem = compute_sem(means.mean, means.count)
    trial_counts, accuracies = means.count.tolist(), means.mean.tolist()
    return [
        CellAccuracy(
            name,
            *cell,
            trial_counts[column],
            accuracies[column],
            to_finite_float(sem[column]),
            low[column],
            high[column],
        )
        for observer, name in enumerate(trials.observers)
        for cell, column in trials.get_columns(observer).items()
    ]


def compute_category_accuracies(trials: EncodedTrials) -> list[CategoryAccuracy]:
    category_codes, categories = encode_text(trials.table["category"], get_natural_sort_key)
    if len(categories) == 1:
        return []
    means = trials.compute_means_by(category_codes, len(categories))
    pairs = ((name, category_name) for name in trials.observers for category_name in categories)
    rows = zip(
        means.count.tolist(),
        means.mean.tolist(),
        *compute_accuracy_intervals(means).tolist(),
        strict=True,
    )
    return [
        CategoryAccuracy(name, category_name, *row)
        for (name, category_name), row in zip(pairs, rows, strict=True)
        if category_name and row[0]
    ]


def compute_observer_accuracies(trials: EncodedTrials) -> list[ObserverAccuracy]:
    """Return the overall accuracy of each participant group (kind `people`) and each model."""
    means, rows = trials.means, []
    observer_columns = [
        list(trials.get_columns(index).values()) for index in range(len(trials.observers))
    ]
    column_weights = [
        dict(zip(index, means.count[index] / means.count[index].sum(), strict=True))
        for index in observer_columns
    ]
    trial_counts = np.array([means.count[index].sum() for index in observer_columns])
    accuracy = np.array(
        [means.correct_count[index].sum() for index in observer_columns]
    ) / np.maximum(trial_counts, 1)
    target_counts = np.array([means.count_targets(index) for index in observer_columns])
    low, high = compute_wilson_interval(
        accuracy, means.estimate_variance(column_weights), trial_counts, target_counts
    ).tolist()
    for index, name in enumerate(trials.observers):
        if observer_columns[index]:
            statistics = (
                int(trial_counts[index]),
                float(accuracy[index]),
                float(means.mean[observer_columns[index]].mean()),
            )
            kind = "people" if index < trials.group_count else "model"
            rows.append(ObserverAccuracy(name, kind, *statistics, low[index], high[index]))
    return rows


def list_groups(trials: EncodedTrials) -> list[ParticipantGroup]:
    return [
        ParticipantGroup(name, participant_count)
        for index, name in enumerate(trials.groups)
        if (participant_count := len(pd.unique(trials.participant[trials.observer == index])))
    ]


def count_participant_trials(
    trials: EncodedTrials, group_index: int | None = None
) -> tuple[NumericArray, NumericArray]:
    """Return trial counts and correct counts, with a row per participant and a column per cell.

    `group_index` selects one participant group. Participants without trials are omitted.
    """
    is_selected = trials.is_human if group_index is None else trials.observer == group_index
    shape = len(trials.participants), len(trials.cells)
    flat_indices = trials.participant[is_selected] * shape[1] + trials.cell[is_selected]
    trial_counts, correct_counts = (
        np.bincount(flat_indices, weights, shape[0] * shape[1]).reshape(shape).astype(float)
        for weights in (None, trials.correct[is_selected])
    )
    has_trials = trial_counts.any(axis=1)
    return trial_counts[has_trials], correct_counts[has_trials]


def compute_participant_accuracies(trials: EncodedTrials) -> list[ObserverAccuracy]:
    trial_counts, correct_counts = count_participant_trials(trials)
    total_counts = trial_counts.sum(axis=1)
    mean_over_cells = (correct_counts / np.maximum(trial_counts, 1)).sum(axis=1) / (
        trial_counts > 0
    ).sum(axis=1)
    columns = total_counts.astype(int), correct_counts.sum(axis=1) / total_counts, mean_over_cells
    rows = zip(trials.participants, *(column.tolist() for column in columns), strict=True)
    return [ObserverAccuracy(name, "person", *statistics) for name, *statistics in rows]
