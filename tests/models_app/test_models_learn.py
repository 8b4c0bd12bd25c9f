import numpy as np
import pytest
import torch
from django.core.management import call_command
from safetensors.numpy import load

from models_app.filenames import WEIGHTS
from models_app.jobs.evaluation import build_model_inputs
from models_app.jobs.loading import create_observer, load_trained_observer
from models_app.jobs.planning import plan_model
from models_app.models import Prediction, TrainedModel
from models_app.observers.hardware import get_device
from psychophysics import files
from psychophysics.models import Annotation, Dataset
from tests.models_app.small_models import (
    CATEGORIES,
    SMALL_OPTIONS,
    WHOLE_IMAGE_DESIGN,
    compute_accuracy,
    evaluate_model,
    predict_probabilities,
    train_small_model,
)
from tests.support.factories import make_dataset, make_study


def test_the_commands_train_catnet_and_print_its_table(training_dataset, study, capsys):
    options = ["--recipe=quick", *SMALL_OPTIONS, "--set=epochs=24"]
    call_command("train", "catnet", "--dataset=lessons", *options)
    call_command("evaluate", "catnet", "--study=a1")
    output = capsys.readouterr().out
    assert "48 objects of 3 categories" in output
    assert "of 12 stimuli right" in output and "size 8" in output and "minimal" in output
    model = TrainedModel.objects.get(name="catnet")
    assert compute_accuracy(model, study) > 0.7
    assert [point["number"] for point in model.curves] == list(range(1, 25))
    assert model.provenance["libraries"]["torch"].startswith(torch.__version__.partition("+")[0])


@pytest.mark.parametrize("kind", ["catnet-dino", "vgg16-two-stream", "timm:resnet18.a1_in1k"])
def test_models_with_a_crop_learn_the_discs(training_dataset, study, kind):
    assert (
        compute_accuracy(train_small_model(kind, training_dataset, epochs=24), study) > 0.6
    )  # chance is 1 in 3


@pytest.mark.parametrize(
    "kind", ["vgg16", "vgg16-mask", "vgg16-attention", "vgg16-attention-lstm", "segmenter"]
)
def test_models_of_the_frame_alone_learn_and_answer(training_dataset, study, kind):
    model = train_small_model(kind, training_dataset, epochs=10)
    assert model.curves[-1]["loss"] < 0.8 * model.curves[0]["loss"]
    totals = [
        sum(distribution.values()) for distribution in predict_probabilities(model, study).values()
    ]
    assert totals == pytest.approx([1] * 12, abs=1e-3)


@pytest.mark.slow
def test_the_paper_recipe_overfits_a_small_set_and_trains_only_the_last_block(db):
    small_dataset = make_dataset("few", photos=3, categories=CATEGORIES, seed=2)
    Annotation.objects.filter(photo__dataset=small_dataset, width__lt=20).delete()
    sizes = {"frame_width_px": 48, "frame_height_px": 32, "crop_px": 32}
    model = train_small_model(
        "catnet", small_dataset, recipe="paper", epochs=16, learning_rate=5e-3, dropout=0, **sizes
    )
    assert model.curves[0]["loss"] > 0.9 and model.curves[-1]["loss"] < 0.1
    trained_weights, initial_weights = (
        load(files.read_stored_file(model.get_storage_path(WEIGHTS))),
        create_observer(model).get_state_dict(),
    )
    backbone_names = {
        name for name in trained_weights if name.startswith("trunk.") and name.endswith("weight")
    }
    assert backbone_names == {f"trunk.features.{layer}.weight" for layer in (24, 26, 28)}
    assert not any(
        np.array_equal(trained_weights[name], initial_weights[name]) for name in backbone_names
    )


def test_the_paper_recipe_learns_a_fourth_channel_for_the_mask(study):
    small_dataset = make_dataset("few", photos=3, categories=CATEGORIES, seed=2)
    model = train_small_model(
        "vgg16-mask", small_dataset, recipe="paper", epochs=1, frame_height_px=32
    )
    assert load(files.read_stored_file(model.get_storage_path(WEIGHTS)))[
        "trunk.mask_channel.weight"
    ].any()
    assert len(evaluate_model(model, study)) == 12


@pytest.mark.skipif(get_device().type == "cpu", reason="There is no GPU")
def test_a_gpu_trains_the_paper_recipe_by_default(training_dataset, study):
    call_command("train", "catnet", "--dataset=lessons", *SMALL_OPTIONS, "--set=epochs=30")
    model = TrainedModel.objects.get()
    assert model.settings["recipe"] == "paper"
    assert next(load_trained_observer(model.uuid).head.parameters()).device.type != "cpu"
    assert compute_accuracy(model, study) > 0.7


def test_it_steps_through_any_timeline(training_dataset, study_dataset):
    model = train_small_model("catnet", training_dataset)
    study = make_study("C3", dataset=study_dataset, targets=3, lists={"catch": 0})
    stimulus = study.get_main_stimuli().filter(condition="async-50-100").first()
    panels = load_trained_observer(model.uuid).visualise(*build_model_inputs(study, [stimulus]))
    assert [panel.title for panel in panels] == [
        *("25 ms, context", "50 ms, context"),
        *("75 ms, image", "100 ms, image", "125 ms, image", "150 ms, image"),
    ]
    assert list(panels[0].images) == ["Context", "Object"]
    assert panels[1].images["Object"].convert("L").getextrema()[1] < 140  # the black box
    stored_probabilities = predict_probabilities(model, study)[stimulus]
    assert panels[-1].probabilities == pytest.approx(stored_probabilities, abs=1e-5)


@pytest.mark.parametrize("kind", ["timm:resnet18.a1_in1k", "catnet"])
def test_whole_images_need_no_box_and_can_share_the_study_s_data_set(db, kind):
    dataset = make_dataset("pictures", photos=15, categories=CATEGORIES, boxes=False)
    study = make_study(
        WHOLE_IMAGE_DESIGN, dataset=dataset, targets=3, lists={"practice": 0, "catch": 0}
    )
    call_command("train", kind, "--dataset=pictures", "--without-study=own", *SMALL_OPTIONS)
    call_command("evaluate", kind, "--study=own")
    assert TrainedModel.objects.get().seen_photos.count() == 12
    assert Prediction.objects.filter(stimulus__target__study=study).count() == 3


def test_a_sample_of_photos_keeps_every_category(db):
    dataset = make_dataset(photos=24, categories=["dog"] * 10 + ["cup", "kite"])
    model = plan_model("catnet", dataset, max_photos=3)
    assert model.categories == ["cup", "dog", "kite"]
    assert model.seen_photos.count() == 3


@pytest.mark.slow
def test_the_detector_classifies_large_real_objects(db, test_data):
    coco = test_data / "coco"
    call_command("import_coco", coco / "study.json", "--images", coco / "images", "--name=coco")
    design = '[[conditions]]\nname = "full"\nframes = [{ show = "full" }]\n[targets]\nsizes = [8]'
    study = make_study(design, dataset=Dataset.objects.get(), targets=5, lists={"catch": 0})
    model = plan_model("detector", overrides={"longest_px": 320})
    assert compute_accuracy(model, study) >= 0.6
    assert "may have seen" in model.caveat
