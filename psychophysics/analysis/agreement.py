"""Compute model-human agreement (correlation, gap and error consistency) and its noise ceiling."""

from dataclasses import dataclass, field, replace

import numpy as np

from psychophysics.analysis.accuracy import NORMAL_CRITICAL_VALUE, count_participant_trials
from psychophysics.analysis.consistency import Consistency, compute_error_consistencies
from psychophysics.analysis.jackknife import UPPER_QUANTILE, NumericArray, to_finite_float
from psychophysics.analysis.overlap import StimulusOverlap, find_overlaps
from psychophysics.analysis.trials import EncodedTrials
from psychophysics.reserved_names import PEOPLE

MIN_CELLS = 3
SPLIT_COUNT = 200
DRAW_COUNT = 1000
CANDIDATE_COUNT = 80
SEED = 0


@dataclass(frozen=True)
class Agreement:
    """An observer's agreement with the group `reference`. The group's own is its noise ceiling.

    `undefined_reasons` explains each measure that is None. The stimulus counts are None for a noise
    ceiling, and where either observer has no stimulus identifiers.
    """

    observer: str
    correlation: float | None = None
    correlation_low: float | None = None
    correlation_high: float | None = None
    gap: float | None = None
    gap_low: float | None = None
    gap_high: float | None = None
    kappa: float | None = None
    kappa_low: float | None = None
    kappa_high: float | None = None
    kappa_method: str | None = None
    undefined_reasons: dict[str, str] = field(default_factory=dict)
    reference: str = PEOPLE
    shared_stimuli: int | None = None
    observer_stimuli: int | None = None
    reference_stimuli: int | None = None


IntervalEstimate = tuple[float, float, float]
"""A point estimate with its lower and upper confidence limits. NaN marks an undefined value."""

UNDEFINED_ESTIMATE: IntervalEstimate = (np.nan, np.nan, np.nan)


def compute_agreements(
    trials: EncodedTrials, overlaps: list[StimulusOverlap] | None = None
) -> list[Agreement]:
    """Return each group's noise ceiling, then each model's agreement on their shared stimuli."""
    if not trials.participants:
        undefined_reasons = dict.fromkeys(
            ("correlation", "gap", "kappa"), "no person has been analysed yet"
        )
        return [Agreement(name, undefined_reasons=undefined_reasons) for name in trials.observers]
    overlaps = find_overlaps(trials) if overlaps is None else overlaps
    rows = []
    for group_index, reference in enumerate(trials.groups):
        ceiling, *model_consistencies = compute_error_consistencies(trials, group_index)
        rows.append(
            _build_agreement(
                reference, reference, ceiling, *_compute_noise_ceiling(trials, group_index)
            )
        )
        for overlap, consistency in zip(
            (overlap for overlap in overlaps if overlap.group == group_index),
            model_consistencies,
            strict=True,
        ):
            name = trials.observers[overlap.model]
            row = _build_agreement(name, reference, consistency, *_compare_with_group(overlap))
            if overlap.shared_stimulus_count is not None:
                row = replace(
                    row,
                    shared_stimuli=overlap.shared_stimulus_count,
                    observer_stimuli=overlap.model_stimulus_count,
                    reference_stimuli=overlap.group_stimulus_count,
                )
            rows.append(row)
    return rows


def _build_agreement(
    observer: str,
    reference: str,
    consistency: Consistency,
    r: IntervalEstimate,
    gap: IntervalEstimate,
    undefined_reason: str,
) -> Agreement:
    undefined_reasons = {
        name: undefined_reason
        for name, estimate in (("correlation", r), ("gap", gap))
        if np.isnan(estimate[0])
    }
    if consistency.undefined_reason:
        undefined_reasons["kappa"] = consistency.undefined_reason
    values = [
        *map(to_finite_float, (*r, *gap)),
        consistency.kappa,
        consistency.low,
        consistency.high,
    ]
    return Agreement(observer, *values, consistency.method, undefined_reasons, reference)  # type: ignore[arg-type, call-arg]


