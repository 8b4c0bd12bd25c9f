"""Compute error consistency: Cohen's κ between two observers' trial-by-trial correctness.

κ = (observed - expected agreement) / (1 - expected agreement), which equals 1 - observed / expected
disagreement. It is computed within each cell, and the signed values are averaged.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psychophysics.analysis.accuracy import NORMAL_CRITICAL_VALUE
from psychophysics.analysis.jackknife import CodeArray, Jackknife, NumericArray, to_finite_float
from psychophysics.analysis.trials import EncodedTrials

MIN_STIMULI_PER_CELL = 3
MIN_STIMULI = 10


@dataclass(frozen=True)
class Consistency:
    kappa: float | None = None
    low: float | None = None
    high: float | None = None
    method: str | None = None  # pairwise or pooled
    undefined_reason: str | None = None


@dataclass(frozen=True)
class _Observations:
    """Parallel arrays with one entry per observer and stimulus. Repeated trials are averaged."""

    participant: CodeArray
    stimulus: CodeArray
    cell: CodeArray
    target: CodeArray
    correct: NumericArray

    def select_rows(self, selector: np.ndarray) -> _Observations:
        return _Observations(*(column[selector] for column in vars(self).values()))


def compute_error_consistencies(trials: EncodedTrials, group_index: int = 0) -> list[Consistency]:
    """Return κ among the participants of `group_index`, then each model's κ with them."""
    in_group = trials.observer == group_index
    trial_indices = np.flatnonzero((trials.stimulus >= 0) & (in_group | ~trials.is_human))
    if not trial_indices.size:
        undefined_consistency = Consistency(undefined_reason="the trials do not name their stimuli")
        return [undefined_consistency] * (1 + len(trials.models))
    cell_count = len(trials.cells)
    stimulus, stimulus_keys = pd.factorize(
        trials.stimulus[trial_indices] * cell_count + trials.cell[trial_indices]
    )
    observation_codes, keys = pd.factorize(
        trials.participant[trial_indices] * len(stimulus_keys) + stimulus
    )
    target = np.empty(len(keys), dtype=np.int64)
    target[observation_codes] = trials.target[trial_indices]
    participant, stimulus = np.divmod(keys, len(stimulus_keys))
    correct = np.bincount(observation_codes, trials.correct[trial_indices]) / np.bincount(
        observation_codes
    )
    observations = _Observations(
        participant, stimulus, stimulus_keys[stimulus] % cell_count, target, correct
    )

    human_observations = observations.select_rows(participant < len(trials.participants))
    participant_counts = np.bincount(human_observations.stimulus, minlength=len(stimulus_keys))
    correct_counts = np.bincount(
        human_observations.stimulus, human_observations.correct, len(stimulus_keys)
    )
    shared_observations = human_observations.select_rows(
        participant_counts[human_observations.stimulus] > 1
    )
    partner_counts = participant_counts[shared_observations.stimulus] - 1.0
    partner_accuracy = (
        correct_counts[shared_observations.stimulus] - shared_observations.correct
    ) / partner_counts
    is_fully_crossed = bool(
        np.isin(participant_counts, (0, len(pd.unique(trials.participant[in_group])))).all()
    )
    results = [
        _compute_kappa(
            shared_observations,
            partner_accuracy,
            partner_counts,
            cell_count,
            is_fully_crossed,
            is_human_pair=True,
        )
    ]
    for model_index in range(len(trials.models)):
        model_correct = np.full(len(stimulus_keys), np.nan)
        is_model = participant == len(trials.participants) + model_index
        model_correct[stimulus[is_model]] = correct[is_model]
        paired_observations = human_observations.select_rows(
            ~np.isnan(model_correct[human_observations.stimulus])
        )
        pair_counts = np.ones(len(paired_observations.cell))
        # Only the shared trials choose the method, so that unshared trials cannot change κ.
        is_fully_crossed = len(pair_counts) == len(
            pd.unique(paired_observations.participant)
        ) * len(pd.unique(paired_observations.stimulus))
        results.append(
            _compute_kappa(
                paired_observations,
                model_correct[paired_observations.stimulus],
                pair_counts,
                cell_count,
                is_fully_crossed,
                is_human_pair=False,
            )
        )
    return results


