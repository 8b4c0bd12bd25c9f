import pytest

from models_app.filenames import WEIGHTS
from models_app.jobs import evaluation
from models_app.jobs.evaluation import EvaluateModel
from models_app.jobs.loading import StorageCache
from models_app.jobs.planning import find_model
from models_app.jobs.training import FIT_STEP, TrainModel
from models_app.models import Prediction
from models_app.observers.backbones.networks import Backbone
from models_app.observers.catnet import trainer
from psychophysics import files
from tests.models_app.small_models import (
    evaluate_model,
    list_cached_features,
    plan_small_model,
    predict_probabilities,
    train_small_model,
)
from tests.support.factories import make_study, run_job_inline


@pytest.fixture
def forward_passes(monkeypatch):
    """Record the size of each batch that a real backbone receives."""
    batch_sizes, preprocess_images = [], Backbone.preprocess_images
    monkeypatch.setattr(
        Backbone,
        "preprocess_images",
        lambda *args: batch_sizes.append(len(args[1])) or preprocess_images(*args),
    )
    return batch_sizes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "changes"),
    [("catnet", {}), ("catnet-dino", {"noise": 1, "decision_noise": 1, "retina": True})],
)
def test_predictions_do_not_depend_on_the_step_size(
    training_dataset, study, clear_caches, monkeypatch, kind, changes
):
    model = train_small_model(kind, training_dataset, epochs=1, **changes)
    clear_caches()
    expected = predict_probabilities(model, study)
    Prediction.objects.all().delete()
    clear_caches()
    monkeypatch.setattr(evaluation, "STIMULI_PER_STEP", 1)
    definition = EvaluateModel(model.pk, study.pk)
    assert len(definition.list_pending_steps()) == 6
    for step_id in definition.list_pending_steps()[::-1] * 2:
        definition.run_step(step_id, lambda fraction, note: None)
    assert predict_probabilities(model, study) == expected


def test_an_ablation_reuses_every_feature(training_dataset, study, clear_caches, forward_passes):
    clear_caches()
    evaluate_model(train_small_model("catnet", training_dataset, epochs=1), study)
    assert forward_passes
    forward_passes.clear()
    for kind in ("vgg16-two-stream", "vgg16-attention-lstm"):
        evaluate_model(train_small_model(kind, training_dataset, epochs=1), study)
    assert not forward_passes


def test_a_frame_is_encoded_once_for_all_its_exposures(
    training_dataset, study_dataset, clear_caches
):
    model = train_small_model("catnet", training_dataset, epochs=1)
    study = make_study("C1", dataset=study_dataset, targets=3, lists={"catch": 0})
    clear_caches()
    frames = {stimulus.frames[-1]["file"] for stimulus in evaluate_model(model, study)}
    assert len(frames) == 6 and len(list_cached_features()) == 2 * (
        len(frames) + 1
    )  # and plain grey


def test_evaluating_again_computes_only_what_is_missing(training_dataset, study):
    model = train_small_model("vgg16", training_dataset, epochs=1)
    initial_predictions = evaluate_model(model, study)
    assert EvaluateModel(model.pk, study.pk).list_pending_steps() == []
    deleted_stimulus, *other_stimuli = initial_predictions
    initial_predictions[deleted_stimulus].delete()
    final_predictions = evaluate_model(model, study)
    assert (
        final_predictions[deleted_stimulus].probabilities
        == initial_predictions[deleted_stimulus].probabilities
    )
    assert all(
        final_predictions[stimulus].pk == initial_predictions[stimulus].pk
        for stimulus in other_stimuli
    )


@pytest.mark.parametrize("recipe", ["quick", "paper"])
def test_a_killed_training_resumes_to_the_same_weights(training_dataset, monkeypatch, recipe):
    if recipe == "paper":
        training_dataset.photos.exclude(name__in=["photo-000.png", "photo-001.png"]).delete()
    changes = {"recipe": recipe, "epochs": 2, "crop_px": 32, "frame_height_px": 32}
    uninterrupted_model = train_small_model("catnet", training_dataset, **changes)
    model = plan_small_model("catnet", training_dataset, "killed", **changes)
    definition = TrainModel(model.pk)
    while (step_ids := definition.list_pending_steps()) != [FIT_STEP]:
        definition.run_step(step_ids[0], lambda fraction, note: None)

    def interrupt_training(fraction, note):
        if fraction >= 0.5 and note.startswith("epoch") and (recipe == "paper" or fraction > 0.6):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "CHECKPOINT_INTERVAL_S", 0)
        definition.run_step(FIT_STEP, interrupt_training)
    fractions = []
    definition.run_step(
        FIT_STEP, lambda fraction, note: note.startswith("epoch") and fractions.append(fraction)
    )
    model.refresh_from_db()
    assert min(fractions) >= 0.5
    assert model.curves == uninterrupted_model.curves
    assert files.read_stored_file(model.get_storage_path(WEIGHTS)) == files.read_stored_file(
        uninterrupted_model.get_storage_path(WEIGHTS)
    )
    assert not StorageCache().has(model.get_storage_path(FIT_STEP))


def test_equal_arguments_give_one_model_and_others_never_replace_it(training_dataset):
    first = train_small_model("vgg16", training_dataset, epochs=1)
    assert plan_small_model("vgg16", training_dataset, epochs=1) == first
    second = plan_small_model("vgg16", training_dataset, epochs=2)
    assert (first.name, second.name) == ("vgg16", "vgg16@2")
    assert find_model("vgg16") == first
    run_job_inline(TrainModel(second.pk))
    assert (find_model("vgg16"), find_model("vgg16@1")) == (second, first)
