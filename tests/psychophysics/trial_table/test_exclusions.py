import pytest

from models_app.trial_table import ModelTrialTableBuilder
from psychophysics.models import Withdrawal
from psychophysics.participation.payments import stream_pay_list
from psychophysics.trial_table.exclusions import get_exclusion_reason
from tests.support.answers import create_participant
from tests.support.factories import CATEGORIES, make_dataset, make_study

pytestmark = pytest.mark.django_db


def test_participants_and_trials_are_counted_from_recruited_to_analysed():
    study = make_study(exclusions={"min_trials": 5})
    incorrect_answers = dict(zip(CATEGORIES, CATEGORIES[1:] + CATEGORIES[:1], strict=True))
    reason_by_participant = {
        create_participant(study, flags=["interrupted", "timing", "hidden", "refused"]): "",
        create_participant(study, incorrect_answers): "",
        create_participant(study, state="working"): "unfinished",
        create_participant(study, catch_answer="zebra"): "failed catch trials",
        create_participant(study, dict.fromkeys(CATEGORIES, "idk")): "non-answers too often",
        create_participant(study, dict.fromkeys(CATEGORIES, "Thing")): "one word too often",
    }
    Withdrawal.objects.create(study=study)
    results = ModelTrialTableBuilder(study)
    assert {
        participant: get_exclusion_reason(participant) for participant in reason_by_participant
    } == reason_by_participant
    assert results.participants == reason_by_participant
    assert results.exclusion_counts.participants == [
        ("Recruited", 7),
        ("Left out: withdrew", 1),
        *((f"Left out: {reason}", 1) for reason in reason_by_participant.values() if reason),
        ("Analysed", 2),
    ]
    trials = dict(results.exclusion_counts.trials)
    assert (trials["Recorded"], trials["Analysed"], trials["Left out: interrupted"]) == (48, 12, 1)
    assert sum(trials.values()) == 2 * 48
    table = results.build_table()
    assert table.groupby("observer")["correct"].agg(["size", "mean"]).to_numpy().tolist() == [
        [4, 1],
        [8, 0],
    ]
    assert len(results.build_table(include_excluded=True)) == 44


def test_the_design_can_switch_rules_off():
    rules = {"unfinished": False, "min_catch_accuracy": 0, "bad_timing": False}
    study = make_study(exclusions=rules)
    create_participant(study, catch_answer="zebra", state="left", flags=["timing", "interrupted"])
    assert len(ModelTrialTableBuilder(study).build_table()) == 7


def test_with_two_categories_only_a_fixed_answer_is_one_word_too_often():
    dataset = make_dataset(photos=40, categories=("dog", "horse"))
    study = make_study(dataset=dataset, targets=11, lists={"per_category": 20})
    assert get_exclusion_reason(create_participant(study)) == ""
    assert get_exclusion_reason(create_participant(study, {"horse": "dog"})) == "one word too often"


def test_simulated_participants_and_dropped_targets_stay_out_of_a_real_study():
    study = make_study()
    real_participant = create_participant(study)
    create_participant(study, is_simulated=True)
    study.targets.filter(role="main", category="dog").update(dropped=True)
    table = ModelTrialTableBuilder(study).build_table(include_excluded=True)
    assert (set(table["observer"]), len(table)) == ({str(real_participant)}, 7)


def test_a_study_without_answers_has_an_empty_table():
    results = ModelTrialTableBuilder(make_study())
    assert results.build_table().empty
    assert results.exclusion_counts.participants == [("Recruited", 0), ("Analysed", 0)]


def test_a_participant_with_no_usable_trial_is_not_counted_as_analysed():
    study = make_study()
    create_participant(study)
    assert (
        get_exclusion_reason(create_participant(study, flags=["timing"] * 8)) == "no usable trial"
    )
    assert ModelTrialTableBuilder(study).exclusion_counts.participants[-1] == ("Analysed", 1)


def test_the_pay_list_follows_a_word_that_is_accepted_later():
    study = make_study()
    create_participant(study, catch_answer="zebra", reopened_for="failed catch trials")
    assert "failed catch trials" in "".join(stream_pay_list(study))
    study.targets.get(role="catch").decisions.create(word="zebra", accepted=True)
    assert "failed catch trials" not in "".join(stream_pay_list(study))