def _compute_kappa(
    observations: _Observations,
    partner_accuracy: NumericArray,
    pair_counts: NumericArray,
    cell_count: int,
    is_fully_crossed: bool,
    is_human_pair: bool,
) -> Consistency:
    """Return the mean κ over cells, with its 95% interval.

    Each observation is in `pair_counts` pairs, whose other members have the mean correctness
    `partner_accuracy`. κ is pairwise if `is_fully_crossed`, and pooled otherwise.
    """
    cell, correct = observations.cell, observations.correct
    weights = pair_counts / np.bincount(cell, pair_counts, cell_count)[cell]
    disagreement = correct + partner_accuracy - 2 * correct * partner_accuracy
    observed, p, q = (
        np.bincount(cell, weights * x, cell_count)
        for x in (disagreement, correct, partner_accuracy)
    )
    expected = p + q - 2 * p * q
    stimulus_counts = np.bincount(
        cell[~pd.Index(observations.stimulus).duplicated()], minlength=cell_count
    )
    is_usable = stimulus_counts >= MIN_STIMULI_PER_CELL
    if stimulus_counts[is_usable].sum() < MIN_STIMULI:
        pair_description = "two people" if is_human_pair else "a person and the model"
        return Consistency(
            undefined_reason=f"it needs {MIN_STIMULI} stimuli that {pair_description} both saw, "
            "at least "
            f"{MIN_STIMULI_PER_CELL} to a cell, and there are {stimulus_counts[is_usable].sum()}"
        )

    if is_fully_crossed:
        cell_kappas = np.full(cell_count, np.nan)
        for cell_index, rows in pd.Series(cell).groupby(cell).indices.items():
            cell_kappas[cell_index] = _compute_pairwise_kappa(
                observations.select_rows(rows), None if is_human_pair else partner_accuracy[rows]
            )
    else:
        expected_disagreement = (
            _compute_expected_disagreement(observations, weights, p) if is_human_pair else expected
        )
        cell_kappas = 1 - observed / np.where(
            expected_disagreement > 1e-12, expected_disagreement, np.nan
        )
    is_usable &= np.isfinite(cell_kappas)
    if not is_usable.any():
        return Consistency(undefined_reason="in each cell the answers were all right or all wrong")
    kappa = float(cell_kappas[is_usable].mean())
    bias, margin = _estimate_bias_and_margin(
        observations, partner_accuracy, weights, is_usable, observations_per_pair=1 + is_human_pair
    )
    # Bias correction scales κ, and so its standard error, by about n / (n - 1).
    margin *= np.mean(stimulus_counts[is_usable] / (stimulus_counts[is_usable] - 1))
    is_constant = np.minimum(p * (1 - p), q * (1 - q)) < 1e-12
    margin = np.hypot(
        margin, _compute_constant_cell_margin(cell_kappas[is_usable], is_constant[is_usable])
    )
    confidence_limits = (
        np.minimum(kappa - bias - margin, kappa),
        np.maximum(kappa - bias + margin, kappa),
    )
    low, high = map(to_finite_float, np.clip(confidence_limits, min(kappa, -1), 1))
    return Consistency(kappa, low, high, "pairwise" if is_fully_crossed else "pooled")


def _compute_constant_cell_margin(kappas: NumericArray, is_constant: NDArray[np.bool_]) -> float:
    """Return the 95% margin that cells with an all-correct or all-incorrect side add to mean κ.

    Such a cell's κ is 0 whatever the true value, and no jackknife replicate moves it. Its standard
    error is taken to be the mean κ of the other cells.
    """
    if is_constant.all():
        return 0.0
    standard_error = abs(kappas[~is_constant].mean()) * np.sqrt(is_constant.sum()) / len(kappas)
    return float(NORMAL_CRITICAL_VALUE * standard_error)


