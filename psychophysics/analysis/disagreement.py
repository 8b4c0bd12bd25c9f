"""Rank stimuli by human-model disagreement, and count each observer's responses to them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from psychophysics.analysis.answers import encode_answers
from psychophysics.analysis.jackknife import CodeArray
from psychophysics.analysis.trials import EncodedTrials, encode_text

StimulusOrder = Literal["disagreement", "people-ahead", "models-ahead", "hardest"]


@dataclass(frozen=True)
class ResponseCount:
    answer: str
    correct: bool
    count: int


@dataclass(frozen=True)
class ObserverResponses:
    """One observer's responses to one stimulus, most frequent first."""

    observer: str
    trials: int
    correct_count: int
    response_counts: tuple[ResponseCount, ...]


@dataclass(frozen=True)
class StimulusAnswers:
    stimulus: str
    category: str
    size: float | None
    condition: str
    observer_responses: tuple[ObserverResponses, ...]


def encode_stimulus_cells(trials: EncodedTrials) -> CodeArray:
    """Return a code for each trial's (stimulus, cell) pair, negative for an unknown stimulus."""
    return trials.stimulus * len(trials.cells) + trials.cell


def rank_stimuli(
    trials: EncodedTrials, order: StimulusOrder, trial_mask: np.ndarray | None = None
) -> CodeArray:
    """Return the stimulus codes of the trials in `trial_mask`, sorted by `order`.

    Human accuracy is Laplace-smoothed, (correct + 1) / (trials + 2), so that 9/9 outranks 1/1. The
    two `-ahead` orders include only stimuli with one accuracy above 0.5 and the other below. With
    several participant groups, a stimulus takes its maximum score over the groups.
    """
    is_included = (
        trials.stimulus >= 0 if trial_mask is None else trial_mask & (trials.stimulus >= 0)
    )
    codes, stimulus_indices = np.unique(
        encode_stimulus_cells(trials)[is_included], return_inverse=True
    )
    pool_count = trials.group_count + 1  # each participant group, then all models
    pool_indices = stimulus_indices * pool_count + np.minimum(
        trials.observer[is_included], trials.group_count
    )
    trial_counts, correct_counts = (
        np.bincount(pool_indices, weights, pool_count * len(codes)).reshape(-1, pool_count).T
        for weights in (None, trials.correct[is_included])
    )
    human_accuracy, model_accuracy = (
        (correct_counts[:-1] + 1) / (trial_counts[:-1] + 2),
        correct_counts[-1] / np.maximum(trial_counts[-1], 1),
    )
    has_human_trials = trial_counts[:-1] > 0
    human_advantage = (human_accuracy - model_accuracy) * has_human_trials * (trial_counts[-1] > 0)
    is_discordant = (human_accuracy - 0.5) * (model_accuracy - 0.5) < 0
    scores, is_candidate = {
        "disagreement": (np.abs(human_advantage), np.ones_like(is_discordant)),
        "people-ahead": (human_advantage, is_discordant & (human_advantage > 0)),
        "models-ahead": (-human_advantage, is_discordant & (human_advantage < 0)),
        "hardest": (
            -np.where(has_human_trials, human_accuracy, model_accuracy),
            has_human_trials | ~has_human_trials.any(axis=0),
        ),
    }[order]
    score, is_selected = (
        np.where(is_candidate, scores, -np.inf).max(axis=0),
        is_candidate.any(axis=0),
    )
    ranked_codes: CodeArray = codes[is_selected][
        np.lexsort((-trial_counts[:-1].sum(axis=0)[is_selected], -score[is_selected]))
    ]
    return ranked_codes


def describe_stimuli(trials: EncodedTrials, codes: Sequence[int]) -> list[StimulusAnswers]:
    trial_codes = encode_stimulus_cells(trials)
    trial_indices = np.flatnonzero(np.isin(trial_codes, codes))
    answer_codes, words = encode_answers(trials.table["answer"].iloc[trial_indices])
    category_codes, categories = encode_text(trials.table["category"].iloc[trial_indices])
    answer_counts: dict[int, dict[int, Counter[tuple[str, bool]]]]
    answer_counts = {code: defaultdict(Counter) for code in codes}
    for trial_index, answer_code in zip(trial_indices, answer_codes, strict=True):
        answer_counts[trial_codes[trial_index]][trials.observer[trial_index]][
            words[answer_code], bool(trials.correct[trial_index])
        ] += 1
    category_by_code = dict(zip(trial_codes[trial_indices], category_codes, strict=True))
    return [
        StimulusAnswers(
            trials.stimuli[code // len(trials.cells)],
            categories[category_by_code[code]],
            *trials.cells[code % len(trials.cells)],
            tuple(
                _build_observer_responses(
                    trials.observers[observer_index], answer_counts[code][observer_index]
                )
                for observer_index in sorted(answer_counts[code])
            ),
        )
        for code in codes
    ]


def _build_observer_responses(
    observer: str, answer_counts: Counter[tuple[str, bool]]
) -> ObserverResponses:
    response_counts = tuple(
        ResponseCount(*key, response_count) for key, response_count in answer_counts.most_common()
    )
    return ObserverResponses(
        observer,
        answer_counts.total(),
        sum(response.count for response in response_counts if response.correct),
        response_counts,
    )
