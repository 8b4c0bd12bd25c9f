"""Find the stimuli that a model and a participant group both answered, to compare them on."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psychophysics.analysis.accuracy import compute_accuracy_intervals
from psychophysics.analysis.jackknife import AccuracyMeans
from psychophysics.analysis.trials import Cell, EncodedTrials


@dataclass(frozen=True)
class StimulusOverlap:
    """A group-model pair. `means` has the columns of `EncodedTrials.means`, on shared trials."""

    group: int
    model: int
    means: AccuracyMeans
    columns: dict[Cell, tuple[int, int]]  # the group's and the model's, in each shared cell
    shared_stimulus_count: int | None  # None if either observer names no stimulus
    group_stimulus_count: int
    model_stimulus_count: int


@dataclass(frozen=True)
class SharedCell:
    """The accuracy of a model and of the group `reference`, on their shared stimuli in a cell."""

    observer: str
    reference: str
    size: float | None
    condition: str
    trials: int
    accuracy: float
    low: float
    high: float
    reference_trials: int
    reference_accuracy: float
    reference_low: float
    reference_high: float


def find_overlaps(trials: EncodedTrials) -> list[StimulusOverlap]:
    """Return the overlap of each participant group with each model, ordered by group.

    A cell in which either observer has no stimulus identifiers is compared on all its trials.
    """
    if len(trials.observers) == trials.group_count:
        return []
    # An item is a stimulus in a cell. The unnamed stimuli of a cell are one item, with a key < 0.
    item_codes, keys = pd.factorize(trials.stimulus * len(trials.cells) + trials.cell)
    item_cell, is_named = keys % max(len(trials.cells), 1), keys >= 0
    is_answered = np.zeros((len(trials.observers), len(keys)), dtype=bool)
    is_answered[trials.observer, item_codes] = True
    is_named_answer = is_answered & is_named
    has_names = np.zeros((len(trials.observers), len(trials.cells)), dtype=bool)
    observer_index, item_index = np.nonzero(is_named_answer)
    has_names[observer_index, item_cell[item_index]] = True

    # Models that answered the same items have the same overlap, which is computed once.
    models_by_items = defaultdict(list)
    for model_index in range(trials.group_count, len(trials.observers)):
        models_by_items[is_answered[model_index].tobytes()].append(model_index)
    overlaps = []
    for group_index in range(trials.group_count):
        for model_indices in models_by_items.values():
            pair = [group_index, model_indices[0]]
            is_shared = is_named_answer[pair].all(axis=0)
            is_compared = is_shared | ~has_names[pair].all(axis=0)[item_cell]
            means = trials.means
            if (is_answered[pair] & ~is_compared).any():
                is_selected = is_compared[item_codes] & np.isin(
                    trials.observer, [group_index, *model_indices]
                )
                means = trials.compute_means_by(trials.cell, len(trials.cells), is_selected)
            stimulus_counts = is_named_answer[pair].sum(axis=1).tolist()
            shared_count = int(is_shared.sum()) if all(stimulus_counts) else None
            for model_index in model_indices:
                columns = _pair_columns(trials, means, group_index, model_index)
                overlaps.append(
                    StimulusOverlap(
                        group_index, model_index, means, columns, shared_count, *stimulus_counts
                    )
                )
    return sorted(overlaps, key=lambda overlap: (overlap.group, overlap.model))


def list_shared_cells(trials: EncodedTrials, overlaps: list[StimulusOverlap]) -> list[SharedCell]:
    rows = []
    for overlap in overlaps:
        means = overlap.means
        names = trials.observers[overlap.model], trials.observers[overlap.group]
        trial_counts, accuracies, (low, high) = (
            means.count.tolist(),
            means.mean.tolist(),
            compute_accuracy_intervals(means).tolist(),
        )
        for cell, columns in overlap.columns.items():
            group_statistics, model_statistics = (
                (trial_counts[i], accuracies[i], low[i], high[i]) for i in columns
            )
            rows.append(SharedCell(*names, *cell, *model_statistics, *group_statistics))
    return rows


def _pair_columns(
    trials: EncodedTrials, means: AccuracyMeans, group_index: int, model_index: int
) -> dict[Cell, tuple[int, int]]:
    cell_count = len(trials.cells)
    pairs = (
        (group_index * cell_count + i, model_index * cell_count + i) for i in range(cell_count)
    )
    return {
        cell: pair
        for cell, pair in zip(trials.cells, pairs, strict=True)
        if means.count[pair[0]] and means.count[pair[1]]
    }
