"""Caveats to report with a model's results on a study."""

from typing import TYPE_CHECKING

from models_app.jobs.leakage import count_leaked_photos
from models_app.models import TrainedModel
from psychophysics.models import Study

if TYPE_CHECKING:
    from models_app.trial_table import ModelTrialTableBuilder


def list_caveats(model: TrainedModel, comparison: ModelTrialTableBuilder) -> list[str]:
    """Return the sentences to show beside the results of `model` in `comparison`."""
    caveats = list_training_caveats(model, comparison.study)
    if guess_count := comparison.guess_counts.get(model.name):
        caveats.append(
            f"It gave no probability to any alternative for {guess_count:,} of the stimuli, "
            "so those answers are random."
        )
    return caveats


def list_training_caveats(model: TrainedModel, study: Study) -> list[str]:
    """Return the caveats about overlap between the training set of `model` and `study`."""
    caveats = [model.caveat] if model.caveat else []
    if leaked_count := count_leaked_photos(model, study.source_study):
        caveats.append(
            f"It was trained on {leaked_count:,} of this study's photos, or on near-duplicates "
            "of them, so its accuracy is inflated."
        )
    return caveats
