import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageOps
from threadpoolctl import threadpool_limits

from psychophysics.stimuli.noise import shuffle_phases
from psychophysics.stimuli.texture import synthesise_texture
from tachisto.demo.scenes import draw_dataset
from tests.support.plenoptic_runner import run_plenoptic

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def resize_photo(photo):
    return photo.convert("RGB").resize((512, 512), Image.Resampling.BICUBIC)


def load_first_photo(coco_file):
    name = json.loads(coco_file.read_bytes())["images"][0]["file_name"]
    return resize_photo(Image.open(coco_file.parent / "images" / name))


def compute_colour_covariance(image):
    return np.cov(np.asarray(image).reshape(-1, 3).T)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return load_first_photo(draw_dataset(tmp_path_factory.mktemp("scenes"), photo_count=1, seed=5))


@pytest.fixture(scope="module")
def texture(scene):
    return synthesise_texture(scene, seed=1)


def assert_plenoptic_agrees(photo, texture):
    # Phase scrambling keeps the whole spectrum, so beating it takes the higher-order statistics.
    pairs = [(photo, texture), (photo, shuffle_phases(photo, seed=1))]
    texture_errors, scrambled_errors = run_plenoptic("errors", pairs)
    assert texture_errors["loss"] < scrambled_errors["loss"] / 6
    for group in (
        "pixel_statistics",
        "skew_reconstructed",
        "kurtosis_reconstructed",
        "auto_correlation_magnitude",
        "magnitude_std",
        "cross_orientation_correlation_magnitude",
        "cross_scale_correlation_magnitude",
        "cross_scale_correlation_real",
    ):
        assert texture_errors[group] < scrambled_errors[group] / 2, group


def test_plenoptic_finds_a_drawn_scenes_statistics_in_its_texture(scene, texture):
    assert_plenoptic_agrees(scene, texture)


@pytest.mark.slow
def test_plenoptic_finds_a_real_photos_statistics_in_its_texture(test_data):
    photo = load_first_photo(test_data / "coco" / "study.json")
    assert_plenoptic_agrees(photo, synthesise_texture(photo, seed=1))


def test_a_texture_keeps_the_colours_and_is_uncorrelated_with_the_layout(scene, texture):
    assert (texture.mode, texture.size) == ("RGB", (512, 512))
    assert texture.histogram() == scene.histogram()
    assert compute_colour_covariance(texture) == pytest.approx(
        compute_colour_covariance(scene), rel=0.1
    )
    edges = [np.diff(np.asarray(image.convert("L"), float)).ravel() for image in (scene, texture)]
    assert abs(np.corrcoef(edges)[0, 1]) < 0.05


def test_the_seed_alone_determines_the_bytes(scene, texture):
    with threadpool_limits(1), ThreadPoolExecutor(2) as pool:
        same_seed_texture, other_seed_texture = pool.map(synthesise_texture, [scene, scene], [1, 2])
    assert same_seed_texture.tobytes() == texture.tobytes()
    assert other_seed_texture.tobytes() != texture.tobytes()


def test_a_grey_photo_gives_a_grey_texture(scene):
    pixels = np.asarray(synthesise_texture(scene.convert("L"), seed=1))
    assert pixels.std() > 10
    assert (pixels == pixels[..., :1]).all()


def make_single_dot_image():
    photo = Image.new("RGB", (512, 512), "white")
    photo.putpixel((9, 9), (255, 0, 0))
    return photo


@pytest.mark.parametrize(
    "photo",
    [
        Image.new("RGB", (1, 1), "teal"),
        Image.new("L", (640, 480)),
        Image.frombytes("RGB", (2, 2), bytes([255, 0, 0, 0, 255, 0, 0, 0, 255, 9, 9, 9])),
        Image.fromarray(np.tile(np.uint8([0, 255]), (512, 256))),
        ImageOps.colorize(Image.linear_gradient("L"), "navy", "gold"),
        make_single_dot_image(),
    ],
    ids=["one pixel", "black", "four pixels", "stripes", "gradient", "speck"],
)
def test_a_photo_with_empty_bands_still_gets_its_own_colours(photo):
    assert synthesise_texture(photo, seed=1).histogram() == resize_photo(photo).histogram()