def _estimate_bias_and_margin(
    observations: _Observations,
    partner_accuracy: NumericArray,
    weights: NumericArray,
    is_usable: np.ndarray,
    observations_per_pair: int,
) -> tuple[float, float]:
    """Return the jackknife bias and 95% margin of pooled κ, which pairwise κ also uses.

    A small number of stimuli per cell biases κ towards 0. `observations_per_pair` is the number of
    observations under which each pair is counted.
    """
    cell, correct, stimulus, cell_count = (
        observations.cell,
        observations.correct,
        observations.stimulus,
        len(is_usable),
    )
    terms = correct + partner_accuracy - 2 * correct * partner_accuracy, correct, partner_accuracy
    observed, p, q = cell_totals = [np.bincount(cell, weights * x, cell_count)[cell] for x in terms]
    expected = np.where(is_usable[cell], p + q - 2 * p * q, np.inf)
    expected_influence = (1 - 2 * q) * (correct - p) + (1 - 2 * p) * (partner_accuracy - q)
    influence = (
        observations_per_pair
        * weights
        * (observed / expected * expected_influence - terms[0] + observed)
        / expected
    )

    # The exact leave-one-stimulus-out replicate of each cell's κ.
    stimulus_weights = np.bincount(stimulus, weights)[stimulus]
    remaining_weights = np.where(is_usable[cell], 1 - stimulus_weights, 1)
    observed_replicate, p, q = (
        (total - np.bincount(stimulus, weights * x)[stimulus]) / remaining_weights
        for total, x in zip(cell_totals, terms, strict=True)
    )
    expected_replicate = p + q - 2 * p * q
    is_defined = is_usable[cell] & (expected_replicate > 1e-9)
    replicate_shifts = (
        observed_replicate / np.where(is_defined, expected_replicate, 1) - observed / expected
    )
    target_influence = (
        is_defined * replicate_shifts * remaining_weights * weights / stimulus_weights
    )

    jackknife = Jackknife(
        influence,
        weights,
        cell,
        cell_count,
        observations.participant,
        observations.target,
        target_influence,
    )
    cell_weights = dict.fromkeys(np.flatnonzero(is_usable).tolist(), 1 / is_usable.sum())
    return -target_influence.sum() / is_usable.sum(), jackknife.estimate_variance(
        [cell_weights]
    ).margin[0]


def _compute_expected_disagreement(
    observations: _Observations, weights: NumericArray, p: NumericArray
) -> NumericArray:
    """Return each cell's expected disagreement between trials of two different participants."""
    cell_count = len(p)
    pair_codes, keys = pd.factorize(observations.participant * cell_count + observations.cell)
    participant_weights, correct_counts = (
        np.bincount(pair_codes, weights),
        np.bincount(pair_codes, weights * observations.correct),
    )
    within_participant = np.bincount(
        keys % cell_count, correct_counts * (participant_weights - correct_counts), cell_count
    )
    expected_disagreement: NumericArray = (
        2
        * (p * (1 - p) - within_participant)
        / (1 - np.bincount(keys % cell_count, participant_weights**2, cell_count))
    )
    return expected_disagreement


def _compute_pairwise_kappa(
    observations: _Observations, model_correct: NumericArray | None
) -> float:
    """Return mean κ over participant pairs, or participant-model pairs, on the same stimuli.

    A pair's κ is twice its covariance divided by its expected disagreement. Participants of equal
    accuracy have the same divisor, so their answers are summed first and pairs are not enumerated.
    """
    row, column = pd.factorize(observations.participant)[0], pd.factorize(observations.stimulus)[0]
    answers = np.zeros((row.max() + 1, column.max() + 1))
    answers[row, column] = observations.correct
    p, accuracy_codes, participant_counts = np.unique(
        answers.mean(axis=1), return_inverse=True, return_counts=True
    )
    centred_answers = answers - p[accuracy_codes, None]
    summed_answers = np.zeros((len(p), answers.shape[1]))
    np.add.at(summed_answers, accuracy_codes, centred_answers)
    if model_correct is None:
        q, pair_counts = (
            p,
            np.outer(participant_counts, participant_counts) - np.diag(participant_counts),
        )
        products = summed_answers @ summed_answers.T - np.diag(
            np.bincount(accuracy_codes, (centred_answers**2).sum(axis=1))
        )
    else:
        model_answers = np.zeros(answers.shape[1])
        model_answers[column] = model_correct
        q, pair_counts, products = (
            model_answers.mean(keepdims=True),
            participant_counts[:, None],
            summed_answers @ model_answers[:, None],
        )
    expected = np.outer(p, 1 - q) + np.outer(1 - p, q)
    is_defined = (expected > 0) & (pair_counts > 0)
    if not is_defined.any():
        return np.nan
    total = np.sum(2 * products[is_defined] / answers.shape[1] / expected[is_defined])
    return float(total / pair_counts[is_defined].sum())
