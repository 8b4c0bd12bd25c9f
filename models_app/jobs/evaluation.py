"""Evaluate a model on a study, a few targets per job step."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING

from models_app.jobs.leakage import find_leaked_photos
from models_app.jobs.loading import load_trained_observer
from models_app.jobs.training import ModelJob, TrainModel
from models_app.models import Prediction, TrainedModel
from psychophysics import files
from psychophysics.errors import UserError
from psychophysics.jobs.definition import ProgressCallback
from psychophysics.models import Stimulus, Study
from psychophysics.stimuli.timeline import Frame
from psychophysics.text_formatting import format_names

if TYPE_CHECKING:
    from PIL.Image import Image as PILImage

    from models_app.answers import AnswerRanker
    from models_app.observers.base import ModelInput

STIMULI_PER_STEP = 16
SIGNIFICANT_DIGITS = 7  # not decimals: a forced choice may be among tiny probabilities
TARGETS_STEP_PREFIX = "targets "


@dataclass(frozen=True)
class EvaluateModel(ModelJob):
    """Stores a model's predictions for a study, after training the model if it is not ready."""

    study_id: int

    @property
    def study(self) -> Study:
        return Study.objects.get(pk=self.study_id)

    @property
    def title(self) -> str:
        model = self.model
        verb = "Evaluate" if model.is_ready or not model.categories else "Train and evaluate"
        return f"{verb} {model} on {self.study}"

    def list_pending_steps(self) -> list[str]:
        model, study = self.model, self.study
        check_evaluation_valid(model, study)
        if not model.is_ready:
            return TrainModel(self.model_id).list_pending_steps()
        # A target's stimuli share frames, so they go in the same step.
        target_groups: list[list[str]] = []
        remaining_capacity = 0
        pending_stimuli = study.get_main_stimuli().exclude(predictions__model=model)
        for target_id, stimulus_count in sorted(
            Counter(pending_stimuli.values_list("target", flat=True)).items()
        ):
            if remaining_capacity <= 0:
                target_groups.append([])
                remaining_capacity = STIMULI_PER_STEP
            target_groups[-1].append(str(target_id))
            remaining_capacity -= stimulus_count
        return [TARGETS_STEP_PREFIX + " ".join(target_group) for target_group in target_groups]

    def run_step(self, step_id: str, progress: ProgressCallback) -> None:
        from models_app.answers import AnswerRanker

        if not step_id.startswith(TARGETS_STEP_PREFIX):
            TrainModel(self.model_id).run_step(step_id, progress)
            return
        progress(0, "answering")
        model, study = self.model, self.study
        target_ids = list(map(int, step_id.split()[1:]))
        step_stimuli = study.get_main_stimuli().filter(target__in=target_ids)
        stimuli = list(step_stimuli.exclude(predictions__model=model).select_related("target"))
        answers = (
            load_trained_observer(model.uuid).predict(build_model_inputs(study, stimuli))
            if stimuli
            else []
        )
        ranker = AnswerRanker(study)
        Prediction.objects.bulk_create(
            (
                _build_prediction(model, ranker, *pair)
                for pair in zip(stimuli, answers, strict=True)
            ),
            ignore_conflicts=True,
        )


def check_study_evaluable(study: Study) -> None:
    if study.is_rehearsal:
        raise UserError(
            f"{study} is a rehearsal, which shows the answers of models on {study.rehearsal_of}. "
            "Evaluate that study."
        )
    if not study.is_timed:
        raise UserError(f"{study} is not a timed study, which evaluation needs. Name one.")
    if study.state == Study.State.BUILDING:
        raise UserError(f"{study} is still being built. Evaluate it when that has finished.")


def check_evaluation_valid(model: TrainedModel, study: Study) -> None:
    """Raise `UserError` if `model` was trained on photos of `study`, or lacks its categories."""
    from psychophysics.scoring.category_names import normalise_model_label

    check_study_evaluable(study)
    if names := find_leaked_photos(model, study):
        raise UserError(
            f"{model} was trained on {len(names)} of the photos that {study} shows: "
            f"{format_names(names, max_count=3)}. Re-saved and resized copies count. "
            f"Train it on other photos, or with `--without-study {study}`."
        )
    study_categories = set(study.get_main_stimuli().values_list("target__category", flat=True))
    model_categories = set(map(normalise_model_label, model.categories))
    if model_categories and (
        unknown_categories := sorted(
            name for name in study_categories if normalise_model_label(name) not in model_categories
        )
    ):
        raise UserError(
            f"{model} does not know these categories of {study}: "
            f"{format_names(unknown_categories, max_count=60)}. Use a model that was trained on "
            "them."
        )


def build_model_inputs(study: Study, stimuli: Iterable[Stimulus]) -> list[ModelInput]:
    from PIL import Image

    from models_app.observers.base import ModelInput

    canvas = study.design.canvas
    padding_colour = (canvas.background,) * 3

    @lru_cache(4)
    def open_frame_file(file: str) -> PILImage:
        return Image.open(BytesIO(files.read_stored_file(file))).convert("RGB")

    def load_image(frame: Frame) -> PILImage:
        return open_frame_file(frame.file)

    return [
        ModelInput(stimulus.timeline, load_image, canvas.size, padding_colour)
        for stimulus in stimuli
    ]


def _build_prediction(
    model: TrainedModel, ranker: AnswerRanker, stimulus: Stimulus, answer: dict[str, float]
) -> Prediction:
    if not all(0 <= probability <= 1.001 for probability in answer.values()):
        raise UserError(f"{model} gives no valid probabilities. Train with a lower learning_rate.")
    probabilities = round_probabilities(answer)
    label = ranker.select_answer(ranker.score_answers(probabilities), stimulus.pk)
    return Prediction(model=model, stimulus=stimulus, label=label, probabilities=probabilities)


def round_probabilities(probabilities: Mapping[str, float]) -> dict[str, float]:
    return {
        label: float(f"{probability:.{SIGNIFICANT_DIGITS}g}")
        for label, probability in probabilities.items()
    }
