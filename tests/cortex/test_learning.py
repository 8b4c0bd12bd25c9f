"""Test the layers that fit or select parameters against their specifications."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

from cortex.layers import har, prototypes, retina, ridge, tuning, v1s
from cortex.layers.artmap import ArtmapReadout
from tests.cortex.references import normalise_rows
from tests.cortex.shape_images import generate_shapes


def generate_clusters(count, seed=0):
    """Return unit-norm signatures and labels of four classes. The first is the most frequent."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(-2, 4, count).clip(0)
    return normalise_rows(3 * np.eye(300)[labels] + rng.normal(size=(count, 300)) / 3).astype(
        "f"
    ), labels


def test_gabors_follow_equations_1_and_2():
    filters = v1s.build_gabor_filters(np.array([[0.5, 0.3, 1.0, 4.0]]))[0]
    y, x = np.mgrid[-2:3, -2:3]
    sigma = 0.5622 * 4  # σ / λ at one octave
    expected = np.exp(-(x**2 + 0.25 * y**2) / (2 * sigma**2)) * np.cos(np.pi * x / 2 + 0.3)
    expected = normalise_rows((expected - expected.mean()).ravel()).reshape(5, 5)
    assert_allclose(filters[..., 0], expected, atol=1e-4)
    assert_allclose(filters[..., 2], expected.T, atol=1e-4)


def test_tuning_increases_each_images_merit_within_the_papers_ranges():
    level, start = (
        retina.build_level(generate_shapes(2)[0], 64, False),
        np.tile([0.6, 0, 1.1, 3], (6, 1)),
    )
    tuned_parameters = tuning.tune_gabor_parameters(level, start)
    assert (
        tuning.compute_merit(level, tuned_parameters) > tuning.compute_merit(level, start)
    ).all()
    assert_array_equal(
        tuned_parameters, tuned_parameters.clip([0, -np.pi / 2, 0.2, 0], [3, np.pi / 2, 3, 6])
    )


def test_har_favours_what_a_class_shares_and_the_background_lacks():
    basis = 3 * np.eye(8)
    positives = basis[[[0, 1, 2], [0, 1, 3], [0, 4, 5]]]
    weights = har.compute_feature_weights(positives, basis[[[1, 6, 7]] * 2], vigilance=0.1)
    assert_allclose(weights[0], [1, -0.5, 0], atol=1e-5)


def test_whitening_leaves_unit_variance():
    sample = np.random.default_rng(0).normal(3, np.arange(1, 21), (500, 20))
    matrix, offset = prototypes.fit_whitening(sample, 16)
    whitened_sample = sample @ matrix - offset
    assert_allclose(
        whitened_sample.T @ whitened_sample / 499, np.diag([1] * 14 + [0, 0]), atol=1e-4
    )


@pytest.mark.parametrize(("exact_images", "agreement"), [(4096, 0.998), (0, 0.995)])
def test_the_ridge_agrees_with_scikit_learn_whole_or_in_blocks(
    exact_images, agreement, monkeypatch
):
    monkeypatch.setattr(ridge, "MAX_EXACT_IMAGES", exact_images)
    monkeypatch.setattr(ridge, "IMAGES_PER_BLOCK", 20)
    (rows, labels), (test_rows, _) = generate_clusters(120), generate_clusters(50, seed=1)
    readout = ridge.RidgeReadout(0.1, seed=0)
    readout.add_examples(rows, labels)
    sample_weights = 120 / 4 / np.bincount(labels)[labels]
    expected = Ridge(0.1).fit(rows, np.eye(4)[labels] - 0.25, sample_weights).predict(test_rows)
    assert (
        np.corrcoef(readout.compute_logits(test_rows).ravel(), expected.ravel())[0, 1] > agreement
    )


@pytest.mark.parametrize(
    "make_readout", [lambda: ridge.RidgeReadout(0.1, 0), lambda: ArtmapReadout(0.1)]
)
def test_incremental_fitting_equals_batch_fitting(make_readout):
    (rows, labels), (test_rows, test_labels) = generate_clusters(80), generate_clusters(50, seed=1)
    batch_readout, incremental_readout = make_readout(), make_readout()
    batch_readout.add_examples(rows, labels)
    for indices in np.split(np.arange(80), 4):
        incremental_readout.add_examples(rows[indices], labels[indices])
        incremental_readout.finish_fit()
    assert_allclose(
        incremental_readout.compute_logits(test_rows),
        batch_readout.compute_logits(test_rows),
        atol=1e-4,
    )
    assert (batch_readout.compute_logits(test_rows).argmax(axis=1) == test_labels).mean() > 0.9


@pytest.mark.parametrize(
    ("vigilance", "other_angle", "nodes"),
    [(0.1, -1.0, [0, 1]), (0.9, -1.0, [0, 1, 0]), (0.1, 1.0, [0, 1, 0])],
)
def test_vigilance_or_match_tracking_starts_a_new_node(vigilance, other_angle, nodes):
    angles, readout = np.array([0, other_angle, 1.1]), ArtmapReadout(vigilance)
    readout.add_examples(np.stack([np.cos(angles), np.sin(angles)], axis=1), np.array([0, 1, 0]))
    assert readout.classes.tolist() == nodes
