"""The cortex classifier as an observer: one for the target's crop, one for a window around it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.special import softmax

from cortex import PRESETS, CortexError, Window
from cortex.classifier import CortexClassifier
from models_app.observers.base import (
    EpochMetrics,
    ModelInput,
    Panel,
    Probabilities,
    StateDict,
    TrainableObserver,
    TrainingPhoto,
    TrainingRun,
)
from models_app.observers.transforms import GREY, Colour, crop_to_box, get_target_box
from psychophysics.errors import UserError
from psychophysics.stimuli.canvas import Canvas, compute_size_px
from psychophysics.stimuli.frames import draw_box_outline
from psychophysics.stimuli.timeline import Box

STREAM_NAMES = ("Target", "Surroundings")
MAX_STREAM_SIDE_PX = 128
WINDOW_RATIO = 3
MIN_WINDOW_PX = 256
# Most targets are far smaller than the 256 px photos that the presets are made for.
SETTINGS = {
    "default": replace(
        PRESETS["default"],
        sides_px=(96, 64),
        windows=(Window(4, 2, 48, 128, 1.0, 0.5), Window(3, 1, 32, 128, 0.7, 0.5)),
        shrinkage=1.0,
    ),
    "paper": replace(PRESETS["paper"], sides_px=(128, 72, 40, 20), known_features=8192),
}

StreamImages = tuple[Image.Image, Image.Image]


def crop_stream_images(
    image: Image.Image, box: Box | None, padding_colour: Colour = GREY
) -> StreamImages:
    """Return the target's crop and a square window centred on it, grey outside the frame."""
    box = get_target_box(image, box, padding_colour)
    side_px = round(max(WINDOW_RATIO * compute_size_px(box), MIN_WINDOW_PX, box.width, box.height))
    left, top = box.x + (box.width - side_px) // 2, box.y + (box.height - side_px) // 2
    window = Image.new("L", (side_px, side_px), Canvas().background)
    window.paste(image, (-left, -top))
    target = crop_to_box(image, box).convert("L")
    for stream_image in (target, window):
        stream_image.thumbnail((MAX_STREAM_SIDE_PX, MAX_STREAM_SIDE_PX), Image.Resampling.BILINEAR)
    return target, window


def _crop_model_input(model_input: ModelInput) -> StreamImages:
    return crop_stream_images(
        model_input.load_image(model_input.image_frame),
        model_input.timeline.box,
        model_input.padding_colour,
    )


def _crop_examples(
    photos: Sequence[TrainingPhoto], progress: Callable[[float], None]
) -> tuple[list[StreamImages], list[str]]:
    image_pairs, categories = [], []
    for index, photo in enumerate(photos):
        progress(index / len(photos))
        canvas = photo.render_canvas()
        for example in photo.examples:
            boxed_image = draw_box_outline(canvas, example.box, Canvas()) if example.box else canvas
            image_pairs.append(crop_stream_images(boxed_image, example.box))
            categories.append(example.category)
    return image_pairs, categories


class CortexObserver(TrainableObserver):
    classifiers: list[CortexClassifier]

    def fit(self, training: TrainingRun) -> None:
        def make_stage_progress(start: float, span: float, note: str) -> Callable[[float], None]:
            return lambda fraction: training.progress(start + span * fraction, note)

        try:
            classifiers = [
                CortexClassifier(SETTINGS[self.settings.preset], self.seed) for _ in STREAM_NAMES
            ]
            backend = classifiers[0].backend
            image_pairs, categories = _crop_examples(
                training.photos, make_stage_progress(0, 0.5, "Cutting out the objects")
            )
            for index, classifier in enumerate(classifiers):
                note = f"Learning the {STREAM_NAMES[index].lower()}, on {backend}"
                progress = make_stage_progress(0.5 + 0.2 * index, 0.2, note)
                classifier.fit([pair[index] for pair in image_pairs], categories, progress=progress)
        except CortexError as error:
            raise UserError(str(error)) from error
        self.classifiers = classifiers
        image_pairs, categories = _crop_examples(
            training.validation_photos, make_stage_progress(0.9, 0.1, "Validating")
        )
        correct_by_category: dict[str, list[bool]] = {}
        for answer, category in zip(
            self._predict_probabilities(image_pairs), categories, strict=True
        ):
            correct_by_category.setdefault(category, []).append(
                max(answer, key=answer.__getitem__) == category
            )
        accuracy = (
            float(np.mean([np.mean(outcomes) for outcomes in correct_by_category.values()]))
            if correct_by_category
            else None
        )
        training.record_epoch(EpochMetrics(1, None, accuracy))

    def predict(self, model_inputs: Sequence[ModelInput]) -> list[Probabilities]:
        return self._predict_probabilities(
            [_crop_model_input(model_input) for model_input in model_inputs]
        )

    def _predict_probabilities(self, image_pairs: Sequence[StreamImages]) -> list[Probabilities]:
        """Return the normalised product of both streams' probabilities, assuming independence."""
        if not image_pairs:
            return []
        log_probabilities = sum(
            np.log(classifier.predict_proba(images))
            for classifier, images in zip(
                self.classifiers, zip(*image_pairs, strict=True), strict=True
            )
        )
        return [self._to_probabilities(row) for row in softmax(log_probabilities, axis=1)]

    def _to_probabilities(self, row: np.ndarray) -> Probabilities:
        class_probabilities = zip(self.classifiers[0].classes_.tolist(), row.tolist(), strict=True)
        return dict.fromkeys(self.categories, 0.0) | dict(class_probabilities)

    def visualise(self, model_input: ModelInput) -> list[Panel]:
        image_pair, panels = _crop_model_input(model_input), []
        for name, classifier, stream_image in zip(
            STREAM_NAMES, self.classifiers, image_pair, strict=True
        ):
            for layer, images in classifier.inside(stream_image).items():
                panels.append(Panel(f"{name} · {layer}", images))
            stream_probabilities = self._to_probabilities(
                classifier.predict_proba([stream_image])[0]
            )
            panels.append(Panel(f"{name} · Map field", {name: stream_image}, stream_probabilities))
        images_by_stream = dict(zip(STREAM_NAMES, image_pair, strict=True))
        return [
            *panels,
            Panel("Answer", images_by_stream, self._predict_probabilities([image_pair])[0]),
        ]

    def get_state_dict(self) -> StateDict:
        return {
            f"{stream_name}.{name}": values
            for stream_name, classifier in zip(STREAM_NAMES, self.classifiers, strict=True)
            for name, values in classifier.to_arrays(memory=False).items()
        }

    def load_state_dict(self, weights: StateDict) -> None:
        try:
            self.classifiers = [
                CortexClassifier.from_arrays(
                    {
                        key.partition(".")[2]: values
                        for key, values in weights.items()
                        if key.startswith(stream_name)
                    }
                )
                for stream_name in STREAM_NAMES
            ]
        except CortexError as error:
            raise UserError(str(error)) from error
