"""Render the internal activations of the models evaluated on a stimulus, as `Inspection` rows."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from models_app.jobs.evaluation import build_model_inputs, round_probabilities
from models_app.jobs.loading import load_trained_observer
from models_app.models import Inspection, TrainedModel
from psychophysics.errors import UserError
from psychophysics.jobs.definition import JobDefinition, ProgressCallback
from psychophysics.models import Stimulus

if TYPE_CHECKING:
    from PIL.Image import Image

    from models_app.observers.base import Panel

MAX_SIDE_PX = 400


@dataclass(frozen=True)
class VisualiseModels(JobDefinition):
    stimulus_id: int

    queue = "gpu"

    @property
    def title(self) -> str:
        return f"Look inside the models on stimulus {self.stimulus_id}"

    def list_pending_steps(self) -> list[str]:
        evaluated_models = TrainedModel.objects.filter(
            predictions__stimulus=self.stimulus_id, is_deleted=False
        )
        pending_models: QuerySet[TrainedModel] = evaluated_models.exclude(
            inspections__stimulus=self.stimulus_id
        )
        return [str(pk) for pk in pending_models.order_by("pk").values_list("pk", flat=True)]

    def run_step(self, step_id: str, progress: ProgressCallback) -> None:
        model = TrainedModel.objects.get(pk=step_id)
        progress(0, model.name)
        stimulus = Stimulus.objects.select_related("target__study").get(pk=self.stimulus_id)
        (model_input,) = build_model_inputs(stimulus.target.study, [stimulus])
        try:
            panels = [
                _serialise_panel(panel)
                for panel in load_trained_observer(model.uuid).visualise(model_input)
            ]
        except UserError as error:
            if "path" not in model.settings:
                raise
            # A researcher's class may be importable only where it was evaluated.
            panels = [{"title": str(error), "pictures": [], "answers": []}]
        Inspection.objects.get_or_create(
            model=model, stimulus=stimulus, defaults={"panels": panels}
        )


def _serialise_panel(panel: Panel) -> dict[str, Any]:
    return {
        "title": panel.title,
        "pictures": [
            [caption, _encode_jpeg_base64(image)] for caption, image in panel.images.items()
        ],
        "answers": list(round_probabilities(panel.probabilities).items()),
    }


def _encode_jpeg_base64(image: Image) -> str:
    thumbnail, buffer = image.convert("RGB"), BytesIO()
    thumbnail.thumbnail((MAX_SIDE_PX, MAX_SIDE_PX))
    thumbnail.save(buffer, "JPEG", quality=82)
    return b64encode(buffer.getvalue()).decode()
