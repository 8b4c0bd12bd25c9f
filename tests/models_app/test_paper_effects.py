from typing import get_args

import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from scipy import stats

from psychophysics.context_paper.effects import EFFECTS, Effect, compare_with_published
from psychophysics.designs.loader import parse_design, read_design_toml
from psychophysics.designs.schema import Experiment
from psychophysics.models import Study
from tests.support.factories import make_study

CONTEXT_EFFECT = Effect("Helps", "A1", ("full",), ("minimal",))


def make_trials(size=1, **conditions):
    """Build trials from one string per condition, with 1, 0 or a space (no stimulus) per target."""
    return pd.DataFrame(
        {"size": size, "target": f"{size}-{index}", "condition": name, "correct": outcome == "1"}
        for name, outcomes in conditions.items()
        for index, outcome in enumerate(outcomes)
        if outcome != " "
    )


def test_every_effect_names_conditions_of_its_experiment():
    assert {effect.experiment for effect in EFFECTS} == set(get_args(Experiment))
    for effect in EFFECTS:
        design = parse_design(read_design_toml(effect.experiment))
        assert {*effect.higher_conditions, *effect.lower_conditions} <= {
            condition.name for condition in design.conditions
        }


def test_an_effect_is_a_paired_t_interval_over_targets_with_both_conditions():
    finding = CONTEXT_EFFECT.estimate(make_trials(full="11111111000", minimal="00000001   "))
    low, high = stats.ttest_rel([1] * 8, [0] * 7 + [1]).confidence_interval()
    assert (finding.difference, finding.half_width) == pytest.approx((7 / 8, (high - low) / 2))
    assert CONTEXT_EFFECT.estimate(make_trials(full="111", minimal="00 ")) is None


@pytest.mark.parametrize(
    ("full", "minimal", "present", "absent"),
    [
        ("11111111", "00000001", "yes", "no"),
        ("00000001", "11111111", "no", "yes"),
        ("11110000", "11100000", "unclear", "unclear"),
    ],
)
def test_a_verdict_needs_the_whole_interval(full, minimal, present, absent):
    table = make_trials(full=full, minimal=minimal)
    assert CONTEXT_EFFECT.estimate(table).verdict == present
    assert (
        Effect(
            "",
            "B3",
            CONTEXT_EFFECT.higher_conditions,
            CONTEXT_EFFECT.lower_conditions,
            is_absent=True,
        )
        .estimate(table)
        .verdict
        == absent
    )


def test_an_effect_can_be_compared_between_sizes():
    table = pd.concat(
        [make_trials(1, full="1111", minimal="0001"), make_trials(8, full="1111", minimal="0111")]
    )
    assert (
        Effect("", "A1", CONTEXT_EFFECT.higher_conditions, CONTEXT_EFFECT.lower_conditions, (1, 8))
        .estimate(table)
        .difference
        == 0.5
    )


def test_the_published_catnet_gets_its_published_r_and_gap(test_data):
    table = pd.read_csv(test_data / "human" / "context-b5" / "trials.csv")
    catnet = table[table["observer"] == "catnet-published"]
    assert compare_with_published(catnet) == pytest.approx((0.9328, 0.0982), abs=1e-3)
    assert compare_with_published(catnet[catnet["size"] > 1]) is None


class AlwaysDog:
    def predict(self, frames, box):
        return "dog"


def test_one_command_builds_what_is_missing_and_prints_both_tables(
    transactional_db, training_dataset, study_dataset, capsys
):
    for experiment in get_args(Experiment)[1:]:
        make_study(experiment, dataset=study_dataset, targets=1, lists={"practice": 0, "catch": 0})
    model = f"{__name__}:AlwaysDog"
    call_command("replicate", model, "--dataset=shown", "--targets=3")
    assert Study.objects.get(slug="a1").design.experiment == "A1"
    output = capsys.readouterr().out
    assert "| Targets | 3 | 1 |" in output and f"| {model} | 0.33 |" in output
    assert "| Masks hurt (C2) |" in output and f"| {model} | no +0 ± 0 | – |" in output
    with pytest.raises(CommandError, match="a1 is not A1 on lessons"):
        call_command("replicate", model, "--dataset=lessons")
