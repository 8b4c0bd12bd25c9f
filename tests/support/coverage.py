"""Coverage of the 95% confidence intervals, in studies simulated from known parameters.

The baseline for cell accuracy is the plain two-way bootstrap, which resamples participants and
targets together. It is slow, so it runs on every tenth study.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from psychophysics.analysis import accuracy, agreement, contrasts
from psychophysics.analysis.jackknife import NumericArray
from psychophysics.analysis.simulation import (
    DEFAULT_VARIANCE_COMPONENTS,
    VarianceComponents,
    simulate_correctness,
)
from psychophysics.analysis.trials import EncodedTrials, encode_trials
from psychophysics.context_paper.published import HUMAN_ACCURACY_B5, SIZES

# The published CATNet in B5, so that model and humans differ by realistic amounts.
MODEL_ACCURACY = {
    "full": (0.375, 0.530, 0.728, 0.818),
    "congruent": (0.292, 0.465, 0.712, 0.789),
    "minimal": (0.061, 0.221, 0.389, 0.748),
    "incongruent": (0.036, 0.109, 0.245, 0.476),
}


@dataclass(frozen=True)
class Scenario:
    participant_count: int
    target_count: int
    trials_per_participant: int
    conditions: tuple[str, ...] = ("full", "minimal")
    variation: VarianceComponents = DEFAULT_VARIANCE_COMPONENTS
    is_crossed: bool = False  # every participant sees the same stimuli


SCENARIOS = {
    "A1, 80 people, 400 targets": Scenario(80, 400, 100),
    "A1, 24 people, 100 targets": Scenario(24, 100, 100),
    "B5, 80 people, 400 targets": Scenario(80, 400, 100, tuple(MODEL_ACCURACY)),
    "10 people, the same 320 stimuli": Scenario(10, 320, 320, is_crossed=True),
    "very different people": Scenario(40, 200, 100, variation=VarianceComponents(0.3, 0.2, 0.05)),
    "independent observers": Scenario(40, 200, 100, variation=VarianceComponents(0.05, 0, 0)),
}


def simulate_trial_table(scenario: Scenario, random: np.random.Generator) -> pd.DataFrame:
    """Simulate participants with counterbalanced conditions, and a model on every stimulus."""
    condition_names, condition_count = scenario.conditions, len(scenario.conditions)
    participant = np.repeat(np.arange(scenario.participant_count), scenario.trials_per_participant)
    target = (
        participant // condition_count * scenario.trials_per_participant
        + np.arange(len(participant)) % scenario.trials_per_participant
    )
    target %= scenario.target_count
    condition: NumericArray = (
        target // len(SIZES) + (0 if scenario.is_crossed else participant)
    ) % condition_count
    stimulus: NumericArray = target * condition_count + condition
    unique_stimuli = np.unique(stimulus)
    is_model = np.arange(len(participant) + len(unique_stimuli)) >= len(participant)
    stimulus = np.concatenate([stimulus, unique_stimuli])
    target, condition = stimulus // condition_count, stimulus % condition_count
    participant = np.concatenate(
        [participant, np.full(len(unique_stimuli), scenario.participant_count)]
    )
    size = target % len(SIZES)
    true_accuracy = np.array(
        [[rows[name] for name in condition_names] for rows in (HUMAN_ACCURACY_B5, MODEL_ACCURACY)]
    )
    # The model is one fixed observer, so it draws a new "participant" for every trial.
    participant_effect_index = np.where(
        is_model, scenario.participant_count + stimulus, participant
    )
    correct_probability = true_accuracy[is_model.astype(int), condition, size]
    return pd.DataFrame(
        {
            "observer": participant,
            "kind": pd.Categorical.from_codes(is_model.astype(int), ["person", "model"]),
            "stimulus": stimulus,
            "target": target,
            "size": np.array(SIZES)[size],
            "condition": pd.Categorical.from_codes(condition, condition_names),
            "correct": simulate_correctness(
                correct_probability,
                participant_effect_index,
                target,
                stimulus,
                random,
                scenario.variation,
            ),
        }
    )


def compute_true_kappa(
    first_accuracy: np.ndarray, second_accuracy: np.ndarray, variation: VarianceComponents
) -> float:
    shared_variance = variation.target + variation.stimulus
    normal = stats.multivariate_normal(cov=[[1, shared_variance], [shared_variance, 1]])
    both_correct_probability = normal.cdf(
        special.ndtri(np.column_stack([first_accuracy, second_accuracy]))
    )
    return float(
        np.mean(
            2
            * (both_correct_probability - first_accuracy * second_accuracy)
            / (first_accuracy + second_accuracy - 2 * first_accuracy * second_accuracy)
        )
    )


def compute_bootstrap_intervals(trials: EncodedTrials, random: np.random.Generator) -> np.ndarray:
    is_human = trials.observer == 0
    weights = np.ones((200, is_human.sum()))
    for code in (trials.participant[is_human], trials.target[is_human]):
        count = code.max() + 1
        weights *= random.multinomial(count, np.full(count, 1 / count), len(weights))[:, code]
    cells = np.eye(len(trials.cells))[trials.cell[is_human]]
    means = (weights * trials.correct[is_human]) @ cells / (weights @ cells)
    return np.nanquantile(means, [0.025, 0.975], axis=0).T


def measure_coverage(scenario: Scenario, study_count: int, seed: int) -> dict[str, float]:
    """Return the fraction of intervals that contain the true value, by statistic, and mean κ."""
    random, samples = np.random.default_rng(seed), defaultdict(list)

    def get_true_accuracy(observer: str, size: Any, condition: str) -> float:
        row = (HUMAN_ACCURACY_B5 if observer == "people" else MODEL_ACCURACY)[condition]
        return float(np.mean(row)) if size is None else row[SIZES.index(size)]

    def record_coverage(
        name: str, true_value: float, low: float | None, high: float | None
    ) -> None:
        if low is not None and high is not None:
            samples[name].append(float(low <= true_value <= high))

    human_accuracy, model_accuracy = (
        np.ravel([rows[c] for c in scenario.conditions])
        for rows in (HUMAN_ACCURACY_B5, MODEL_ACCURACY)
    )
    kappas = [
        compute_true_kappa(human_accuracy, comparison_accuracy, scenario.variation)
        for comparison_accuracy in (human_accuracy, model_accuracy)
    ]
    for study_index in range(study_count):
        trials = encode_trials(simulate_trial_table(scenario, random))
        for cell in accuracy.compute_cell_accuracies(trials):
            name = "cell, people" if cell.observer == "people" else "cell, model"
            record_coverage(
                name,
                get_true_accuracy(cell.observer, cell.size, cell.condition),
                cell.low,
                cell.high,
            )
        overall = accuracy.compute_observer_accuracies(trials)[0]
        record_coverage("overall", human_accuracy.mean(), overall.low, overall.high)
        for row in contrasts.compute_contrasts(trials):
            condition_accuracy, comparison_accuracy = (
                get_true_accuracy(row.observer, row.size, c) for c in (row.condition, row.baseline)
            )
            record_coverage(
                "difference", condition_accuracy - comparison_accuracy, row.low, row.high
            )
        for ratio in contrasts.compute_ratios(trials):
            condition_accuracy, comparison_accuracy = (
                get_true_accuracy(ratio.observer, ratio.size, c) for c in ("full", "minimal")
            )
            record_coverage(
                "ratio", condition_accuracy / comparison_accuracy, ratio.low, ratio.high
            )
        ceiling, fit = agreement.compute_agreements(trials)
        record_coverage(
            "r",
            np.corrcoef(human_accuracy, model_accuracy)[0, 1],
            fit.correlation_low,
            fit.correlation_high,
        )
        record_coverage(
            "gap", np.abs(human_accuracy - model_accuracy).mean(), fit.gap_low, fit.gap_high
        )
        for name, result, kappa in zip(("people", "model"), (ceiling, fit), kappas, strict=True):
            record_coverage(f"κ, {name}", kappa, result.kappa_low, result.kappa_high)
            samples[f"mean κ, {name}"].append(result.kappa or 0)
        if study_index % 10 == 0:
            for cell_key, interval in zip(
                trials.cells, compute_bootstrap_intervals(trials, random), strict=True
            ):
                record_coverage(
                    "cell, plain bootstrap", get_true_accuracy("people", *cell_key), *interval
                )
    return {name: round(float(np.mean(values)), 4) for name, values in samples.items()}
