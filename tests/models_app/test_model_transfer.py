import json

import pytest
from django.core.management import CommandError, call_command

from models_app.jobs.evaluation import check_evaluation_valid
from models_app.models import TrainedModel
from psychophysics.errors import UserError
from tests.models_app.small_models import predict_probabilities, train_small_model
from tests.support.factories import make_study


@pytest.fixture
def export_directory(training_dataset, tmp_path):
    train_small_model("catnet", training_dataset, epochs=1)
    call_command("export_model", "catnet", "--out", tmp_path / "out")
    return tmp_path / "out"


def test_an_imported_model_keeps_its_predictions_and_training_photos(
    export_directory, training_dataset, study
):
    call_command("import_model", export_directory)
    original, copy = TrainedModel.objects.order_by("pk")
    assert (copy.name, copy.dataset, copy.curves) == ("catnet@2", None, original.curves)
    assert predict_probabilities(copy, study) == predict_probabilities(original, study)
    with pytest.raises(UserError, match="was trained on"):
        check_evaluation_valid(copy, make_study(slug="seen", dataset=training_dataset, targets=3))
    with pytest.raises(CommandError, match="already holds a model"):
        call_command("export_model", "catnet", "--out", export_directory)


def test_files_that_are_not_a_model_are_rejected(export_directory):
    valid_metadata = json.loads((export_directory / "model.json").read_text())
    for text, cause in [
        ("{", "does not describe a model"),
        (json.dumps(valid_metadata | {"version": 2}), "later release"),
        (
            json.dumps(valid_metadata | {"kind": "json:JSONDecoder"}),
            "not a model that `train` makes",
        ),
        (json.dumps(valid_metadata | {"weights_sha256": "0" * 64}), "truncated"),
        (json.dumps(valid_metadata | {"photos_sha256": []}), "photos_sha256"),
        (json.dumps(valid_metadata | {"settings": {"units": 10**9}}), "units is wrong"),
    ]:
        (export_directory / "model.json").write_text(text)
        with pytest.raises(CommandError, match=cause):
            call_command("import_model", export_directory)
    assert TrainedModel.objects.count() == 1
