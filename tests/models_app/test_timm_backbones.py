import re

import pytest
import timm
import torch
from safetensors.torch import save_file

from models_app.filenames import WEIGHTS
from models_app.jobs.loading import create_observer, load_trained_observer
from models_app.jobs.planning import plan_model
from models_app.models import TrainedModel
from models_app.observers.backbones.networks import get_frozen_backbone
from psychophysics.errors import UserError
from tests.models_app.small_models import (
    list_cached_features,
    plan_small_model,
    predict_probabilities,
    train_small_model,
)

RESNET = "resnet18.a1_in1k"


@pytest.fixture
def write_weights(tmp_path, monkeypatch):
    """Return a function that writes random weights of a timm backbone to TACHISTO_WEIGHTS."""
    monkeypatch.setenv("TACHISTO_WEIGHTS", str(tmp_path))

    def write_weights(name, seed=0):
        directory = tmp_path / timm.get_pretrained_cfg(name).hf_hub_id
        directory.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(seed)
        save_file(timm.create_model(name).state_dict(), directory / WEIGHTS)
        get_frozen_backbone.cache_clear()
        load_trained_observer.cache_clear()

    return write_weights


@pytest.mark.parametrize(("name", "side_px"), [("halonet26t", 256), ("tf_efficientnet_b2", 260)])
def test_a_backbone_runs_at_its_own_input_size(training_dataset, write_weights, name, side_px):
    write_weights(name)
    model = plan_model(f"timm:{name}", training_dataset)
    transforms = create_observer(model).cache.transforms
    assert {transform.size for transform in transforms.values()} == {(side_px, side_px)}
    model.refresh_from_db()
    assert (model.settings["frame_width_px"], model.settings["crop_px"]) == (side_px, side_px)
    assert plan_model(f"timm:{name}", training_dataset) == model


def test_a_size_that_the_architecture_cannot_take_is_named(training_dataset, write_weights):
    write_weights("halonet26t")
    with pytest.raises(UserError, match=r"cannot run on 100 × 100 px.*own 256 × 256 px"):
        create_observer(plan_model("timm:halonet26t", training_dataset, overrides={"crop_px": 100}))


@pytest.mark.slow
def test_a_head_never_uses_other_weights_or_their_features(training_dataset, write_weights):
    write_weights(RESNET)
    feature_count = len(list_cached_features())
    first = train_small_model(f"timm:{RESNET}", training_dataset, "first", epochs=1)
    added_count = len(list_cached_features()) - feature_count
    write_weights(RESNET, seed=1)
    with pytest.raises(UserError, match="differs from the weights that this model was trained on"):
        load_trained_observer(first.uuid)
    train_small_model(f"timm:{RESNET}", training_dataset, "second", epochs=1)
    assert len(list_cached_features()) - feature_count == 2 * added_count > 0


@pytest.mark.slow
def test_a_model_stored_without_a_revision_is_pinned_and_answers_alike(
    training_dataset, study, clear_caches
):
    model = train_small_model(f"timm:{RESNET}", training_dataset, epochs=1)
    assert re.fullmatch("[0-9a-f]{40}", model.settings["revision"])
    expected = predict_probabilities(model, study)
    unpinned_settings = {
        k: v for k, v in model.settings.items() if k not in ("revision", "weights_sha256")
    }
    TrainedModel.objects.update(settings=unpinned_settings)
    model.predictions.all().delete()
    clear_caches()
    assert predict_probabilities(model, study) == expected
    assert TrainedModel.objects.get().settings == model.settings


def test_built_in_models_have_no_revision_in_their_settings(training_dataset):
    assert (
        not {"revision", "weights_sha256"}
        & plan_small_model("catnet", training_dataset).settings.keys()
    )
