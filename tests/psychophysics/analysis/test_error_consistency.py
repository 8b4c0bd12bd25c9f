from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.stats.inter_rater import cohens_kappa

from psychophysics.analysis.consistency import compute_error_consistencies
from psychophysics.analysis.simulation import VarianceComponents
from psychophysics.analysis.trials import encode_trials
from tests.psychophysics.analysis.tables import make_random_table, make_table, split_by_observer


def iter_score_matrices(table):
    """Yield a matrix per cell: a row per stimulus, a column per observer, NaN where unseen."""
    for _, cell in table.astype({"correct": float}).groupby(["size", "condition"]):
        yield cell.pivot(index="stimulus", columns="observer", values="correct")


def compute_cohens_kappa(first_scores, second_scores):
    counts = np.histogram2d(first_scores, second_scores, bins=2, range=[(0, 1), (0, 1)])[0]
    return cohens_kappa(counts, return_results=False)


def test_with_the_same_stimuli_it_is_the_mean_of_cohens_kappa_over_pairs():
    table = make_random_table(0, sampled_fraction=1)
    participants = sorted(set(table["observer"]) - {"net"})
    pairings = (
        list(combinations(participants, 2)),
        [(participant, "net") for participant in participants],
    )
    for consistency, pairs in zip(
        compute_error_consistencies(encode_trials(table)), pairings, strict=True
    ):
        expected = [
            compute_cohens_kappa(matrix[a], matrix[b])
            for matrix in iter_score_matrices(table)
            for a, b in pairs
        ]
        assert (consistency.kappa, consistency.method) == (approx(np.mean(expected)), "pairwise")
        assert consistency.low < consistency.kappa < consistency.high


def test_with_subsets_every_pair_of_trials_on_a_stimulus_is_pooled():
    table = make_random_table(1, sampled_fraction=0.5)
    human_kappas, model_kappas = [], []
    for matrix in iter_score_matrices(table):
        net = matrix.pop("net")
        observations = matrix.stack().dropna().rename("correct").reset_index()
        model_kappas.append(
            compute_cohens_kappa(observations["correct"], net[observations["stimulus"]])
        )

        pairs = observations.merge(observations, on="stimulus").query("observer_x != observer_y")
        observed = (pairs["correct_x"] == pairs["correct_y"]).mean()
        # By chance: the same trials, drawn from two different participants on any stimuli.
        observers, is_correct = pairs["observer_x"].to_numpy(), pairs["correct_x"].to_numpy()
        expected = (is_correct == is_correct[:, None])[observers != observers[:, None]].mean()
        human_kappas.append((observed - expected) / (1 - expected))
    consistency = compute_error_consistencies(encode_trials(table))
    assert [row.kappa for row in consistency] == approx(
        [np.mean(human_kappas), np.mean(model_kappas)]
    )
    assert {row.method for row in consistency} == {"pooled"}


@pytest.mark.parametrize("sampled_fraction", [1, 0.4])
def test_kappa_is_centred_on_zero_for_independent_observers_of_unequal_accuracy(sampled_fraction):
    independent = VarianceComponents(participant=0.3, target=0, stimulus=0)
    tables = (make_random_table(seed, 8, 80, sampled_fraction, independent) for seed in range(25))
    kappas = np.array(
        [
            [row.kappa for row in compute_error_consistencies(encode_trials(table))]
            for table in tables
        ]
    )
    assert kappas.mean(axis=0) == approx([0, 0], abs=0.01)
    assert (kappas.min(axis=0) < 0).all()


def test_kappa_is_one_for_identical_errors_and_minus_one_for_opposite_errors():
    is_correct = np.arange(20) % 2 == 0
    table = pd.concat(
        make_table(observer=name, kind=kind, stimulus=range(20), correct=correct)
        for name, kind, correct in (
            ("a", "person", is_correct),
            ("b", "person", is_correct),
            ("net", "model", ~is_correct),
        )
    )
    assert [row.kappa for row in compute_error_consistencies(encode_trials(table))] == approx(
        [1, -1]
    )


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda table: table.assign(stimulus=None), "do not name their stimuli"),
        (lambda table: table.drop_duplicates("stimulus"), "two people both saw"),
        (lambda table: table.assign(correct=True), "all right or all wrong"),
    ],
)
def test_an_undefined_kappa_has_a_reason(change, reason):
    (row,) = compute_error_consistencies(
        encode_trials(change(split_by_observer(make_random_table(0))["people"]))
    )
    assert row.kappa is None
    assert reason in row.undefined_reason
