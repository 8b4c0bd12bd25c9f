import csv
from collections import Counter
from importlib import import_module
from io import StringIO
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.urls import reverse

from models_app.answers import AnswerRanker
from models_app.jobs.visualisation import VisualiseModels
from models_app.models import Inspection, Prediction, TrainedModel
from models_app.trial_table import ModelTrialTableBuilder, build_trial_table
from psychophysics.models import Stimulus
from tachisto.export.bundle import ExportBundle
from tachisto.simulation.accuracy import get_assumed_accuracy
from tachisto.simulation.rehearsal import rehearse_study
from tests.support.factories import CATEGORIES, make_dataset, make_study, run_job_inline

CHOICE = {"answers": "choice"}


class PrefersSheep:
    def predict(self, frames, box):
        return {"sheep": 1, "goat": 0.9, "cow": 0.8, "Dogs": 2e-9, "cup": 1e-9}


class AlwaysSheep:
    def predict(self, frames, box):
        return "sheep"


@pytest.fixture
def choice_study(db):
    dataset = make_dataset(photos=12, categories=("dog", "cup"))
    return make_study(dataset=dataset, targets=6, procedure=CHOICE)


def store_predictions(study, get_probabilities):
    """Store predictions as earlier releases did: `label` is the first of the likeliest."""
    model, _ = TrainedModel.objects.get_or_create(name="net", kind="catnet", is_ready=True)
    for stimulus in study.get_main_stimuli():
        probabilities = get_probabilities(stimulus.target.category)
        label = max(sorted(probabilities), key=probabilities.get)
        Prediction.objects.create(
            model=model, stimulus=stimulus, label=label, probabilities=probabilities
        )
    return model


def test_stored_predictions_are_restricted_to_the_alternatives(choice_study):
    store_predictions(choice_study, lambda category: {"sheep": 0.5, category: 0.45, "cow": 0.05})
    csv_text = b"".join(ExportBundle(choice_study).list_documents()["trials.csv"]()).decode(
        "utf-8-sig"
    )
    rows = list(csv.DictReader(StringIO(csv_text)))
    assert len(rows) == 12
    assert all(row["answer"] == row["category"] for row in rows)
    assert build_trial_table(choice_study)["correct"].all()
    assert set(get_assumed_accuracy(choice_study, "net").accuracy.values()) == {1}
    rehearsal_trials = build_trial_table(rehearse_study(choice_study, 2)).query("kind == 'model'")
    assert rehearsal_trials["correct"].tolist() == [True] * 12


def test_a_typed_study_keeps_the_likeliest_label(db):
    study = make_study()
    store_predictions(study, lambda category: {"sheep": 0.5, category: 0.45})
    assert set(build_trial_table(study)["answer"]) == {"sheep"}


def test_an_alternative_whose_targets_are_dropped_is_not_offered(db):
    study = make_study(procedure=CHOICE)
    store_predictions(study, lambda category: {category: 0.4, "dog": 0.6})
    study.targets.filter(category="dog").update(dropped=True)
    assert build_trial_table(study)["correct"].tolist() == [True] * 14


def test_a_custom_class_is_ranked_by_tiny_probabilities_on_every_page(
    choice_study, admin_page, live_server
):
    call_command("evaluate", f"{__name__}:PrefersSheep", "--study=a1")
    assert set(build_trial_table(choice_study)["answer"]) == {"dog"}
    stimulus = choice_study.get_main_stimuli().first()
    run_job_inline(VisualiseModels(stimulus.pk))
    admin_page.goto(live_server.url + reverse("study-inside", args=["a1", stimulus.pk]))
    bars = admin_page.locator(".m-answer progress").all()
    assert [bar.get_attribute("aria-label") for bar in bars] == ["dog", "cup"]
    admin_page.goto(live_server.url + reverse("study-stimulus", args=["a1", stimulus.pk]))
    assert "sheep" not in admin_page.inner_text("body").replace("PrefersSheep", "")


def test_a_model_without_any_alternative_guesses_and_the_output_says_so(choice_study, capsys):
    call_command("evaluate", f"{__name__}:AlwaysSheep", "--study=a1")
    assert set(build_trial_table(choice_study)["answer"]) == {"dog", "cup"}
    assert "any alternative for 12 of the stimuli" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("alternatives", "probabilities", "expected"),
    [
        (["teddy bear", "cup"], {"Teddy_Bear": 0.2, "cow": 0.8}, [0.2, 0]),
        (["glass", "glasses"], {"glass": 0.7}, [0.7, 0]),
        (["glasses", "cup"], {"glass": 0.7, "glasses": 0.1, "cups": 0.2}, [0.1, 0.2]),
        (["+45", "-45"], {"-45": 0.6, "45": 0.4}, [0, 0.6]),
    ],
)
def test_labels_match_alternatives_by_the_strictest_rule(
    choice_study, alternatives, probabilities, expected
):
    ranker = AnswerRanker(choice_study)
    ranker.alternatives = alternatives
    assert list(ranker.score_answers(probabilities).values()) == expected


@pytest.mark.parametrize("answers", ["typed", "choice"])
def test_ties_break_at_random_whatever_the_primary_keys(db, answers):
    answer_lists = []
    for name in ("first", "second"):
        dataset = make_dataset(name, photos=48)
        study = make_study(slug=name, targets=32, dataset=dataset, procedure={"answers": answers})
        store_predictions(study, lambda _: dict.fromkeys(CATEGORIES, 0.125))
        answer_lists.append(build_trial_table(study)["answer"].tolist())
    assert answer_lists[0] == answer_lists[1]
    counts = Counter(answer_lists[0])
    assert len(counts) >= 7 and max(counts.values()) <= 20  # 8 are expected of each
    ranker, uniform = AnswerRanker(study), dict.fromkeys(reversed(CATEGORIES), 0.125)
    stimulus_ids = study.get_main_stimuli().values_list("pk", flat=True)
    assert [ranker.rank_answers(uniform, pk)[0][0] for pk in stimulus_ids] == answer_lists[1]
    assert not ModelTrialTableBuilder(study).guess_counts


def test_the_migration_deletes_only_inspections_that_may_lack_the_answer(choice_study):
    typed_study = make_study(slug="typed", targets=2)
    model = TrainedModel.objects.create(name="net")
    untied_stimulus, tied_stimulus = typed_study.get_main_stimuli()[:2]
    for stimulus, second_probability in [
        (untied_stimulus, 0.2),
        (tied_stimulus, 0.4),
        (choice_study.get_main_stimuli()[0], 0.2),
    ]:
        panels = [{"answers": [["cow", 0.4], ["sheep", second_probability]]}]
        Inspection.objects.create(model=model, stimulus=stimulus, panels=panels)
    migration = import_module("models_app.migrations.0002_deleted_models_and_fingerprints")
    migration.delete_outdated_inspections(apps, SimpleNamespace(connection=connection))
    assert Stimulus.objects.get(inspections__isnull=False) == untied_stimulus
