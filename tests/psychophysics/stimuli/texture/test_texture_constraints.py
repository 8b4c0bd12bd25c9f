import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from psychophysics.stimuli.texture import pyramid
from psychophysics.stimuli.texture.constraints import Autocorrelation, Covariance, Histogram

generators = st.integers(0, 2**32).map(np.random.default_rng)


def make_noise(random, planes, side=32):
    values = random.standard_normal((planes, side, side), np.float32)
    return values - values.mean(axis=(1, 2), keepdims=True)


def compute_covariance(planes):
    return np.cov(planes.reshape(len(planes), -1), bias=True)


def compute_autocovariance(plane):
    shifts = [
        (y_component, x_component) for y_component in range(-3, 4) for x_component in range(-3, 4)
    ]
    return np.array([np.mean(plane * np.roll(plane, shift, (0, 1))) for shift in shifts])


@given(generators)
def test_the_pyramid_rebuilds_its_image(random):
    image = make_noise(random, 1, side=64)
    spectrum = pyramid.to_spectrum(image)
    reconstruction = spectrum * pyramid.build_scale_filters(64).high ** 2
    for side in (64, 32):
        low_band_slice = pyramid.get_low_frequency_index(side)
        reconstruction[low_band_slice] += pyramid.reconstruct_from_bands(
            pyramid.compute_bands(spectrum[low_band_slice][0], side)[0]
        )
    residual = pyramid.get_low_frequency_index(16)
    reconstruction[residual] += spectrum[residual] * pyramid.build_scale_filters(16).low ** 2
    np.testing.assert_allclose(pyramid.to_planes(reconstruction), image, atol=1e-5)


@pytest.mark.parametrize(
    ("y_component", "x_component", "band"), [(0, 8, 0), (6, 6, 1), (8, 0, 2), (6, -6, 3)]
)
def test_a_grating_has_a_steady_magnitude_that_peaks_in_its_own_band(
    y_component, x_component, band
):
    y, x = np.indices((32, 32))
    grating = np.cos(2 * np.pi * (y_component * y + x_component * x) / 32).astype(np.float32)
    magnitudes = np.hypot(*pyramid.compute_bands(pyramid.to_spectrum(grating), side_px=64))
    assert magnitudes.mean(axis=(1, 2)).argmax() == band
    assert np.ptp(magnitudes[band]) < 1e-5


@given(generators)
def test_a_histogram_is_imposed_exactly_and_in_order(random):
    photo, texture = make_noise(random, 2) ** 3, make_noise(random, 2)
    result = Histogram(photo).impose(texture)
    for expected, before, after in zip(photo, texture, result, strict=True):
        assert np.array_equal(
            after.ravel()[before.argsort(axis=None)], np.sort(expected, axis=None)
        )


@given(generators, st.integers(1, 5))
def test_covariances_are_imposed_within_free_planes_and_against_fixed_ones(random, free_count):
    photo, texture = make_noise(random, 5), make_noise(random, 5)
    photo[:free_count] += np.tensordot(random.uniform(-0.2, 0.2, (free_count, 5)), photo, 1)
    texture[free_count:] = photo[free_count:, ::-1]
    texture[:free_count] = Covariance(photo, free_count).impose(texture)
    np.testing.assert_allclose(compute_covariance(texture), compute_covariance(photo), atol=1e-3)


@given(generators, st.floats(0, 0.5), st.floats(0, 0.5))
def test_an_autocorrelation_is_imposed_over_the_neighbourhood(random, blur_px, diagonal):
    photo = 3 * ndimage.gaussian_filter1d(
        make_noise(random, 1, side=64), blur_px + 0.01, mode="wrap"
    )
    photo += diagonal / 2 * np.roll(photo, (2, -1), (1, 2))
    texture = pyramid.to_spectrum(make_noise(random, 1, side=64))
    result = pyramid.to_planes(Autocorrelation(pyramid.to_spectrum(photo)).impose(texture))
    np.testing.assert_allclose(
        compute_autocovariance(result[0]), compute_autocovariance(photo[0]), atol=0.02
    )
