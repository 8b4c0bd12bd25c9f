"""Coverage in the smallest scenario, and power. `python -m benchmarks coverage` runs them all."""

import numpy as np
import pytest
from pytest import approx

from psychophysics.analysis.power import ContrastDesign, estimate_power, simulate_differences
from tests.support.coverage import SCENARIOS, measure_coverage


@pytest.mark.slow
def test_95_percent_intervals_cover_93_to_97_percent_with_25_targets_a_cell():
    # With 1,000 studies, 2 points are 2.9 binomial standard errors.
    coverage = measure_coverage(SCENARIOS["A1, 24 people, 100 targets"], study_count=1000, seed=1)
    names = ("cell, people", "cell, model", "overall", "difference", "ratio", "r", "gap")
    for name in (*names, "κ, people", "κ, model"):
        assert 0.93 <= coverage[name] <= 0.97, coverage


def make_plan(difference):
    target, column = np.divmod(np.arange(120), 2)
    lists = [np.flatnonzero((target + column) % 2 == list_index) for list_index in (0, 1)]
    return ContrastDesign(0.5 + difference * (0.5 - column), target, column, lists)


def test_power_is_the_fraction_of_simulated_studies_that_detect_the_difference():
    plan = make_plan(0.08)
    true_difference, observed_differences, variance_estimate = simulate_differences(
        plan, 16, 1000, np.random.default_rng(1)
    )
    assert (true_difference, observed_differences.mean(), observed_differences.var()) == approx(
        (0.08, 0.08, variance_estimate.variance.mean()), rel=0.15
    )
    rejection_rate = np.mean(abs(observed_differences) > variance_estimate.margin)
    assert 0.3 < rejection_rate < 0.8
    assert estimate_power(plan, 16).power == approx(rejection_rate, abs=0.04)
    assert estimate_power(plan, 4).power < rejection_rate < estimate_power(plan, 64).power
    assert estimate_power(make_plan(0), 16).power == approx(0.05)
