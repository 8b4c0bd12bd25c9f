"""Published trials, through `import_trials` and `report`, give the published figures."""

import json
from io import StringIO

import pytest
from django.core.management import call_command
from pytest import approx

from psychophysics.context_paper.published import HUMAN_ACCURACY_B5, SIZES

pytestmark = pytest.mark.django_db


def run_command(*arguments):
    output = StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


def test_experiment_b5(test_data):
    file = test_data / "human" / "context-b5" / "trials.csv"
    run_command("import_trials", file, "--name=b5", "--model=catnet-published", "--skip=people-lab")
    report = json.loads(run_command("report", "b5", "--json"))
    means = {row["name"]: round(row["mean_over_cells"], 4) for row in report["observers"]}
    assert (means["people"], means["catnet-published"]) == (0.5056, 0.4373)
    _, catnet = report["agreement"]
    assert (round(catnet["correlation"], 4), round(catnet["gap"], 4)) == (0.9328, 0.0982)
    assert catnet["kappa"] is None
    assert {
        (cell["condition"], cell["size"]): round(cell["accuracy"], 3)
        for cell in report["cells"]
        if cell["observer"] == "people"
    } == {
        (condition, size): row[index]
        for condition, row in HUMAN_ACCURACY_B5.items()
        for index, size in enumerate(SIZES)
    }
    lines = run_command("report", "b5", "--tests").splitlines()
    assert (
        "catnet-published two-way congruent, incongruent condition F(1, 2977) = 515.37 < 0.0001"
        in [" ".join(line.split()) for line in lines]
    )


@pytest.mark.parametrize(
    ("name", "accuracy", "kappa"), [("edge", 0.87125, 0.31844), ("silhouette", 0.75313, 0.47571)]
)
def test_ten_participants_on_the_same_images(test_data, name, accuracy, kappa):
    run_command(
        "import_trials", *sorted((test_data / "human" / name).glob("*.csv")), "--name", name
    )
    report = json.loads(run_command("report", name, "--json"))
    assert report["observers"][0]["accuracy"] == approx(accuracy, abs=5.1e-6)
    (ceiling,) = report["agreement"]
    assert (round(ceiling["kappa"], 5), ceiling["kappa_method"]) == (kappa, "pairwise")


def test_published_models_share_every_cue_conflict_stimulus_with_participants(test_data):
    files = (test_data / "human" / "cue-conflict").glob("*_subject-0[12]_*.csv")
    (model_file,) = (test_data / "human" / "cue-conflict").glob("*_alexnet_*.csv")
    run_command("import_trials", *sorted(files), model_file, "--name=cues", "--model=alexnet")
    _, alexnet = json.loads(run_command("report", "cues", "--json"))["agreement"]
    assert alexnet["shared_stimuli"] == alexnet["reference_stimuli"] == 1280
    assert alexnet["gap"] > 0
