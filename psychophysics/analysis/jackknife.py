"""Estimate variance over both participants and targets with a two-way cluster jackknife.

Each target, each participant and each participant-by-target interaction is left out in turn, and
the shift of every mean is recorded. The variance is

    V = V(targets) + max(V(participants) - V(interactions), 0).

The first two terms each include the trial-level variance, so the third subtracts it once. A
bootstrap that resamples both factors includes it three times, and its intervals are too wide.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

CodeArray = NDArray[np.int64]
NumericArray = NDArray[Any]  # NumPy's stubs type a weighted bincount as integers
ColumnWeights = Mapping[int, float]
"""A weighted sum of means: the weight of each column that it uses."""

UPPER_QUANTILE = 0.975


@dataclass(frozen=True)
class VarianceEstimate:
    """The sampling variance of each of several statistics, and its degrees of freedom."""

    variance: NumericArray
    degrees_of_freedom: NumericArray

    @property
    def critical_value(self) -> NumericArray:
        return special.stdtrit(self.degrees_of_freedom, UPPER_QUANTILE)

    @property
    def margin(self) -> NumericArray:
        """The half-width of the 95% confidence interval, or NaN where the variance is zero."""
        return np.where(self.variance > 1e-20, self.critical_value * np.sqrt(self.variance), np.nan)

    def test_against_zero(self, estimate: NumericArray) -> tuple[NumericArray, NumericArray]:
        """Return t and its two-sided p, which is under 0.05 where `estimate` exceeds `margin`."""
        t = estimate * self.critical_value / self.margin
        return t, 2 * special.stdtr(self.degrees_of_freedom, -np.abs(t))


class Jackknife:
    """Leave-one-out shifts of each column's statistic, by target, participant and interaction."""

    def __init__(
        self,
        influence: NumericArray,
        weight: NumericArray,
        column: CodeArray,
        column_count: int,
        participant: CodeArray,
        target: CodeArray,
        target_influence: NumericArray | None = None,
    ) -> None:
        """Sum each trial's `influence` on its column's statistic, and its `weight`, by cluster.

        The weights of a column sum to 1. `target_influence` replaces `influence` for the target
        clusters, for a statistic in which a target's influence is not the sum of its trials'.
        """

        def compute_shifts(
            cluster: CodeArray, trial_influence: NumericArray = influence
        ) -> tuple[sparse.csr_array, CodeArray]:
            # One complex number per trial sums influences and weights in a single pass.
            shape = (cluster.max(initial=0) + 1, column_count)
            cluster_sums = sparse.csr_array(
                (trial_influence + 1j * weight, (cluster, column)), shape=shape
            )
            cluster_counts = np.bincount(cluster_sums.indices, minlength=column_count)
            column_cluster_counts = cluster_counts[cluster_sums.indices]
            remaining_weight = np.where(
                column_cluster_counts > 1, 1 - cluster_sums.data.imag, np.inf
            )
            scaled_shifts = (
                cluster_sums.data.real / remaining_weight * np.sqrt(1 - 1 / column_cluster_counts)
            )
            return sparse.csr_array(
                (scaled_shifts, cluster_sums.indices, cluster_sums.indptr), shape=shape
            ), cluster_counts

        self.column_count = column_count
        self.target_shifts, self.target_counts = compute_shifts(
            target, influence if target_influence is None else target_influence
        )
        self.participant_shifts, participant_counts = compute_shifts(participant)
        self.interaction_shifts, _ = compute_shifts(
            pd.factorize(participant * (target.max(initial=0) + 1) + target)[0]
        )
        # A model, or a single participant, is a fixed effect and is not resampled.
        self.interaction_shifts.data[participant_counts[self.interaction_shifts.indices] < 2] = 0

    def estimate_variance(
        self, weighted_sums: Sequence[ColumnWeights] | None = None
    ) -> VarianceEstimate:
        """Return the variance of each of `weighted_sums`, or by default of each column."""
        return (
            self._column_variance
            if weighted_sums is None
            else self._compute_variance(weighted_sums)
        )

    def count_targets(self, columns: Sequence[int]) -> int:
        """Count the distinct targets of `columns`."""
        return int(np.count_nonzero(np.diff(self._incidence_matrices[0][:, columns].indptr)))

    @cached_property
    def _column_variance(self) -> VarianceEstimate:
        return self._compute_variance(None)

    def _compute_variance(self, weighted_sums: Sequence[ColumnWeights] | None) -> VarianceEstimate:
        shift_matrices = [self.target_shifts, self.participant_shifts, self.interaction_shifts]
        incidence_matrices = self._incidence_matrices
        if weighted_sums is not None:
            rows = [column for weights in weighted_sums for column in weights]
            sum_indices = [
                sum_index for sum_index, weights in enumerate(weighted_sums) for _ in weights
            ]
            values = [value for weights in weighted_sums for value in weights.values()]
            weight_matrix = sparse.csr_array(
                (values, (rows, sum_indices)), shape=(self.column_count, len(weighted_sums))
            )
            shift_matrices = [component @ weight_matrix for component in shift_matrices]
            incidence_matrices = [
                component @ abs(weight_matrix) for component in incidence_matrices
            ]
        statistic_count = shift_matrices[0].shape[1]
        target_variance, participant_variance, interaction_variance = (
            np.bincount(shifts.indices, shifts.data**2, statistic_count)
            for shifts in shift_matrices
        )
        target_counts, participant_counts = (
            np.bincount(shifts.indices, minlength=statistic_count) for shifts in incidence_matrices
        )
        variance = target_variance + np.maximum(participant_variance - interaction_variance, 0)
        # Satterthwaite's approximation.
        denominator = target_variance**2 / np.maximum(target_counts - 1, 1)
        denominator = denominator + (
            participant_variance > interaction_variance
        ) * participant_variance**2 / np.maximum(participant_counts - 1, 1)
        degrees_of_freedom = np.divide(
            variance**2, denominator, out=np.ones(statistic_count), where=denominator > 0
        )
        return VarianceEstimate(variance, np.maximum(degrees_of_freedom, 1))

    def compute_covariance(self, columns: Sequence[int]) -> NumericArray:
        target_covariance, participant_covariance, interaction_covariance = (
            gram[columns][:, columns].toarray() for gram in self._gram_matrices
        )
        covariance: NumericArray = (
            target_covariance + participant_covariance - interaction_covariance
        )
        return covariance

    @cached_property
    def _incidence_matrices(self) -> list[sparse.csr_array]:
        """Each column's targets and participants. A product of shifts omits those that cancel."""
        return [
            sparse.csr_array(
                (np.ones(shifts.nnz), shifts.indices, shifts.indptr), shape=shifts.shape
            )
            for shifts in (self.target_shifts, self.participant_shifts)
        ]

    @cached_property
    def _gram_matrices(self) -> list[sparse.csr_array]:
        return [
            (shifts.T @ shifts).tocsr()
            for shifts in (self.target_shifts, self.participant_shifts, self.interaction_shifts)
        ]


class AccuracyMeans(Jackknife):
    """The fraction of correct answers in each column, or NaN in a column without trials."""

    def __init__(
        self,
        correct: NumericArray,
        column: CodeArray,
        column_count: int,
        participant: CodeArray,
        target: CodeArray,
    ) -> None:
        self.count = np.bincount(column, minlength=column_count)
        self.correct_count = np.bincount(column, correct, column_count)
        self.mean = self.correct_count / np.where(self.count, self.count, np.nan)
        weight = 1 / self.count[column]
        influence = (correct - self.mean[column]) * weight
        super().__init__(influence, weight, column, column_count, participant, target)


def to_finite_float(value: float | np.floating) -> float | None:
    """Return `value` as a Python float, or None if it is NaN or infinite."""
    return float(value) if np.isfinite(value) else None
