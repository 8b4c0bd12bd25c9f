"""The tutorial's commands, exactly as they are printed."""

import json
import re
import shlex
import shutil
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from django.core.management import call_command

from psychophysics.models import Study
from tests.journeys.photos import write_coco_subset
from tests.support.installation import ROOT

_, COCO_SECTION, CUSTOM_STUDY_SECTION = (ROOT / "docs/tutorial.md").read_text().split("\n## ")


def run_section_commands(section):
    for line in "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)).splitlines():
        program, *words = shlex.split(line)
        assert program == "tachisto"
        arguments = [
            str(argument)
            for word in words
            for argument in (sorted(Path().glob(word)) if "*" in word else [word])
        ]
        call_command(*arguments, stdout=StringIO())


def read_report(slug):
    call_command("report", slug, "--json", stdout=(output := StringIO()))
    return json.loads(output.getvalue())


@pytest.fixture(autouse=True)
def use_temp_directory(transactional_db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_a1_on_coco_photos(test_data, tmp_path):
    write_coco_subset(test_data, "study.json", 22, tmp_path)
    write_coco_subset(test_data, "train.json", 16, tmp_path)
    Path("images").symlink_to(test_data / "coco/images")

    run_section_commands(COCO_SECTION)

    assert {Study.objects.get(slug=slug).state for slug in ("a1", "labels")} == {"open"}
    exported_accuracy = pd.read_csv("a1-export/trials.csv").groupby("observer")["correct"].mean()
    reported_accuracy = {
        observer["name"]: observer["accuracy"] for observer in read_report("a1")["observers"]
    }
    assert set(exported_accuracy.index) == {"catnet", "cortex"}
    assert exported_accuracy.to_dict() == pytest.approx(
        {name: reported_accuracy[name] for name in exported_accuracy.index}
    )


def test_a_custom_study(test_data):
    Path("edge").symlink_to(test_data / "human/stimuli/edge")
    Path("observers").symlink_to(test_data / "human/edge")
    shutil.copy(ROOT / "docs/examples/edge.toml", ".")

    run_section_commands(CUSTOM_STUDY_SECTION)

    study = Study.objects.get()
    assert (study.state, len(study.trial_lists.first().stimulus_ids)) == ("open", 160)
    (human_cell,) = (cell for cell in read_report("edge")["cells"] if cell["observer"] == "people")
    assert (human_cell["trials"], human_cell["accuracy"]) == (1600, pytest.approx(0.87125))
