"""Compute one-way and two-way ANOVAs over trials, from each cell's counts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from psychophysics.analysis.contrasts import CONTROL_CONDITIONS
from psychophysics.analysis.jackknife import AccuracyMeans, NumericArray
from psychophysics.analysis.trials import Cell, EncodedTrials

FTest = tuple[int, int, float | None, float | None]


@dataclass(frozen=True)
class Anova:
    observer: str
    design: str  # one-way or two-way
    conditions: tuple[str, ...]
    effect: str
    df: int
    df_error: int
    f: float | None
    p: float | None


def compute_anovas(trials: EncodedTrials) -> list[Anova]:
    """Return the ANOVAs over all conditions, over the controls, and over the other conditions."""
    all_conditions = trials.conditions
    families = [
        all_conditions,
        [condition for condition in all_conditions if condition in CONTROL_CONDITIONS],
        [condition for condition in all_conditions if condition not in CONTROL_CONDITIONS],
    ]
    rows = []
    for observer_index, name in enumerate(trials.observers):
        columns = trials.get_columns(observer_index)
        for family in families:
            columns_by_cell = {
                cell: column for cell, column in columns.items() if cell.condition in family
            }
            rows += [
                Anova(name, "two-way", *row)
                for row in _iter_two_way_tests(trials.means, columns_by_cell)
            ]
            rows += [
                Anova(name, "one-way", *row)
                for row in _iter_condition_tests(trials.means, columns_by_cell)
            ]
        for condition in all_conditions:
            size_columns = [
                column for cell, column in columns.items() if cell.condition == condition
            ]
            if len(size_columns) > 1:
                test = compute_one_way_anova(
                    trials.means.correct_count[size_columns], trials.means.count[size_columns] * 1.0
                )
                rows.append(Anova(name, "one-way", (condition,), "size", *test))
    return list(dict.fromkeys(rows))


def compute_one_way_anova(correct_counts: NumericArray, trial_counts: NumericArray) -> FTest:
    return _compute_f_test(
        correct_counts, trial_counts, _build_difference_matrix(len(trial_counts))
    )


def compute_two_way_anova(
    correct_counts: NumericArray, trial_counts: NumericArray
) -> dict[str, FTest]:
    """Return Type III F tests, given counts with a row per condition and a column per size."""
    condition_count, size_count = trial_counts.shape
    hypotheses = {
        "condition": np.kron(_build_difference_matrix(condition_count), np.ones((1, size_count))),
        "size": np.kron(np.ones((1, condition_count)), _build_difference_matrix(size_count)),
        "condition × size": np.kron(
            _build_difference_matrix(condition_count), _build_difference_matrix(size_count)
        ),
    }
    return {
        name: _compute_f_test(correct_counts.ravel(), trial_counts.ravel(), hypothesis)
        for name, hypothesis in hypotheses.items()
    }


def _build_difference_matrix(level_count: int) -> NumericArray:
    return np.diff(np.eye(level_count), axis=0)


def _compute_f_test(
    correct_counts: NumericArray, trial_counts: NumericArray, hypothesis: NumericArray
) -> FTest:
    """Return (df, error df, F, p) for the null hypothesis `hypothesis @ cell means = 0`."""
    mean = correct_counts / trial_counts
    contrast = hypothesis @ mean
    hypothesis_sum_of_squares = contrast @ np.linalg.solve(
        hypothesis / trial_counts @ hypothesis.T, contrast
    )
    error_sum_of_squares = float(np.sum(correct_counts * (1 - mean)))
    df, df_error = len(hypothesis), int(trial_counts.sum()) - len(trial_counts)
    if error_sum_of_squares == 0:
        return df, df_error, None, None
    f = float(hypothesis_sum_of_squares / df / (error_sum_of_squares / df_error))
    return df, df_error, f, float(special.fdtrc(df, df_error, f))


AnovaRow = tuple[tuple[str, ...], str, int, int, float | None, float | None]


def _iter_two_way_tests(
    means: AccuracyMeans, columns_by_cell: Mapping[Cell, int]
) -> Iterator[AnovaRow]:
    # Type III needs a full grid, so a condition that lacks a size is omitted.
    sizes = list(dict.fromkeys(cell.size for cell in columns_by_cell))
    names = dict.fromkeys(cell.condition for cell in columns_by_cell)
    complete_conditions = tuple(
        name for name in names if all((size, name) in columns_by_cell for size in sizes)
    )
    if len(sizes) > 1 and len(complete_conditions) > 1:
        column_grid = np.array(
            [[columns_by_cell[Cell(size, name)] for size in sizes] for name in complete_conditions]
        )
        for effect, test in compute_two_way_anova(
            means.correct_count[column_grid], means.count[column_grid] * 1.0
        ).items():
            yield complete_conditions, effect, *test


def _iter_condition_tests(
    means: AccuracyMeans, columns_by_cell: Mapping[Cell, int]
) -> Iterator[AnovaRow]:
    columns_by_condition: dict[str, list[int]] = {}
    for cell, column_index in columns_by_cell.items():
        columns_by_condition.setdefault(cell.condition, []).append(column_index)
    if len(columns_by_condition) > 1:
        correct_counts, trial_counts = np.array(
            [
                (means.correct_count[column_index].sum(), means.count[column_index].sum())
                for column_index in columns_by_condition.values()
            ]
        ).T
        yield (
            tuple(columns_by_condition),
            "condition",
            *compute_one_way_anova(correct_counts, trial_counts),
        )
