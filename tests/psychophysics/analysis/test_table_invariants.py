"""Invariants of every trial table, however sparse."""

import json

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from psychophysics.analysis import disagreement
from psychophysics.analysis.contrasts import list_planned_pairs
from psychophysics.analysis.summary import AnalysisSummary
from psychophysics.analysis.trials import MAX_CELLS, encode_trials
from psychophysics.errors import UserError
from tachisto.reports.serializers import (
    serialize_summary,
)
from tests.psychophysics.analysis.tables import make_table

COLUMNS = ["observer", "stimulus", "size", "condition", "correct"]
TRIAL = st.tuples(
    st.sampled_from(["a", "b", "c", "net"]),
    st.none() | st.integers(0, 12),
    st.sampled_from([None, 1, 2]),
    st.sampled_from(["full", "minimal", "other"]),
    st.booleans(),
)


def encode_rows(rows):
    table = pd.DataFrame(rows, columns=COLUMNS)
    kind = table["observer"].map(lambda name: "model" if name == "net" else "person")
    return encode_trials(make_table(**table, kind=kind, target=table["stimulus"], category="dog"))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.lists(TRIAL, max_size=8) | st.lists(TRIAL, min_size=40, max_size=90))
@example([])
@example([("net", 0, 1, "full", True)])
def test_a_value_is_a_number_inside_its_interval_or_has_a_reason(rows):
    summary = AnalysisSummary(encode_rows(rows))
    json.dumps(serialize_summary(summary), allow_nan=False)
    assert sum(cell.trials for cell in summary.cells) == len(rows)
    for cell in summary.cells + summary.categories:
        assert 0 <= cell.low <= cell.accuracy <= cell.high <= 1
    for row in map(vars, summary.agreement):
        for name in ("correlation", "gap", "kappa"):
            assert (row[name] is None) == (name in row["undefined_reasons"])
            if row[f"{name}_low"] is not None:
                assert row[f"{name}_low"] <= row[name] <= row[f"{name}_high"]


def test_the_strongest_disagreement_is_ranked_first():
    human_scores = {0: [True], 1: [True] * 3, 2: [False] * 3, 3: [True] * 3}
    rows = [
        ("abc"[index], stimulus, 1, "full", is_correct)
        for stimulus in human_scores
        for index, is_correct in enumerate(human_scores[stimulus])
    ]
    trials = encode_rows(
        rows + [("net", stimulus, 1, "full", stimulus > 1) for stimulus in human_scores]
    )

    def rank_stimuli(order):
        codes = disagreement.rank_stimuli(trials, order).tolist()
        return [
            description.stimulus for description in disagreement.describe_stimuli(trials, codes)
        ]

    assert rank_stimuli("people-ahead") == ["1", "0"]
    assert rank_stimuli("models-ahead") == ["2"]
    assert rank_stimuli("disagreement")[-1] == "3"
    assert rank_stimuli("hardest")[0] == "2"


def test_too_many_cells_are_rejected():
    with pytest.raises(UserError, match="fewer levels"):
        encode_rows([("a", 0, size, "full", True) for size in range(MAX_CELLS + 1)])


NAMES = ["full", "minimal", "full-50", "minimal-50", "full-50-masked", "other"]


@given(st.lists(st.sampled_from(NAMES), min_size=1, unique=True))
def test_no_two_conditions_are_contrasted_twice(conditions):
    pairs = list_planned_pairs(conditions)
    assert len(set(map(frozenset, pairs))) == len(pairs)
