import pytest
from django.core.management import call_command

from models_app.models import Prediction, TrainedModel
from models_app.trial_table import ModelTrialTableBuilder
from psychophysics.models import Decision
from tachisto.export.methods import build_methods_paragraph
from tachisto.simulation.rehearsal import rehearse_study
from tests.support.answers import create_participant
from tests.support.factories import make_study

PROCEDURE_PHRASES = ("cross", "time limit", "Viewing distance", " ms", "browser", "refresh")


@pytest.fixture
def study(db):
    return make_study()


@pytest.fixture
def import_observers(study, tmp_path):
    def import_observers():
        lines = [
            f"{observer},{stimulus.pk},{stimulus.condition},{stimulus.target.category},dog\n"
            for observer in ("ann", "bob")
            for stimulus in study.get_main_stimuli()
        ]
        path = tmp_path / "lab.csv"
        path.write_text("observer,stimulus,condition,category,answer\n" + "".join(lines))
        call_command("import_trials", str(path), "--name", study.slug)

    return import_observers


def get_methods(study):
    return build_methods_paragraph(ModelTrialTableBuilder(study))


def list_present(phrases, text):
    return [phrase for phrase in phrases if phrase in text]


def test_imported_observers_are_given_no_procedure(study, import_observers):
    import_observers()
    text = get_methods(study)
    assert "2 human observers were collected elsewhere" in text
    assert list_present([*PROCEDURE_PHRASES, "excluded any"], text) == []


def test_a_mixture_limits_the_procedure_to_browser_participants(study, import_observers):
    import_observers()
    create_participant(study)
    text = get_methods(study)
    assert "apply to the browser participants only" in text
    assert "excluded any browser participant" in text
    assert "The groups online (1) and imported (2) were analysed separately." in text


def test_a_study_that_nobody_took_describes_only_its_stimuli(study):
    text = get_methods(study)
    assert "No participant has taken part. The stimulus set had 8 targets" in text
    assert list_present([*PROCEDURE_PHRASES, "was right", "interval", "analysed"], text) == []


def test_a_rehearsal_claims_no_display(study):
    text = get_methods(rehearse_study(study, 2))
    assert "every participant was simulated" in text
    assert list_present(PROCEDURE_PHRASES, text) == []


def test_a_model_is_described_with_its_coverage_and_its_task(db):
    study = make_study(procedure={"answers": "choice"})
    model = TrainedModel.objects.create(name="net", kind="net")
    for stimulus in study.get_main_stimuli()[:3]:
        Prediction.objects.create(model=model, stimulus=stimulus, label="dog")
    text = get_methods(study)
    assert "image files of 3 of the 16 stimuli" in text
    assert "likeliest of the 8 alternatives" in text
    assert "a jackknife over targets" in text


def test_only_standing_decisions_are_counted(study):
    create_participant(study)
    target = study.get_main_stimuli().first().target
    for accepted in (True, False, False):
        Decision.objects.create(target=target, word="thing", accepted=accepted)
    assert "accepted 0 words and rejected 1." in get_methods(study)
