"""Tests agree with their intervals, and observers are compared on what they share."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.proportion import proportion_confint

from psychophysics.analysis.accuracy import compute_observer_accuracies
from psychophysics.analysis.agreement import compute_agreements
from psychophysics.analysis.consistency import compute_error_consistencies
from psychophysics.analysis.contrasts import compute_contrasts
from psychophysics.analysis.levels import order_conditions, sort_levels
from psychophysics.analysis.summary import AnalysisSummary
from psychophysics.analysis.trials import encode_trials
from tachisto.reports.serializers import (
    serialize_summary,
)
from tests.psychophysics.analysis.tables import make_random_table, make_table, split_by_observer


def test_p_follows_the_difference_when_pooled_trials_reverse_it():
    cells = [(1, "full", 400, 0.3), (1, "minimal", 100, 0.2)]
    cells += [(8, "full", 100, 0.9), (8, "minimal", 400, 0.8)]
    table = pd.concat(
        make_table(observer="a", size=size, condition=name, correct=np.arange(n) < n * accuracy)
        for size, name, n, accuracy in cells
    )
    row = compute_contrasts(encode_trials(table))[0]
    assert (row.difference, row.low, row.high) == approx((0.1, 0.04, 0.16), abs=0.005)
    variance = sum(accuracy * (1 - accuracy) / (n - 1) for *_, n, accuracy in cells) / 4
    assert row.t == approx(0.1 / np.sqrt(variance))
    assert row.p < 0.001
    assert row.rank_sum_z == approx(-8.26, abs=0.005)


@given(st.integers(0, 1000))
def test_p_is_under_five_percent_exactly_when_the_interval_excludes_zero(seed):
    for row in compute_contrasts(
        encode_trials(make_random_table(seed, participant_count=3, targets=24))
    ):
        assert (row.p is None) == (row.low is None)  # Neither exists without variance.
        if row.p is not None:
            assert (row.p < 0.05) == (row.low > 0 or row.high < 0)


@pytest.mark.parametrize("is_correct", [True, False])
def test_without_variation_each_distinct_target_counts_once(is_correct):
    participant, target = np.indices((2, 16)).reshape(2, -1)
    condition = np.where((participant + target // 4) % 2, "full", "minimal")
    table = make_table(
        observer=participant,
        target=target,
        size=target % 4,
        condition=condition,
        correct=is_correct,
    )
    (row,) = compute_observer_accuracies(encode_trials(table))
    assert (row.low, row.high) == approx(proportion_confint(16 * is_correct, 16, method="wilson"))


def test_a_cell_in_which_a_model_is_always_incorrect_widens_kappas_interval():
    table = make_random_table(0, sampled_fraction=1)
    in_cell = (table["size"] == 1) & (table["condition"] == "minimal")
    _, without_cell = compute_error_consistencies(encode_trials(table[~in_cell]))
    table.loc[in_cell & (table["kind"] == "model"), "correct"] = False
    _, row = compute_error_consistencies(encode_trials(table))
    assert row.kappa == approx(without_cell.kappa * 5 / 6)
    assert row.high - row.low > 1.05 * (without_cell.high - without_cell.low) * 5 / 6


def build_observer(name, stimuli, kind="person"):
    """Build trials that are correct on stimuli 0 to 19, and incorrect on the others."""
    stimuli = np.array(stimuli)
    return make_table(
        observer=name, kind=kind, stimulus=stimuli, target=stimuli, correct=stimuli < 20
    )


@pytest.mark.parametrize(
    ("human_count", "model_count"), [(40, 20), (20, 40)], ids=["partial model", "partial people"]
)
def test_identical_answers_on_the_shared_stimuli_have_no_gap(human_count, model_count):
    observers = [build_observer(name, range(human_count)) for name in "ab"]
    observers.append(build_observer("net", range(model_count), "model"))
    summary = AnalysisSummary(encode_trials(pd.concat(observers)))
    _, row = summary.agreement
    assert row.gap == 0
    counts = row.shared_stimuli, row.reference_stimuli, row.observer_stimuli
    assert counts == (20, human_count, model_count)
    (cell,) = summary.shared_cells
    assert (cell.accuracy, cell.trials, cell.reference_accuracy, cell.reference_trials) == (
        1,
        20,
        1,
        40,
    )


def test_observers_with_no_shared_stimulus_are_not_compared():
    table = pd.concat(
        [build_observer("a", range(20)), build_observer("net", range(20, 40), "model")]
    )
    _, row = compute_agreements(encode_trials(table))
    assert (row.gap, row.shared_stimuli) == (None, 0)
    assert "no stimulus in common" in row.undefined_reasons["gap"]


def test_a_model_that_names_no_stimulus_is_compared_by_cell():
    model = build_observer("net", range(20), "model").assign(stimulus=None, target=None)
    _, row = compute_agreements(encode_trials(pd.concat([build_observer("a", range(40)), model])))
    assert (row.gap, row.shared_stimuli) == (0.5, None)


def test_each_model_is_compared_as_if_only_its_shared_stimuli_existed():
    human_trials, net = split_by_observer(make_random_table(3, sampled_fraction=1)).values()
    partial = net[net["stimulus"] % 5 > 1].assign(observer="partial")
    _, *rows = compute_agreements(encode_trials(pd.concat([human_trials, net, partial])))
    for row, model in zip(rows, (net, partial), strict=True):
        shared_trials = human_trials[human_trials["stimulus"].isin(model["stimulus"])]
        _, expected = compute_agreements(encode_trials(pd.concat([shared_trials, model])))
        for name in ("correlation", "correlation_low", "gap", "gap_high", "kappa"):
            assert getattr(row, name) == approx(getattr(expected, name), abs=1e-6)


def test_each_group_has_the_same_statistics_as_when_analysed_alone():
    table = make_random_table(4, participant_count=8).assign(
        category="dog", rt_ms=lambda t: 300.0 + t.index
    )
    table["observer_group"] = np.where(table["observer"] < "p3", "online", "lab")
    combined_summary = AnalysisSummary(encode_trials(table))
    for group in ("online", "lab"):
        name = f"people ({group})"
        is_selected = (table["observer_group"] == group) | (table["kind"] == "model")
        group_summary = AnalysisSummary(encode_trials(table[is_selected]))
        for key in ("cells", "contrasts", "ratios", "response_times"):
            rows = [row for row in getattr(combined_summary, key) if row.observer == name]
            expected = [row for row in getattr(group_summary, key) if row.observer == "people"]
            assert [vars(replace(row, observer="people")) for row in rows] == [
                approx(vars(row)) for row in expected
            ]
        fits = [row for row in combined_summary.agreement if row.reference == name]
        for row, expected in zip(fits, group_summary.agreement, strict=True):
            for key in ("correlation", "gap", "gap_low", "kappa", "kappa_low", "kappa_method"):
                assert getattr(row, key) == approx(getattr(expected, key), abs=1e-6)
    pooled_summary = AnalysisSummary(encode_trials(table, pool_groups=True))
    assert serialize_summary(pooled_summary) == serialize_summary(
        AnalysisSummary(encode_trials(table.drop(columns="observer_group")))
    )


@pytest.mark.parametrize(
    "expected",
    [
        ["0", "0.05", "0.2", "0.9", "3", "40"],
        ["-10", "−5", "-0.5", "0", "+2"],
        ["1e-3", ".01", "0,1", "0,25", "7", "inf"],
        ["blur-2", "blur-4", "blur-16"],
        ["snr_-10", "snr_-5", "snr_5"],
        ["c01", "c5", "c100"],
        ["50 ms", "100 ms", "1000 ms"],
        ["async-25-50", "async-25-100", "async-100-50"],
    ],
)
@given(data=st.data())
def test_levels_sort_as_numbers(expected, data):
    assert sort_levels(data.draw(st.permutations(expected))) == expected


def test_other_conditions_keep_their_order_and_a_design_its_baseline():
    observed_conditions = ["hard", "blur-8", "easy", "noise-2", "blur-2", "noise-1"]
    expected = ["hard", "blur-2", "blur-8", "easy", "noise-1", "noise-2"]
    assert order_conditions([], observed_conditions) == expected
    design_conditions = ["c100", "c5", "c50"]
    trials = encode_trials(
        make_table(observer="a", condition=design_conditions, correct=True), design_conditions
    )
    assert trials.conditions == ["c5", "c50", "c100"]
    assert [row.condition for row in compute_contrasts(trials) if row.baseline == "c100"] == [
        "c5",
        "c50",
    ]
