"""Estimate the statistical power of a contrast between two conditions, for a sample size."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from scipy import special

from psychophysics.analysis.contrasts import build_difference_weights
from psychophysics.analysis.jackknife import (
    AccuracyMeans,
    CodeArray,
    NumericArray,
    VarianceEstimate,
)
from psychophysics.analysis.simulation import simulate_correctness

MAX_SIMULATED_STUDIES = 200
SIMULATED_TRIAL_BUDGET = 60_000


@dataclass(frozen=True)
class ContrastDesign:
    """A contrast's stimuli, one array entry each, and the stimulus indices of each trial list.

    `column` is twice the size's index, plus 1 for the baseline condition.
    """

    accuracy: NumericArray
    target: CodeArray
    column: CodeArray
    lists: Sequence[CodeArray]


@dataclass(frozen=True)
class PowerEstimate:
    participants: int
    power: float
    margin: float  # half the width of the difference's 95% interval


def simulate_differences(
    design: ContrastDesign, participant_count: int, study_count: int, generator: np.random.Generator
) -> tuple[float, NumericArray, VarianceEstimate] | None:
    """Return the true difference, and each simulated study's estimate and its variance."""
    trial_lists = list(islice(cycle(design.lists), participant_count))
    stimulus = np.concatenate(trial_lists)
    participant = np.repeat(np.arange(participant_count), [len(indices) for indices in trial_lists])
    accuracy, target, column = (
        design.accuracy[stimulus],
        design.target[stimulus],
        design.column[stimulus],
    )
    column_count = int(design.column.max()) // 2 * 2 + 2
    trial_counts = np.bincount(column, minlength=column_count)
    condition_columns = 2 * np.flatnonzero(trial_counts.reshape(-1, 2).all(axis=1))
    if not condition_columns.size:
        return None
    true_accuracy = np.bincount(column, accuracy, column_count) / np.maximum(trial_counts, 1)

    # All studies are analysed in one pass, with disjoint participant, target and column codes.
    def offset_by_study(code: CodeArray, code_count: int) -> CodeArray:
        return (code + code_count * np.arange(study_count)[:, None]).ravel()

    participant, target, stimulus = (
        offset_by_study(code, int(code.max()) + 1) for code in (participant, target, stimulus)
    )
    correct = simulate_correctness(
        np.tile(accuracy, study_count), participant, target, stimulus, generator
    )
    means = AccuracyMeans(
        correct.astype(float),
        offset_by_study(column, column_count),
        study_count * column_count,
        participant,
        target,
    )
    columns_by_study = offset_by_study(condition_columns, column_count).reshape(study_count, -1)
    return (
        float(np.mean(true_accuracy[condition_columns] - true_accuracy[condition_columns + 1])),
        np.mean(means.mean[columns_by_study] - means.mean[columns_by_study + 1], axis=1),
        means.estimate_variance(
            [
                build_difference_weights(indices.tolist(), (indices + 1).tolist())
                for indices in columns_by_study
            ]
        ),
    )


def estimate_power(
    design: ContrastDesign, participant_count: int, seed: int = 0
) -> PowerEstimate | None:
    """Return the probability that the difference's 95% interval excludes 0, or None if undefined.

    Simulated studies give the expected standard error, and the noncentral t distribution the power.
    """
    trial_count = 1 + participant_count * sum(map(len, design.lists)) // len(design.lists)
    study_count = int(np.clip(SIMULATED_TRIAL_BUDGET // trial_count, 3, MAX_SIMULATED_STUDIES))
    generator = np.random.default_rng([seed, participant_count])
    simulation = simulate_differences(design, participant_count, study_count, generator)
    if not (simulation and simulation[2].variance.any()):
        return None
    true_difference, _, variance_estimate = simulation
    mean_variance = VarianceEstimate(
        variance_estimate.variance.mean(keepdims=True),
        variance_estimate.degrees_of_freedom.mean(keepdims=True),
    )
    noncentrality = min(abs(true_difference) / np.sqrt(mean_variance.variance[0]), 30)
    # The far tail underflows to NaN.
    tail_probabilities = special.nctdtr(
        mean_variance.degrees_of_freedom,
        [noncentrality, -noncentrality],
        -mean_variance.critical_value,
    )
    return PowerEstimate(
        participant_count,
        min(float(np.nansum(tail_probabilities)), 1),
        float(mean_variance.margin[0]),
    )