def compute_pearson_r(first: NumericArray, second: NumericArray) -> NumericArray:
    """Return Pearson's r along the last axis, over the cells that are finite in both arrays.

    It is NaN with fewer than `MIN_CELLS` such cells, or if either array is constant.
    """
    is_complete = np.isfinite(first + second)
    cell_counts = is_complete.sum(axis=-1, keepdims=True)
    x, y = (np.where(is_complete, values, 0) for values in (first, second))
    x, y = (
        is_complete * (values - values.sum(axis=-1, keepdims=True) / np.maximum(cell_counts, 1))
        for values in (x, y)
    )
    sums_of_squares = (x**2).sum(axis=-1), (y**2).sum(axis=-1)
    is_defined = (cell_counts[..., 0] >= MIN_CELLS) & (np.minimum(*sums_of_squares) > 1e-20)
    scale = np.sqrt(np.where(is_defined, sums_of_squares[0] * sums_of_squares[1], np.nan))
    r: NumericArray = np.clip((x * y).sum(axis=-1) / scale, -1, 1)
    return r


def compute_gap(first: NumericArray, second: NumericArray) -> float:
    """Return the mean absolute difference over the cells that both have, or NaN without any."""
    return _compute_finite_mean(np.abs(first - second))


def _explain_undefined_r(cell_count: int) -> str:
    if cell_count < MIN_CELLS:
        return f"it needs {MIN_CELLS} cells with trials on both sides, and has {cell_count}"
    return "accuracy is the same in every cell"


def _compute_noise_ceiling(
    trials: EncodedTrials, group_index: int
) -> tuple[IntervalEstimate, IntervalEstimate, str]:
    """Estimate the r and gap of a second group of equal size, from random split halves."""
    trial_counts, correct_counts = count_participant_trials(trials, group_index)
    if len(trial_counts) < 2:
        return UNDEFINED_ESTIMATE, UNDEFINED_ESTIMATE, "one participant cannot be split into halves"
    in_first_half = np.tile(np.arange(len(trial_counts)) % 2.0, (SPLIT_COUNT, 1))
    in_first_half = np.random.default_rng(SEED).permuted(in_first_half, axis=1)
    with np.errstate(invalid="ignore"):
        first_accuracy, second_accuracy = (
            (half_mask @ correct_counts) / (half_mask @ trial_counts)
            for half_mask in (in_first_half, 1 - in_first_half)
        )
    r = _compute_finite_mean(compute_pearson_r(first_accuracy, second_accuracy))
    # Extrapolate from half to full group size: r by Spearman-Brown, and the gap by 1 / sqrt(2).
    r = 2 * r / (1 + r) if r > 0 else r
    gap = compute_gap(first_accuracy, second_accuracy) / np.sqrt(2)
    cell_count = int(np.isfinite(first_accuracy + second_accuracy).sum(axis=1).max())
    return (r, np.nan, np.nan), (gap, np.nan, np.nan), _explain_undefined_r(cell_count)


def _compute_finite_mean(values: NumericArray) -> float:
    finite_values = values[np.isfinite(values)]
    return float(finite_values.mean()) if finite_values.size else np.nan


def _compare_with_group(overlap: StimulusOverlap) -> tuple[IntervalEstimate, IntervalEstimate, str]:
    means, columns_by_cell = overlap.means, overlap.columns
    if not columns_by_cell:
        missing_unit = "stimulus" if overlap.shared_stimulus_count == 0 else "cell"
        return (
            UNDEFINED_ESTIMATE,
            UNDEFINED_ESTIMATE,
            f"it has no {missing_unit} in common with people",
        )
    columns = [pair[side] for side in (0, 1) for pair in columns_by_cell.values()]
    observed = means.mean[columns].reshape(2, -1)
    r, gap = float(compute_pearson_r(*observed)), compute_gap(*observed)
    if means.target_counts[columns].min() < 2:
        return (
            (r, np.nan, np.nan),
            (gap, np.nan, np.nan),
            _explain_undefined_r(len(columns_by_cell)),
        )

    eigenvalues, eigenvectors = np.linalg.eigh(means.compute_covariance(columns))
    covariance_root = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0)) @ eigenvectors.T
    noise = (
        np.random.default_rng(SEED).standard_normal((DRAW_COUNT, len(columns))) @ covariance_root
    )
    # The covariance is itself an estimate, which widens the noise as Student's t does.
    noise *= np.median(means.estimate_variance().critical_value[columns]) / NORMAL_CRITICAL_VALUE
    noise = noise.reshape(DRAW_COUNT, 2, -1).swapaxes(0, 1)
    return (
        _compute_r_interval(observed, noise),
        _compute_gap_interval(observed, noise),
        _explain_undefined_r(len(columns_by_cell)),
    )


