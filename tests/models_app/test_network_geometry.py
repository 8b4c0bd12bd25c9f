import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from models_app.jobs.examples import split_photos
from models_app.observers.base import TrainingExample, TrainingPhoto
from models_app.observers.catnet.head import (
    Attention,
    CATNetHead,
    FrameFeatures,
    compute_box_coverage,
)
from models_app.observers.config import NetworkSettings
from models_app.observers.transforms import InputTransform, get_target_box, normalise_box
from psychophysics.stimuli.timeline import Box

BOXES = st.builds(Box, *[st.integers(0, 100)] * 2, *[st.integers(1, 100)] * 2)


@given(BOXES, st.integers(1, 20), st.integers(1, 20))
def test_coverage_adds_up_to_the_box(box, rows, columns):
    coverage_fractions = compute_box_coverage(
        torch.tensor([normalise_box((250, 200), box)]), rows, columns
    )[0]
    assert coverage_fractions.mean() == pytest.approx(
        box.width * box.height / (250 * 200), rel=0.01
    )
    middle_x, middle_y = box.x + box.width / 2, box.y + box.height / 2
    assert coverage_fractions[int(middle_y / 200 * rows), int(middle_x / 250 * columns)] > 0


@given(BOXES)
def test_a_whole_image_is_found_inside_its_padding(box):
    canvas = Image.new("RGB", (250, 200), (128, 128, 128))
    canvas.paste(Image.new("RGB", box[2:], "white"), box[:2])
    assert get_target_box(canvas, None) == box
    black_canvas = Image.new("RGB", (250, 200))
    black_canvas.paste("white", (box.x, box.y, box.x + box.width, box.y + box.height))
    assert get_target_box(black_canvas, None, padding_colour=(0, 0, 0)) == box


@given(st.lists(st.tuples(st.binary(min_size=4), st.lists(st.sampled_from("abc"), min_size=1))))
def test_validation_takes_whole_photos_and_at_most_half_of_a_category(photo_specs):
    photos = [
        TrainingPhoto(key.hex(), tuple(TrainingExample(name, None, None) for name in names), None)
        for key, names in photo_specs
    ]
    training, validation = split_photos(photos, 0.5)
    assert len(training) + len(validation) == len(photos)
    for name in "abc":
        training_count, validation_count = (
            sum(example.category == name for photo in subset for example in photo.examples)
            for subset in (training, validation)
        )
        assert training_count >= validation_count


def test_attention_moves_with_the_hidden_state():
    torch.manual_seed(0)
    attention, maps = Attention(8, 4), torch.randn(1, 3, 5, 8)
    keys = attention.compute_keys(maps, torch.tensor([[0.5, 0.5, 0.2, 0.2]]))
    first, second = (attention(maps, keys, 5 * torch.randn(1, 4))[1] for _ in range(2))
    assert first.sum().item() == pytest.approx(1)
    assert (first - second).abs().sum() > 0.02


def create_small_head(baseline_context=None, **settings):
    torch.manual_seed(0)
    depths = {"context": 8, "object": 8}
    return CATNetHead(NetworkSettings(units=8, **settings), depths, 3, baseline_context).eval()


def make_frame_features(context, crop, step_count):
    return FrameFeatures({"context": context, "object": crop}, torch.full((1, 4), 0.5), step_count)


def test_a_grey_frame_reads_as_no_context():
    grey, crop = torch.randn(2, 1, 3, 3, 8)
    (grey_output,) = create_small_head(grey)([make_frame_features(grey, crop, 1)], None)
    (zero_output,) = create_small_head()([make_frame_features(0 * grey, crop, 1)], None)
    torch.testing.assert_close(grey_output.logits, zero_output.logits)


def test_templates_add_their_mean_match_so_a_mask_dilutes_it():
    network, (context, crop, mask) = create_small_head(templates=True), torch.randn(3, 1, 3, 3, 8)
    network.templates.match.weight.data.normal_()
    frame_sequence = [make_frame_features(context, crop, 1), make_frame_features(context, mask, 3)]
    logits_with_templates = network(frame_sequence, None)[-1].logits
    network.settings = NetworkSettings(units=8)
    expected = (network.templates(crop) + 3 * network.templates(mask)) / 4
    torch.testing.assert_close(
        logits_with_templates - network(frame_sequence, None)[-1].logits, expected
    )


def draw_grating(period_px):
    row = (128 + 100 * np.sin(np.arange(1280) * 2 * np.pi / period_px)).astype(np.uint8)
    return Image.fromarray(np.tile(row, (1024, 1))).convert("RGB")


def test_a_retina_resolves_detail_only_near_the_target():
    output = np.asarray(
        InputTransform("retina", (154, 154), 40).apply(draw_grating(12), Box(630, 502, 20, 20))
    )
    assert output[77, 67:87].std() > 40 and output[77, 5:20].std() < 8


def test_the_limit_of_acuity_removes_only_finer_detail():
    transform, box = InputTransform("crop", (112, 112), 40, 8), Box(100, 100, 64, 64)
    fine, coarse = (
        np.asarray(transform.apply(draw_grating(period), box)).std() for period in (2.5, 16)
    )
    assert fine < 15 and coarse > 60
