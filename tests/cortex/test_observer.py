import numpy as np
import pytest
from PIL import Image

from models_app.observers.base import ModelInput, TrainingExample, TrainingPhoto, TrainingRun
from models_app.observers.config import CortexSettings
from models_app.observers.cortex import CortexObserver, crop_stream_images
from psychophysics.stimuli.timeline import Box, Frame, Timeline
from tests.cortex.shape_images import SHAPE_NAMES, generate_shapes

BOX = Box(20, 150, 64, 64)
TIMELINE = Timeline((Frame("cue", None, 500), Frame("image", "a.png", 200)), BOX)


def compose_scene(image):
    canvas = Image.new("RGB", (320, 256), "white")
    canvas.paste(image, BOX[:2])
    return canvas


def generate_photos(count_per_class, seed):
    return [
        TrainingPhoto(
            str(i), (TrainingExample(kind, BOX, None),), lambda image=image: compose_scene(image)
        )
        for i, (image, kind) in enumerate(
            zip(*generate_shapes(count_per_class, seed=seed), strict=True)
        )
    ]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_it_learns_targets_and_shows_how_it_answers(preset):
    def create_observer():
        return CortexObserver(CortexSettings(preset=preset), [*SHAPE_NAMES, "unseen"], 0, None)

    trained_observer, restored_observer, curve = create_observer(), create_observer(), []
    trained_observer.fit(
        TrainingRun(generate_photos(8, 0), generate_photos(4, 1), lambda *_: None, curve.append, "")
    )
    assert curve[0].validation_accuracy > 0.6
    restored_observer.load_state_dict(trained_observer.get_state_dict())
    model_input = ModelInput(
        TIMELINE, lambda frame: compose_scene(generate_shapes(1, seed=2)[0][0])
    )
    [answer] = restored_observer.predict([model_input])
    assert [answer] == trained_observer.predict([model_input])
    assert answer["unseen"] == 0
    assert sum(answer.values()) == pytest.approx(1)
    panels = restored_observer.visualise(model_input)
    assert {"Target · V1C: complex cells", "Surroundings · Retina"} < {
        panel.title for panel in panels
    }
    assert panels[-1].probabilities == answer


def test_the_window_is_centred_on_the_target_and_grey_beyond_the_frame():
    target, window = map(
        np.asarray, crop_stream_images(compose_scene(Image.new("L", (64, 64))), BOX)
    )
    assert target[32, 32] == window[64, 64] == 0
    assert window[64, 120] == 255
    assert 100 < window[64, 0] < 160