def _compute_r_interval(observed: NumericArray, noise: NumericArray) -> IntervalEstimate:
    """Return r and its 95% interval, by inverting a simulated test at each true r in [-1, 1].

    The candidate accuracy vectors lie in the plane of the two `observed` vectors, with their
    noise-corrected norms. `noise` holds draws of the sampling error.
    """
    r = float(compute_pearson_r(*observed))
    if not abs(r) < 1 - 1e-9:
        return r, np.nan, np.nan
    observed, noise = (values - values.mean(axis=-1, keepdims=True) for values in (observed, noise))
    sums_of_squares = (observed**2).sum(axis=1)
    signal_norms = np.sqrt(np.maximum(sums_of_squares - (noise**2).sum(axis=2).mean(axis=1), 0))
    human_axis, model_axis = observed / np.sqrt(sums_of_squares)[:, None]
    orthogonal_axis = (model_axis - r * human_axis) / np.sqrt(1 - r**2)
    angle = np.linspace(np.pi, 0, CANDIDATE_COUNT)[:, None]
    cos, sin = signal_norms[1] * np.cos(angle), signal_norms[1] * np.sin(angle)
    human_samples = signal_norms[0] * human_axis + noise[0]
    # The model's pattern is cos * along + sin * across + noise; only its products are needed.
    dot_products = (
        cos * (human_samples @ human_axis)
        + sin * (human_samples @ orthogonal_axis)
        + (human_samples * noise[1]).sum(axis=1)
    )
    squared_norms = signal_norms[1] ** 2 + 2 * (
        cos * (noise[1] @ human_axis) + sin * (noise[1] @ orthogonal_axis)
    )
    squared_norms += (noise[1] ** 2).sum(axis=1)
    return _invert_test_interval(
        r,
        np.cos(angle[:, 0]),
        dot_products / np.sqrt(squared_norms * (human_samples**2).sum(axis=1)),
    )


def _compute_gap_interval(observed: NumericArray, noise: NumericArray) -> IntervalEstimate:
    """Return the mean absolute difference and its 95% interval, by inverting a simulated test.

    Each candidate adds one offset to all `observed` absolute differences, clipped at zero. `noise`
    holds draws of the sampling error.
    """
    difference, error = observed[0] - observed[1], noise[0] - noise[1]
    gap = float(np.abs(difference).mean())
    if gap == 0 or not error.any():
        return gap, np.nan, np.nan
    # Noise inflates the absolute value of a zero difference, so small ones are zeroed first.
    offsets = np.linspace(-np.abs(difference).max(), 4 * error.std(), CANDIDATE_COUNT)
    # Noise can flip the sign of a small difference, so it takes the sign of their sum.
    exceeds_noise = np.abs(difference) > error.std(axis=0)
    signs = np.where(np.where(exceeds_noise, difference, difference.sum()) < 0, -1, 1)
    candidate_differences = signs * np.maximum(np.abs(difference) + offsets[:, None], 0)
    simulated_gaps = np.array(
        [np.abs(candidate + error).mean(axis=1) for candidate in candidate_differences]
    )
    return _invert_test_interval(
        gap, np.minimum(np.abs(candidate_differences).mean(axis=1), 1), simulated_gaps
    )


def _invert_test_interval(
    observed: float, true_values: NumericArray, simulated_values: NumericArray
) -> IntervalEstimate:
    """Return `observed` and the range of `true_values` under which it is in the central 95%.

    `true_values` is ascending, with one row of `simulated_values` each. Noise biases r downwards
    and the gap upwards, so a symmetric interval would have too low a coverage.
    """
    quantiles = np.quantile(simulated_values, [UPPER_QUANTILE, 1 - UPPER_QUANTILE], axis=1)
    low, high = (
        np.interp(observed, np.maximum.accumulate(quantile_curve), true_values)
        for quantile_curve in quantiles
    )
    return observed, min(low, observed), max(high, observed)
