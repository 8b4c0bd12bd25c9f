"""CATNet's throughput on experiment A1, against two unoptimised runs of the same weights.

Each implementation is timed from the frame files, with nothing cached, to the answer. Photos come
from TACHISTO_TEST_DATA where it is set, and are drawn otherwise.
"""

import os
import time
from collections.abc import Callable, Sequence
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import django
import numpy as np
import torch
from django.core.management import call_command
from torch import Tensor

from models_app.observers import hardware
from models_app.observers.backbones.networks import Vgg16
from models_app.observers.base import ModelInput
from models_app.observers.catnet.head import FrameFeatures, pool_and_normalise_features
from models_app.observers.catnet.observer import STEP_MS, NetworkObserver
from models_app.observers.config import Stream
from models_app.observers.transforms import normalise_box
from tachisto.demo.scenes import draw_dataset
from tests.support.installation import PROJECT_ENV_PREFIXES

if TYPE_CHECKING:
    from psychophysics.models import Study

TARGET_COUNT = 52
TRAINING_PHOTO_COUNT = 55
PEER_STIMULUS_COUNT = 4  # the peer's cost per stimulus is constant, and several seconds


class ReferenceCATNet:
    """A trained CATNet on torchvision's VGG16, in float32 with torch's defaults."""

    def __init__(self, observer: NetworkObserver) -> None:
        self.observer, self.transforms = observer, observer.cache.transforms
        self.backbone = Vgg16().to(hardware.get_device()).eval()

    @torch.no_grad()
    def predict_probabilities(self, model_input: ModelInput, every_step: bool) -> np.ndarray:
        frame, box = model_input.image_frame, model_input.timeline.box
        image = model_input.load_image(frame)
        pixels = {
            stream: self.backbone.preprocess_images([transform.apply(image, box)]).contiguous()
            for stream, transform in self.transforms.items()
        }
        boxes = torch.tensor([normalise_box(model_input.size, box)], device=hardware.get_device())

        def extract_frame_features(steps: int) -> FrameFeatures:
            return FrameFeatures(
                {stream: self._compute_feature_maps(stream, x) for stream, x in pixels.items()},
                boxes,
                steps,
            )

        steps = round((frame.ms or 0) / STEP_MS)
        frame_features = (
            [extract_frame_features(1) for _ in range(steps)]
            if every_step
            else [extract_frame_features(steps)]
        )
        return (
            self.observer.head(frame_features, torch.Generator())[-1]
            .logits[0]
            .softmax(0)
            .cpu()
            .numpy()
        )

    def _compute_feature_maps(self, stream: Stream, pixels: Tensor) -> Tensor:
        maps = self.backbone(pixels)[..., : self.backbone.get_stream_depth(self.transforms[stream])]
        return pool_and_normalise_features(maps, self.observer.settings)


def _run_command(*arguments: object) -> None:
    call_command(*map(str, arguments), stdout=StringIO())


def _create_study_and_model(directory: Path) -> Study:
    data_directory = os.environ.get("TACHISTO_TEST_DATA")
    for name in [name for name in os.environ if name.startswith(PROJECT_ENV_PREFIXES)]:
        del os.environ[name]  # or it would write to a real database
    os.environ.update(
        TACHISTO_HOME=str(directory / "home"), DJANGO_SETTINGS_MODULE="tachisto.settings"
    )
    django.setup()
    from psychophysics.models import Study

    for seed, name in enumerate(["study", "train"]):
        file = (
            Path(data_directory, "coco", f"{name}.json")
            if data_directory
            else draw_dataset(directory / name, 70, seed)
        )
        _run_command("import_coco", file, "--images", file.parent / "images", "--name", name)
    _run_command("create_study", "A1", "--dataset=study", "--name=a1", "--targets", TARGET_COUNT)
    _run_command(
        "train", "catnet", "--dataset=train", "--recipe=quick", "--photos", TRAINING_PHOTO_COUNT
    )
    return Study.objects.get()


