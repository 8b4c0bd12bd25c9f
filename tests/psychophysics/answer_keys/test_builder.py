import pytest

from models_app.models import Prediction, TrainedModel
from models_app.trial_table import ModelTrialTableBuilder, build_trial_table
from psychophysics.answer_keys.synonym_lists import import_synonyms
from psychophysics.errors import UserError
from psychophysics.models import Stimulus, Study
from tests.support.answers import create_participant, get_verdicts, list_main_targets
from tests.support.factories import make_study

pytestmark = pytest.mark.django_db


def get_dog_key(study):
    return ModelTrialTableBuilder(study).keys.describe_target(
        study.targets.get(role="main", category="dog").pk
    )


def create_predictions(study, label_by_category):
    model = TrainedModel.objects.create(name="net", kind="catnet", is_ready=True)
    for stimulus in Stimulus.objects.filter(target__in=list_main_targets(study)):
        category = stimulus.target.category
        Prediction.objects.create(
            model=model, stimulus=stimulus, label=label_by_category.get(category, category)
        )


def test_under_the_papers_rule_labels_replace_built_in_synonyms():
    study = make_study(scoring={"answer_key": "paper"})
    puppy, mutt = (
        create_participant(study, {"dog": "puppy"}),
        create_participant(study, {"dog": "Mutts"}),
    )
    assert ModelTrialTableBuilder(study).keys.unlabelled_target_count == 8
    assert get_verdicts(build_trial_table(study), "dog", puppy) == {(True, "exact")}
    assert get_verdicts(build_trial_table(study), "dog", mutt) == {(False, "no-match")}

    labelling = make_study("labelling")
    for word in ("a mutt", "MUTTS", "dog", "don't know"):
        create_participant(labelling, {"dog": word})
    results = ModelTrialTableBuilder(study)
    key = get_dog_key(study)
    assert results.keys.unlabelled_target_count == 0
    assert [(word.word, word.votes) for word in key.words] == [("mutts", 2), ("dog", 1)]
    assert (key.labeller_count, key.non_answer_count, key.missing_labeller_count) == (4, 1, 0)
    assert get_verdicts(results.build_table(), "dog", puppy) == {(False, "no-match")}
    assert get_verdicts(results.build_table(), "dog", mutt) == {(True, "exact")}
    assert get_verdicts(results.build_table(strict=True), "dog") == {(False, "no-match")}


def test_a_word_needs_the_minimum_number_of_votes():
    study = make_study(scoring={"min_votes": 2, "labellers": 5, "answer_key": "paper"})
    labelling = make_study("labelling")
    create_participant(labelling, {"dog": "mutt"})
    assert get_dog_key(study).lacks_labels
    create_participant(labelling, {"dog": "mutts"})
    create_participant(labelling, {"dog": "wolf"})
    assert get_dog_key(study).accepted_words == ["mutt", "dog"]
    assert get_dog_key(study).missing_labeller_count == 2


def test_excluded_simulated_and_flagged_labels_never_count():
    study, labelling = make_study(), make_study("labelling")
    create_participant(labelling, {"dog": "unfinished"}, state="left")
    create_participant(labelling, {"dog": "simulated"}, is_simulated=True)
    create_participant(labelling, {"dog": "hidden"}, flags=["hidden"] * 8)
    rehearsal = make_study("labelling", slug="copy")
    Study.objects.filter(pk=rehearsal.pk).update(rehearsal_of=labelling)
    create_participant(rehearsal, {"dog": "rehearsed"}, is_simulated=True)
    create_participant(
        make_study("labelling", "de", procedure={"language": "de"}), {"dog": "Köter"}
    )
    assert get_dog_key(study).labeller_count == 0


def test_a_model_goes_through_the_same_scorer_in_the_studys_language():
    german_sections = {"procedure": {"language": "de"}}
    study = make_study(**german_sections)
    create_participant(make_study("labelling", **german_sections), {"dog": "Pferd"})
    participant = create_participant(study, {"banana": "die Bananen"})
    create_predictions(study, {"dog": "horse", "clock": "horse"})
    table = build_trial_table(study)
    assert get_verdicts(table, "dog", "net") == {(True, "exact")}
    assert get_verdicts(table, "clock", "net") == {(False, "no-match")}
    assert get_verdicts(table, "banana", participant) == {(True, "plural")}
    assert get_verdicts(build_trial_table(study, strict=True), "dog", "net") == {
        (False, "no-match")
    }


def test_a_rehearsal_has_its_real_studys_predictions_under_its_own_ids():
    real, copy = make_study(), make_study(slug="copy")
    copy.rehearsal_of = real
    copy.save()
    create_participant(copy, is_simulated=True)
    create_predictions(real, {})
    table = build_trial_table(copy)
    assert table.groupby(["kind", "simulated"]).size().to_dict() == {
        ("person", True): 8,
        ("model", False): 16,
    }
    copy_stimulus_ids = Stimulus.objects.filter(target__study=copy).values_list("pk", flat=True)
    assert set(table["stimulus"]) <= set(map(str, copy_stimulus_ids))
    assert set(build_trial_table(real)["kind"]) == {"model"}


def test_in_a_forced_choice_only_the_category_is_correct():
    study = make_study(procedure={"answers": "choice"})
    create_participant(make_study("labelling"), {"dog": "horse"})
    create_participant(study, {"dog": "horse"})
    assert get_verdicts(build_trial_table(study), "dog") == {(False, "no-match")}


def test_imported_synonyms_count_beside_labels_and_only_once():
    study = make_study()
    create_participant(make_study("labelling"))
    create_participant(study, {"dog": "pooches"})
    data = 'Category;Synonyms\r\nDog;"Pooch, canine"\r\nyeti;bigfoot\r\n'.encode("utf-8-sig")
    assert import_synonyms(study, data, "list.csv") == (
        "Added 2 synonyms to a1. Skipped 1 categories that it lacks, such as yeti."
    )
    assert "2 were there already" in import_synonyms(study, data, "list.csv")
    assert get_verdicts(build_trial_table(study), "dog") == {(True, "plural")}
    with pytest.raises(UserError, match="no word for any category of a1"):
        import_synonyms(study, b"category,word\nyeti,bigfoot\n", "list.csv", replace=True)
    assert study.synonyms.count() == 2
