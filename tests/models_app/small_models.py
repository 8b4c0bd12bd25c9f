"""The real networks, with inputs and heads small enough for a test."""

from contextlib import suppress

from django.core.files.storage import default_storage

from models_app.jobs.evaluation import EvaluateModel
from models_app.jobs.planning import plan_model
from models_app.jobs.training import TrainModel
from models_app.models import Prediction
from tests.support.factories import run_job_inline

CATEGORIES = ("dog", "banana", "clock")
SMALL_SETTINGS = {
    "frame_width_px": 80,
    "frame_height_px": 64,
    "crop_px": 48,
    "units": 32,
    "epochs": 4,
}
SMALL_OPTIONS = [f"--set={name}={value}" for name, value in SMALL_SETTINGS.items()]
WHOLE_IMAGE_DESIGN = """
[targets]
whole_image = true
[[conditions]]
name = "whole"
frames = [{ show = "full", ms = 200 }]
"""


def list_cached_features():
    names = []
    with suppress(FileNotFoundError):  # unlike an S3 prefix, a directory may not exist
        for group in default_storage.listdir("cache/features")[0]:
            directory = f"cache/features/{group}"
            names += [f"{directory}/{name}" for name in default_storage.listdir(directory)[1]]
    return names


def plan_small_model(kind, dataset, name="", **overrides):
    return plan_model(kind, dataset, overrides=SMALL_SETTINGS | overrides, name=name)


def train_small_model(kind, dataset, name="", **overrides):
    model = plan_small_model(kind, dataset, name, **overrides)
    run_job_inline(TrainModel(model.pk))
    model.refresh_from_db()
    return model


def evaluate_model(model, study):
    run_job_inline(EvaluateModel(model.pk, study.pk))
    rows = Prediction.objects.filter(model=model, stimulus__target__study=study)
    return {row.stimulus: row for row in rows}


def predict_probabilities(model, study):
    return {stimulus: row.probabilities for stimulus, row in evaluate_model(model, study).items()}


def compute_accuracy(model, study):
    outcomes = [
        row.label == stimulus.target.category
        for stimulus, row in evaluate_model(model, study).items()
    ]
    return sum(outcomes) / len(outcomes)
