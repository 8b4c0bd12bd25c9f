import re
import sys

import pytest
from django.core.management import CommandError, call_command

from models_app.jobs.loading import create_observer
from models_app.models import Prediction, TrainedModel
from psychophysics.errors import UserError
from tests.models_app.small_models import CATEGORIES, WHOLE_IMAGE_DESIGN
from tests.support.factories import make_dataset, make_study
from tests.support.installation import ROOT

DOCS_PATH = ROOT / "docs" / "own-models.md"


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Return a function that writes `my_model.py` to the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write_module(code):
        sys.modules.pop("my_model", None)
        (tmp_path / "my_model.py").write_text(code)

    return write_module


def make_model_source(value):
    return f"class Mine:\n    def predict(self, frames, box):\n        return {value}\n"


@pytest.mark.parametrize("whole_image", [False, True])
def test_the_example_in_the_docs_runs(db, write_module, whole_image):
    example = re.search(r"```python\n(.*?)```", DOCS_PATH.read_text(), re.DOTALL)[1]
    assert len(example.splitlines()) < 20
    write_module(example)
    dataset = make_dataset(photos=6, categories=CATEGORIES, boxes=not whole_image)
    make_study(
        WHOLE_IMAGE_DESIGN if whole_image else "A1", "mine", 3, dataset=dataset, lists={"catch": 0}
    )
    call_command("evaluate", "my_model:ResNet", "--study=mine")
    assert Prediction.objects.count() == (3 if whole_image else 6)
    assert set(Prediction.objects.values_list("label", flat=True)) <= set(CATEGORIES)


def test_an_entry_point_names_a_class(study, write_module, tmp_path):
    write_module(make_model_source('{"dog": 3, "cat": 1}'))
    package = tmp_path / "mine-1.2.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1.2\n")
    (package / "entry_points.txt").write_text("[tachisto.models]\nmine = my_model:Mine\n")
    call_command("evaluate", "mine", "--study=a1")
    assert Prediction.objects.first().probabilities == {"dog": 0.75, "cat": 0.25}
    assert TrainedModel.objects.get(name="mine").settings["version"] == "1.2"


def test_an_edited_class_is_a_new_model(study, write_module):
    for label in ("dog", "dog", "clock"):
        write_module(make_model_source(repr(label)))
        call_command("evaluate", "my_model:Mine", "--study=a1")
    labels_by_model = set(Prediction.objects.values_list("model__name", "label"))
    assert labels_by_model == {("my_model:Mine", "dog"), ("my_model:Mine@2", "clock")}


@pytest.mark.parametrize("value", ["None", "[0.5]", "{}", '{"dog": float("nan")}', '{"a": -1}'])
def test_an_invalid_answer_is_rejected(study, write_module, value):
    write_module(make_model_source(value))
    with pytest.raises(CommandError, match=r"my_model:Mine\.predict returned"):
        call_command("evaluate", "my_model:Mine", "--study=a1")
    assert not Prediction.objects.exists()


def test_an_old_model_never_answers_with_edited_code(study, write_module):
    write_module(make_model_source("'dog'"))
    call_command("evaluate", "my_model:Mine", "--study=a1")
    write_module(make_model_source("'clock'"))
    with pytest.raises(UserError, match="not the version"):
        create_observer(TrainedModel.objects.get())
