import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import fft, ndimage

from psychophysics.stimuli.noise import generate_pink_noise, shuffle_phases

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
parametrize_masks = pytest.mark.parametrize("mask", [generate_pink_noise, shuffle_phases])


@pytest.fixture(scope="module")
def photo():
    """Correlated colours, with too little contrast for a mask to clip."""
    blobs = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(120, 161, 3)), (2, 2, 0))
    colours = blobs @ [[120, 100, 60], [40, 0, -40], [0, 20, 0]] + [140, 120, 100]
    return Image.fromarray(colours.round().astype(np.uint8))


def compute_amplitudes(image):
    return np.abs(fft.fft2(np.asarray(image, float), axes=(0, 1), norm="ortho"))


def test_pink_noise_falls_as_one_over_frequency(photo):
    frequency = np.hypot(fft.fftfreq(photo.height)[:, None], fft.fftfreq(photo.width)).ravel()
    amplitude = compute_amplitudes(generate_pink_noise(photo, seed=1))[..., 0].ravel()
    slope, _ = np.polyfit(np.log(frequency[1:]), np.log(amplitude[1:]), 1)
    assert slope == pytest.approx(-1, abs=0.05)


def test_phase_scrambling_keeps_the_amplitudes(photo):
    np.testing.assert_allclose(
        compute_amplitudes(shuffle_phases(photo, 1)), compute_amplitudes(photo), atol=1.5
    )


@parametrize_masks
def test_a_mask_keeps_the_colour_statistics_and_is_uncorrelated_with_the_photo(mask, photo):
    before, after = (np.asarray(image).reshape(-1, 3).T for image in (photo, mask(photo, seed=1)))
    assert after.mean(axis=1) == pytest.approx(before.mean(axis=1), abs=0.1)
    assert np.cov(after) == pytest.approx(np.cov(before), abs=1)
    assert abs(np.corrcoef(before[0], after[0])[0, 1]) < 0.15


@parametrize_masks
def test_the_seed_determines_the_mask(mask, photo):
    assert mask(photo, 1).tobytes() == mask(photo, 1).tobytes() != mask(photo, 2).tobytes()


@parametrize_masks
def test_a_grey_photo_gives_a_grey_mask(mask, photo):
    pixels = np.asarray(mask(photo.convert("L"), seed=1))
    assert (pixels == pixels[..., :1]).all()


@parametrize_masks
@given(st.integers(1, 9), st.integers(1, 9), st.tuples(*[st.integers(0, 255)] * 3))
def test_a_flat_photo_of_any_size_is_its_own_mask(mask, width, height, colour):
    uniform_image = Image.new("RGB", (width, height), colour)
    assert mask(uniform_image, seed=1) == uniform_image