def _time_predictions(
    predict: Callable[[Sequence[ModelInput]], Any], model_inputs: Sequence[ModelInput]
) -> tuple[Any, float]:
    start = time.perf_counter()
    answers = predict(model_inputs)
    return np.array(answers), time.perf_counter() - start


def _measure_throughput(study: Study) -> dict[str, Any]:
    from models_app.jobs.evaluation import STIMULI_PER_STEP, build_model_inputs
    from models_app.jobs.loading import load_trained_observer
    from models_app.models import TrainedModel

    observer = load_trained_observer(TrainedModel.objects.get().uuid)
    assert isinstance(observer, NetworkObserver)
    reference = ReferenceCATNet(observer)

    def predict_optimised(model_inputs: Sequence[ModelInput]) -> list[list[float]]:
        batches = (
            model_inputs[start_index : start_index + STIMULI_PER_STEP]
            for start_index in range(0, len(model_inputs), STIMULI_PER_STEP)
        )
        return [list(answer.values()) for batch in batches for answer in observer.predict(batch)]

    def predict_with_one_pass(model_inputs: Sequence[ModelInput]) -> list[np.ndarray]:
        return [
            reference.predict_probabilities(model_input, every_step=False)
            for model_input in model_inputs
        ]

    def predict_with_pass_per_step(model_inputs: Sequence[ModelInput]) -> list[np.ndarray]:
        return [
            reference.predict_probabilities(model_input, every_step=True)
            for model_input in model_inputs
        ]

    by_condition, pairs, total_optimised_s, total_reference_s = {}, [], 0.0, 0.0
    for condition in ("full", "minimal"):
        model_inputs = build_model_inputs(
            study, study.get_main_stimuli().filter(condition=condition)
        )
        predict_with_one_pass(
            model_inputs[:1]
        )  # torch chooses its kernels; training has done that for ours
        (optimised_probabilities, optimised_s), (reference_probabilities, reference_s) = (
            _time_predictions(predict_optimised, model_inputs),
            _time_predictions(predict_with_one_pass, model_inputs),
        )
        by_condition[condition] = {
            "ours": len(model_inputs) / optimised_s,
            "once": len(model_inputs) / reference_s,
        }
        pairs.append((optimised_probabilities, reference_probabilities))
        total_optimised_s, total_reference_s = (
            total_optimised_s + optimised_s,
            total_reference_s + reference_s,
        )
    optimised_probabilities, reference_probabilities = map(np.concatenate, zip(*pairs, strict=True))
    speed, peer_speed = (
        len(optimised_probabilities) / total_optimised_s,
        PEER_STIMULUS_COUNT
        / _time_predictions(predict_with_pass_per_step, model_inputs[:PEER_STIMULUS_COUNT])[1],
    )
    return {
        "measure": "stimuli per second",
        "ours": speed,
        "peer": peer_speed,
        "ratio": speed / peer_speed,
        "float32_once": len(reference_probabilities) / total_reference_s,
        "ratio_to_float32_once": total_reference_s / total_optimised_s,
        "by_condition": by_condition,
        "stimuli": len(optimised_probabilities),
        "same_top_answer": float(
            np.mean(optimised_probabilities.argmax(1) == reference_probabilities.argmax(1))
        ),
        "largest_probability_difference": float(
            np.abs(optimised_probabilities - reference_probabilities).max()
        ),
        "inputs_px": {stream: transform.size for stream, transform in reference.transforms.items()},
        "device": str(hardware.get_device()),
        "threads": torch.get_num_threads(),
        "cpu_instructions": torch.backends.cpu.get_cpu_capability(),
        "bfloat16": hardware.has_bfloat16(),
    }


def run() -> dict[str, Any]:
    with TemporaryDirectory() as directory:
        return _measure_throughput(_create_study_and_model(Path(directory)))
