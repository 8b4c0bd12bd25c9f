"""Compare each kernel with its NumPy reference, on the calling process's back end."""

import os

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from cortex import CortexClassifier, Window, device
from cortex.device import from_lanes, to_lanes
from cortex.layers import (
    matching,
    neighbourhoods,
    pooling,
    resonance,
    retina,
    tuning,
    v1c,
    v1s,
    v2c,
    v2hc,
    v2li,
)
from tests.cortex import references
from tests.cortex.shape_images import SMALL_PRESETS, generate_shapes

IMAGE_COUNT = 9  # more than one group of AVX2's lanes, and not a whole number of them


def select_backend(name):
    os.environ["CORTEX_BACKEND"] = name


def generate_noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def assert_matches_reference(actual, compute_reference, *inputs, tolerance=2e-5):
    expected = [compute_reference(*row) for row in zip(*inputs, strict=True)]
    assert np.any(expected)
    assert_allclose(actual[: len(expected)], expected, atol=tolerance)


def generate_columns():
    """Return random complex-cell responses for a whole number of groups."""
    values = np.abs(generate_noise(max(2, device.get_device().lane_count), 10, 10, 4)) / 3
    values[:, :2, :3] = 0.05
    return device.upload_vectors(values), values[:2]


def check_retina():
    pixels = np.random.default_rng(0).integers(0, 256, (IMAGE_COUNT, 10, 16), np.uint8)
    level = retina.build_level([Image.fromarray(image) for image in pixels], 16, stretch=False)
    assert_matches_reference(
        from_lanes(level), lambda p: np.pad(p / 255, ((2, 8), (2, 2)), "edge"), pixels
    )


def check_v1s():
    levels, filters = (
        generate_noise(IMAGE_COUNT, 16, 16),
        generate_noise(IMAGE_COUNT, 5, 5, 4, seed=1),
    )
    responses = v1s.compute_simple_cells(to_lanes(levels), to_lanes(filters))
    assert_matches_reference(
        from_lanes(responses), references.compute_simple_cells, levels, filters
    )


def check_tuning():
    responses = generate_noise(IMAGE_COUNT, 12, 12, 4) ** 3
    assert_matches_reference(
        tuning.count_corners_and_edges(to_lanes(responses)),
        references.count_corners_and_edges,
        responses,
    )


def check_v1c_by_polarity():
    def compute_reference(*level_responses):
        return np.vstack(
            [references.pool_by_polarity(s, 0.6).reshape(-1, 8) for s in level_responses]
        )

    level_responses = generate_noise(IMAGE_COUNT, 20, 20, 4), generate_noise(IMAGE_COUNT, 12, 12, 4)
    cells = v1c.pool_by_polarity([to_lanes(responses) for responses in level_responses], 0.6)
    assert_matches_reference(from_lanes(cells), compute_reference, *level_responses, tolerance=2e-4)


def check_v1c_over_scales():
    level_responses = generate_noise(IMAGE_COUNT, 32, 32, 4), generate_noise(IMAGE_COUNT, 12, 12, 4)
    extents = np.array([(32, 3 * image + 1) for image in range(IMAGE_COUNT)])
    cells = v1c.pool_over_scales([to_lanes(responses) for responses in level_responses], extents)
    assert_matches_reference(
        cells.to_numpy(),
        lambda a, b, size: references.pool_over_scales([a, b], *size),
        *level_responses,
        extents,
    )


def check_neighbourhoods():
    window = Window(span=3, gap=2, dimensions=16, prototypes=4, place_weight=0.7, weight=1)
    whitening = np.pad(generate_noise(72, 14), ((0, 0), (0, 2)))
    offset = np.append(generate_noise(14), [0, 0])
    levels = generate_noise(IMAGE_COUNT, 8, 8, 8), generate_noise(IMAGE_COUNT, 6, 6, 8) / 6
    cells = to_lanes(np.hstack([level.reshape(IMAGE_COUNT, -1, 8) for level in levels]))
    sites = map(device.upload_array, neighbourhoods.list_sites((36, 28), window))
    features, gains = neighbourhoods.compute_features(
        cells, window, *sites, matching.upload_column_blocks(whitening), device.upload_array(offset)
    )
    for image, pyramid in enumerate(zip(*levels, strict=True)):
        level_outputs = [
            references.compute_neighbourhoods(c, 3, 2, whitening, offset, 0.7) for c in pyramid
        ]
        expected, energies = map(np.concatenate, zip(*level_outputs, strict=True))
        assert_allclose(from_lanes(features)[image], expected, atol=2e-5)
        assert_allclose(
            from_lanes(gains)[image], np.minimum(1, 20 * energies / energies.max()), 1e-4
        )


