"""Encode the trial table as integer arrays, the input of every statistic."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psychophysics.analysis.jackknife import AccuracyMeans, CodeArray, NumericArray
from psychophysics.analysis.levels import sort_levels
from psychophysics.errors import UserError
from psychophysics.reserved_names import PEOPLE

MAX_CELLS = 500
ALL_TRIALS = slice(None)


class Cell(NamedTuple):
    size: float | None
    condition: str


@dataclass(frozen=True)
class EncodedTrials:
    """Parallel arrays with one entry per trial. A code indexes the list of the same name."""

    table: pd.DataFrame
    observers: list[str]  # each participant group, then each model
    group_count: int  # at least 1: without participants, `people` has no trials
    participants: list[str]
    conditions: list[str]
    baseline: str | None  # for contrasts, where the conditions include no control
    cells: list[Cell]
    stimuli: list[str]
    observer: CodeArray
    participant: CodeArray  # models follow the last participant
    cell: CodeArray
    target: CodeArray  # a trial on an unknown target has a unique code
    stimulus: CodeArray  # -1 where unknown
    correct: NumericArray

    @property
    def groups(self) -> list[str]:
        return self.observers[: self.group_count]

    @property
    def models(self) -> list[str]:
        return self.observers[self.group_count :]

    @cached_property
    def is_human(self) -> NDArray[np.bool_]:
        return self.observer < self.group_count

    @cached_property
    def means(self) -> AccuracyMeans:
        """The accuracy of each observer in each cell. `get_columns` gives the column indices."""
        return self.compute_means_by(self.cell, len(self.cells))

    def compute_means_by(
        self, codes: CodeArray, code_count: int, selector: NDArray[np.bool_] | slice = ALL_TRIALS
    ) -> AccuracyMeans:
        column = (self.observer * code_count + codes)[selector]
        participant, target = self.participant[selector], self.target[selector]
        return AccuracyMeans(
            self.correct[selector], column, len(self.observers) * code_count, participant, target
        )

    def get_columns(self, observer_index: int) -> dict[Cell, int]:
        """Map each cell in which `observer_index` has trials to its column in `means`."""
        first_column = observer_index * len(self.cells)
        return {
            cell: column
            for column, cell in enumerate(self.cells, first_column)
            if self.means.count[column]
        }


def encode_trials(
    table: pd.DataFrame, conditions: Sequence[str] = (), pool_groups: bool = False
) -> EncodedTrials:
    """Encode a trial table. `pool_groups` merges all participant groups into one observer.

    `conditions` gives their order, with the baseline first. Any others follow, and the levels of a
    numeric series are sorted.
    """
    is_model = (table["kind"] == "model").to_numpy(dtype=bool)
    name, names = encode_text(table["observer"], get_natural_sort_key)
    participants, participant = _drop_unused_codes(name[~is_model], names)
    models, model = _drop_unused_codes(name[is_model], names)
    observer = np.zeros(len(table), dtype=np.int64)
    groups = [PEOPLE]
    if "observer_group" in table and not pool_groups:
        observer[~is_model], groups = encode_groups(table["observer_group"][~is_model])
    observer[is_model] = model + len(groups)
    individual_codes = observer - len(groups) + len(participants)
    individual_codes[~is_model] = participant

    stimulus, stimuli = encode_text(table["stimulus"])
    target, targets = encode_text(table["target"])
    unique_codes = len(targets) + np.arange(len(table))
    cell, cells, ordered_conditions = _encode_cells(table, conditions)
    return EncodedTrials(
        table=table,
        observers=[*groups, *map(format_model_name, models)],
        group_count=len(groups),
        participants=participants,
        conditions=ordered_conditions,
        baseline=next(
            (name for name in [*conditions, *ordered_conditions] if name in ordered_conditions),
            None,
        ),
        cells=cells,
        stimuli=stimuli,
        observer=observer,
        participant=individual_codes,
        cell=cell,
        target=pd.factorize(np.where(target == 0, unique_codes, target))[0],
        stimulus=np.where(stimulus == 0, -1, stimulus),
        correct=table["correct"].to_numpy(dtype=float),
    )


def encode_groups(column: pd.Series) -> tuple[CodeArray, list[str]]:
    """Encode `observer_group` in order of appearance, and return each group's observer name."""
    codes, names = pd.factorize(column)
    return codes, [f"{PEOPLE} ({name})" for name in names] if len(names) > 1 else [PEOPLE]


def format_model_name(name: str) -> str:
    """Return a model's name in results, with a suffix if it could be a participant group's."""
    return f"{name} (model)" if name == PEOPLE or name.startswith(f"{PEOPLE} (") else name


def encode_text(
    column: pd.Series, key: Callable[[str], Any] | None = None
) -> tuple[CodeArray, list[str]]:
    """Encode the strings of `column` in sorted order. Code 0 is the empty or missing string."""
    codes, unique_values = pd.factorize(column)
    texts = [*map(str, unique_values.tolist()), ""]
    sorted_texts = sorted(set(texts), key=key)
    index_by_text = {text: index for index, text in enumerate(sorted_texts)}
    return np.array([index_by_text[text] for text in texts])[codes], sorted_texts


def get_natural_sort_key(text: str) -> tuple[list[str | float], str]:
    """Return a sort key that compares numbers by value, so `blur-4` precedes `blur-16`."""
    tokens = re.split(r"([0-9]+(?:\.[0-9]+)?)", text)
    return [float(token) if index % 2 else token for index, token in enumerate(tokens)], text


def _drop_unused_codes(codes: CodeArray, names: list[str]) -> tuple[list[str], CodeArray]:
    is_used = np.bincount(codes, minlength=len(names)) > 0
    return [names[index] for index in np.flatnonzero(is_used)], (np.cumsum(is_used) - 1)[codes]


def _encode_cells(
    table: pd.DataFrame, condition_order: Sequence[str]
) -> tuple[CodeArray, list[Cell], list[str]]:
    condition, conditions = encode_text(table["condition"], get_natural_sort_key)
    size, unique_sizes = pd.factorize(table["size"].astype("float64"), sort=True)
    sizes = [
        None,
        *(int(value) if value.is_integer() else value for value in unique_sizes.tolist()),
    ]
    names = sort_levels(list(dict.fromkeys([*condition_order, *conditions])))
    rank_by_name = {name: index for index, name in enumerate(names)}
    condition_ranks = np.array([rank_by_name[name] for name in conditions])[condition]
    cell, keys = pd.factorize((size + 1) * len(rank_by_name) + condition_ranks, sort=True)
    if len(keys) > MAX_CELLS:
        raise UserError(
            f"The trials have {len(keys):,} cells of size and condition, and at most "
            f"{MAX_CELLS} can be analysed. Group the sizes or conditions into fewer levels."
        )
    cells = [Cell(sizes[key // len(rank_by_name)], names[key % len(rank_by_name)]) for key in keys]
    return cell, cells, [names[index] for index in np.unique(condition_ranks)]
