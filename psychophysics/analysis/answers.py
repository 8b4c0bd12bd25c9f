"""Compute observers' most frequent incorrect answers, and participants' response times."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from psychophysics.analysis.jackknife import CodeArray, to_finite_float
from psychophysics.analysis.trials import EncodedTrials, encode_text
from psychophysics.reserved_names import PEOPLE

MAX_CONFUSIONS_PER_OBSERVER = 20


@dataclass(frozen=True)
class Confusion:
    """An incorrect answer. `fraction` is relative to the observer's trials on `category`."""

    observer: str
    category: str
    answer: str
    trials: int
    fraction: float


@dataclass(frozen=True)
class ResponseTime:
    size: float | None
    condition: str
    trials: int
    lower_quartile_ms: float
    median_ms: float
    upper_quartile_ms: float
    median_correct_ms: float | None
    median_incorrect_ms: float | None
    observer: str = PEOPLE


def encode_answers(answers: pd.Series) -> tuple[CodeArray, list[str]]:
    """Encode `answers` as integers, ignoring letter case and whitespace."""
    codes, texts = encode_text(answers)
    normalised_codes, words = encode_text(
        pd.Series([" ".join(text.lower().split()) for text in texts])
    )
    return normalised_codes[codes], words


def list_confusions(trials: EncodedTrials) -> list[Confusion]:
    """Return each observer's most frequent pairs of true category and incorrect answer."""
    category_codes, categories = encode_text(trials.table["category"])
    answer_codes, words = encode_answers(trials.table["answer"])
    is_confusion = (trials.correct == 0) & (category_codes > 0) & (answer_codes > 0)
    rows = []
    for observer_index, name in enumerate(trials.observers):
        is_observer = trials.observer == observer_index
        trial_counts = np.bincount(category_codes[is_observer])
        pairs, counts = np.unique(
            (category_codes * len(words) + answer_codes)[is_observer & is_confusion],
            return_counts=True,
        )
        for index in np.argsort(-counts, kind="stable")[:MAX_CONFUSIONS_PER_OBSERVER]:
            category_index, answer_index = divmod(pairs[index], len(words))
            fraction = float(counts[index] / trial_counts[category_index])
            rows.append(
                Confusion(
                    name,
                    categories[category_index],
                    words[answer_index],
                    int(counts[index]),
                    fraction,
                )
            )
    return rows


def summarise_response_times(trials: EncodedTrials) -> list[ResponseTime]:
    times_ms = trials.table["rt_ms"].to_numpy(dtype=float, na_value=np.nan)
    has_time = trials.is_human & np.isfinite(times_ms)
    times_ms, is_correct = times_ms[has_time], trials.correct[has_time] == 1
    trial_columns = (trials.observer * len(trials.cells) + trials.cell)[has_time]
    rows = []
    for column_index, trial_indices in sorted(
        pd.Series(trial_columns).groupby(trial_columns).indices.items()
    ):
        group_index, cell_index = divmod(column_index, len(trials.cells))
        size, condition = trials.cells[cell_index]
        lower_quartile_ms, median_ms, upper_quartile_ms = np.quantile(
            times_ms[trial_indices], [0.25, 0.5, 0.75]
        ).tolist()
        time_subsets = (
            times_ms[trial_indices][is_correct[trial_indices]],
            times_ms[trial_indices][~is_correct[trial_indices]],
        )
        median_correct_ms, median_incorrect_ms = (
            to_finite_float(np.median(subset)) if subset.size else None for subset in time_subsets
        )
        statistics = (
            len(trial_indices),
            lower_quartile_ms,
            median_ms,
            upper_quartile_ms,
            median_correct_ms,
            median_incorrect_ms,
        )
        rows.append(ResponseTime(size, condition, *statistics, trials.observers[group_index]))
    return rows
