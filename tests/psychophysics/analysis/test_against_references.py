"""Accuracy, tests and intervals, against SciPy, statsmodels or a naive implementation."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from psychophysics.analysis import accuracy, agreement, anova, answers, contrasts
from psychophysics.analysis.trials import encode_trials
from tests.psychophysics.analysis.tables import make_random_table, make_table, split_by_observer


@pytest.fixture(scope="module", params=[0, 1])
def table(request):
    return make_random_table(request.param)


def select_scores(trials, condition, size=None):
    is_selected = (trials["condition"] == condition) & ((size is None) | (trials["size"] == size))
    return trials.loc[is_selected, "correct"].astype(float)


def test_accuracy_and_sem_by_cell_and_by_observer(table):
    trials = encode_trials(table)
    cells = accuracy.compute_cell_accuracies(trials)
    assert len(cells) == 12
    for cell in cells:
        observer_trials = select_scores(
            split_by_observer(table)[cell.observer], cell.condition, cell.size
        )
        assert (cell.trials, cell.accuracy, cell.sem) == approx(
            (len(observer_trials), observer_trials.mean(), stats.sem(observer_trials))
        )
        assert 0 <= cell.low < cell.accuracy < cell.high <= 1
    groups = split_by_observer(table) | dict(list(table.groupby("observer")))
    for row in accuracy.compute_observer_accuracies(
        trials
    ) + accuracy.compute_participant_accuracies(trials):
        observer_trials = groups[row.name]
        mean_over_cells = observer_trials.groupby(["size", "condition"])["correct"].mean().mean()
        assert (row.trials, row.accuracy, row.mean_over_cells) == approx(
            (len(observer_trials), observer_trials["correct"].mean(), mean_over_cells)
        )


def test_the_variance_equals_an_explicit_jackknife(table):
    def compute_jackknife_variance(trials, groups):
        codes = trials.groupby(groups).ngroup()
        leave_one_out_means = [trials["correct"][codes != code].mean() for code in codes.unique()]
        return np.sum((leave_one_out_means - trials["correct"].mean()) ** 2) * (
            1 - 1 / len(leave_one_out_means)
        )

    trials = encode_trials(table)
    variances = trials.means.estimate_variance().variance
    for observer, (name, observer_trials) in enumerate(split_by_observer(table).items()):
        for cell, column_index in trials.get_columns(observer).items():
            rows = observer_trials[
                (observer_trials["size"] == cell.size)
                & (observer_trials["condition"] == cell.condition)
            ]
            expected = compute_jackknife_variance(rows, "target")
            if name == "people":
                interaction_variance = compute_jackknife_variance(rows, ["observer", "target"])
                expected += max(
                    compute_jackknife_variance(rows, "observer") - interaction_variance, 0
                )
            assert variances[column_index] == approx(expected)


@pytest.mark.parametrize("correct_count", [0, 3, 250, 500])
def test_independent_trials_get_wilsons_interval(correct_count):
    (cell,) = accuracy.compute_cell_accuracies(
        encode_trials(make_table(observer="a", correct=np.arange(500) < correct_count))
    )
    assert (cell.low, cell.high) == approx(
        proportion_confint(correct_count, 500, method="wilson"), abs=3e-4
    )


def test_a_models_difference_has_the_paired_t_interval(table):
    net = split_by_observer(table)["net"]
    rows = [row for row in contrasts.compute_contrasts(encode_trials(net)) if row.size]
    assert len(rows) == 6
    for row in rows:
        first_sample, second_sample = (
            select_scores(net, name, row.size) for name in (row.condition, row.baseline)
        )
        test = stats.ttest_rel(first_sample.to_numpy(), second_sample.to_numpy())
        interval = test.confidence_interval()
        assert (row.low, row.high) == approx((interval.low, interval.high))
        assert (row.t, row.df, row.p) == approx((test.statistic, test.df, test.pvalue))


def test_rank_sum_tests_and_holms_correction(table):
    results = contrasts.compute_contrasts(encode_trials(table))
    for name, observer_trials in split_by_observer(table).items():
        rows = [row for row in results if row.observer == name]
        assert len(rows) == 9
        for row in rows:
            first_sample, second_sample = (
                select_scores(observer_trials, c, row.size) for c in (row.condition, row.baseline)
            )
            assert row.rank_sum_p == approx(
                stats.mannwhitneyu(first_sample, second_sample, method="asymptotic").pvalue
            )
            assert row.rank_sum_z * (first_sample.mean() - second_sample.mean()) >= 0
            means = observer_trials.groupby(["condition", "size"])["correct"].mean()
            by_size = means[row.condition] - means[row.baseline]
            assert row.difference == approx(by_size[row.size] if row.size else by_size.mean())
        adjusted = multipletests([row.p for row in rows], method="holm")[1]
        assert [row.p_holm for row in rows] == approx(adjusted)
        adjusted = multipletests([row.rank_sum_p for row in rows], method="holm")[1]
        assert [row.rank_sum_p_holm for row in rows] == approx(adjusted)


def test_the_ratio_of_full_to_minimal(table):
    rows = contrasts.compute_ratios(encode_trials(table))
    assert len(rows) == 4
    for row in rows:
        observer_trials = split_by_observer(table)[row.observer]
        full, minimal = (
            select_scores(observer_trials, name, row.size).mean() for name in ("full", "minimal")
        )
        assert row.ratio == approx(full / minimal)
        assert row.low * row.high == approx(row.ratio**2)


def test_anovas_on_unbalanced_cells(table):
    terms = {"condition": "C(condition, Sum)", "size": "C(size, Sum)"}
    terms["condition × size"] = ":".join(terms.values())
    rows = anova.compute_anovas(encode_trials(table))
    assert {row.design for row in rows} == {"one-way", "two-way"}
    for row in rows:
        observer_trials = split_by_observer(table)[row.observer].astype({"correct": float})
        observer_trials = observer_trials[observer_trials["condition"].isin(row.conditions)]
        if row.design == "one-way":
            groups = [group for _, group in observer_trials.groupby(row.effect)["correct"]]
            f, p = stats.f_oneway(*groups)
            # For equal means SciPy's F is a rounding error below 0.
            expected = (len(groups) - 1, len(observer_trials) - len(groups), f, p if f > 0 else 1)
        else:
            fit = ols("correct ~ C(condition, Sum) * C(size, Sum)", observer_trials).fit()
            line = anova_lm(fit, typ=3).loc[terms[row.effect]]
            expected = (line["df"], fit.df_resid, line["F"], line["PR(>F)"])
        assert (row.df, row.df_error, row.f, row.p) == approx(expected, rel=1e-6, abs=1e-12)


def test_r_and_the_gap_use_only_the_cells_that_both_have(table):
    table = table[(table["kind"] == "person") | (table["condition"] != "full")]
    human_accuracy, net = (
        observer_trials.groupby(["size", "condition"])["correct"].mean()
        for observer_trials in split_by_observer(table).values()
    )
    _, row = agreement.compute_agreements(encode_trials(table))
    assert row.correlation == approx(stats.pearsonr(human_accuracy[net.index], net).statistic)
    assert row.gap == approx((human_accuracy - net).abs().mean())
    assert -1 <= row.correlation_low <= row.correlation <= row.correlation_high <= 1
    assert 0 <= row.gap_low <= row.gap <= row.gap_high


def test_the_noise_ceiling_is_the_spearman_brown_corrected_split_half_mean():
    table = split_by_observer(make_random_table(2, participant_count=4))["people"]
    results = []
    for partner in ("p1", "p2", "p3"):
        is_first_half = table["observer"].isin(["p0", partner])
        means = table.groupby([is_first_half, "size", "condition"])["correct"].mean()
        first_sample, second_sample = means[True], means[False]
        results.append(
            (first_sample.corr(second_sample), (first_sample - second_sample).abs().mean())
        )
    r, gap = np.mean(results, axis=0)
    (ceiling,) = agreement.compute_agreements(encode_trials(table))
    assert ceiling.correlation == approx(2 * r / (1 + r), abs=0.01)
    assert ceiling.gap == approx(gap / np.sqrt(2), rel=0.05)


def test_categories_confusions_and_response_times():
    trials = encode_trials(
        make_table(
            observer="a",
            category=["dog", "dog", "dog", "dog", "cat"],
            answer=["dog", "Wolf ", "wolf", "fox", "cat"],
            correct=[True, False, False, False, True],
            rt_ms=[100, 200, 400, np.nan, 900],
        )
    )
    assert [
        (row.category, row.accuracy) for row in accuracy.compute_category_accuracies(trials)
    ] == [
        ("cat", 1),
        ("dog", 0.25),
    ]
    assert [(row.answer, row.trials, row.fraction) for row in answers.list_confusions(trials)] == [
        ("wolf", 2, 0.5),
        ("fox", 1, 0.25),
    ]
    assert answers.summarise_response_times(trials) == [
        answers.ResponseTime(None, "all", 4, 175, 300, 525, 500, 300)
    ]


def test_the_order_of_trials_and_another_model_change_nothing(table):
    def compute_statistics(rows):
        trials = encode_trials(rows)
        results = (
            accuracy.compute_cell_accuracies(trials)
            + contrasts.compute_contrasts(trials)
            + agreement.compute_agreements(trials)
        )
        return [
            {key: value for key, value in vars(row).items() if key != "undefined_reasons"}
            for row in results
            if row.observer != "other"
        ]

    other_model_trials = split_by_observer(make_random_table(9, targets=60))["net"].assign(
        observer="other"
    )
    shuffled_table = pd.concat([table, other_model_trials]).sample(frac=1, random_state=0)
    assert compute_statistics(shuffled_table) == [
        approx(row, abs=1e-6) for row in compute_statistics(table)
    ]