def check_winners_and_pooling():
    features, gains = (
        generate_noise(IMAGE_COUNT, 20, 32) / 6,
        np.abs(generate_noise(IMAGE_COUNT, 20)),
    )
    known_features = generate_noise(11, 32, seed=1) / 6
    laned_features = to_lanes(features)
    winners = matching.find_winners(
        laned_features, to_lanes(gains), matching.FeatureBank.from_features(known_features), 3, 12.0
    )
    indices, weights = (from_lanes(array)[:IMAGE_COUNT] for array in winners)
    assert_matches_reference(
        indices, lambda *a: references.find_winners(*a, known_features, 3, 12)[0], features, gains
    )
    assert_matches_reference(
        weights, lambda *a: references.find_winners(*a, known_features, 3, 12)[1], features, gains
    )
    signatures = pooling.compute_signatures(
        laned_features, *winners, pooling.upload_prototypes(known_features), 0.01
    )
    assert_matches_reference(
        signatures,
        lambda *a: references.pool_residuals(*a, known_features, 0.01),
        features,
        indices,
        weights,
    )


def check_resonances():
    features, known_features = (
        generate_noise(IMAGE_COUNT, 7, 10) / 3,
        generate_noise(70, 10, seed=1) / 3,
    )
    features[:, 4] = features[features < -0.1] = 0
    actual = resonance.ResonanceBank(known_features).compute_resonances(to_lanes(features))
    assert_matches_reference(
        actual, lambda image: references.compute_resonances(image, known_features), features
    )


def check_v2hc():
    cells, values = generate_columns()
    arms, strengths = v2hc.compute_hypercomplex_cells(cells)
    for image, image_cells in enumerate(values):
        expected = references.compute_hypercomplex_cells(image_cells)
        assert_allclose(arms.to_numpy()[image], expected[0], atol=2e-5)
        assert_allclose(strengths.to_numpy()[image], expected[1], atol=2e-5)


def check_v2li():
    strengths = np.rint(2 * generate_noise(IMAGE_COUNT, 9, 9)).clip(0)  # full of ties
    for radius, count in (0, 20), (1, 5), (2, 20):
        survivor_indices = v2li.find_survivors(
            device.upload_array(strengths), radius, count
        ).to_numpy()
        assert_array_equal(
            survivor_indices, [references.find_survivors(s, radius, count) for s in strengths]
        )


def check_v2c():
    cells, values = generate_columns()
    arms, strengths = v2hc.compute_hypercomplex_cells(cells)
    survivor_indices = v2li.find_survivors(strengths, 1, 24)
    for rotate in True, False:
        features = from_lanes(v2c.compute_resonant_features(arms, survivor_indices, rotate)[0])
        inputs = arms.to_numpy()[:2], survivor_indices.to_numpy()[:2], [rotate] * 2
        assert_matches_reference(
            features, references.compute_resonant_features, *inputs, tolerance=2e-4
        )
    features = from_lanes(v2c.compute_response_features(cells, survivor_indices))[:, :5]
    assert_matches_reference(
        features, references.compute_response_features, values, survivor_indices.to_numpy()[:2, :5]
    )


CHECKS = {name[6:]: check for name, check in globals().items() if name.startswith("check_")}


def fit_shapes(preset):
    """Return the back end, two models of one seed as arrays, and the first's probabilities."""
    first, second = (
        CortexClassifier(SMALL_PRESETS[preset]).fit(*generate_shapes(6)) for _ in range(2)
    )
    probabilities = first.predict_proba(generate_shapes(4, seed=1)[0])
    return first.backend, first.to_arrays(), second.to_arrays(), probabilities
