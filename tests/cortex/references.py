"""Each layer for one image, in plain NumPy, written from its equations."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

DIRECTIONS = np.array([(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)])


def normalise_rows(rows):
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-12)


def compute_simple_cells(level, filters):
    return np.einsum("yxij,ijo->yxo", sliding_window_view(level, (5, 5)), filters)


def count_corners_and_edges(responses):
    is_active = np.abs(responses) > 0.1 * np.abs(responses).max()
    corners = (is_active[..., :2] & is_active[..., 2:]).any(axis=2).sum()
    return corners, is_active.any(axis=2).sum() - corners


def pool_by_polarity(responses, inhibition):
    half_side = len(responses) // 2
    threshold = inhibition * np.abs(responses).max(axis=2)[..., None, None] + 1e-4
    rectified_responses = np.maximum(np.stack([responses, -responses], axis=3) - threshold, 0)
    maxima = rectified_responses.reshape(half_side, 2, half_side, 2, 8).max(axis=(1, 3))
    fields = sliding_window_view(maxima, (4, 4), axis=(0, 1))[::2, ::2]
    return np.sqrt(fields.mean(axis=(3, 4)))


def pool_over_scales(level_responses, width, height):
    side = len(level_responses[0]) // 4
    cells = np.zeros((side, side, 4))
    for responses in level_responses:
        n = len(responses)
        spans = [
            slice(max(0, int((i - 0.5) * n / side)), int(np.ceil((i + 1.5) * n / side)))
            for i in range(side)
        ]
        for y, x in np.ndindex(-(-height // 4), -(-width // 4)):
            peak = np.abs(responses[spans[y], spans[x]]).max(axis=(0, 1))
            cells[y, x] = np.maximum(cells[y, x], peak - 1e-4)
    return cells / cells.max()


def compute_neighbourhoods(cells, span, gap, whitening, offset, place_weight):
    """Return the features and the energies of one level."""
    extent_cells = gap * (span - 1) + 1
    patches = sliding_window_view(cells, (extent_cells, extent_cells), axis=(0, 1))[
        ..., ::gap, ::gap
    ]
    positions = (np.argwhere(np.ones(patches.shape[:2])) + extent_cells / 2) / len(cells) - 0.5
    patches = patches.transpose(0, 1, 3, 4, 2).reshape(len(positions), -1)
    descriptors = normalise_rows(normalise_rows(patches) @ whitening - offset)[:, :-2]
    return np.hstack([descriptors, place_weight * positions]), (patches**2).sum(axis=1)


def compute_squared_distances(features, known_features):
    return ((features[:, None] - known_features) ** 2).sum(axis=2)


def find_winners(features, gains, known_features, count, sharpness):
    scores = -compute_squared_distances(features, known_features) / 2
    indices = np.argsort(-scores, axis=1)[:, :count]
    weights = np.exp(sharpness * np.take_along_axis(scores, indices, axis=1))
    return indices, gains[:, None] * weights / weights.sum(axis=1, keepdims=True)


def pool_residuals(features, indices, weights, known_features, softness):
    sums = np.zeros(known_features.shape)
    np.add.at(sums, indices, weights[..., None] * (features[:, None] - known_features[indices]))
    return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + softness)


def compute_resonances(features, known_features):
    return np.exp(
        -compute_squared_distances(features[features.any(axis=1)], known_features).min(axis=0) / 2
    )


def compute_hypercomplex_cells(cells):
    threshold = np.maximum(0.1, 0.5 * cells.max(axis=2, keepdims=True))
    active_responses = np.pad(np.where(cells > threshold, cells, 0), ((1, 1), (1, 1), (0, 0)))
    arms, strengths = np.zeros((*cells.shape[:2], 8, 4)), np.zeros(cells.shape[:2])
    for y, x, arm in np.ndindex(arms.shape[:3]):
        field, position, length = active_responses[..., (arm + 2) % 4], np.array([y, x]), 0
        directions = DIRECTIONS[[arm, arm - 1, (arm + 1) % 8]]
        for _ in range(24 if field[y + 1, x + 1] else 0):
            values = field[tuple((position + 1 + directions).T)]
            if values.any():
                best_index = np.argmax(values * [1, 0.9, 0.9])
                position, length = (
                    position + directions[best_index],
                    length + values[best_index] * np.hypot(*directions[best_index]),
                )
        arms[y, x, arm, :3] = length, *position
        strengths[y, x] += field[y + 1, x + 1] * (length > 0)
    return arms, strengths


def find_survivors(strengths, radius, count):
    order = np.argsort(-strengths, axis=None, kind="stable")
    ranks = np.pad(np.argsort(order).reshape(strengths.shape), radius, "edge")
    min_ranks = sliding_window_view(ranks, (2 * radius + 1,) * 2).min(axis=(2, 3))
    survivor_indices = order[
        (min_ranks.ravel()[order] == np.arange(len(order))) & (strengths.ravel()[order] > 0)
    ]
    return np.append(survivor_indices, [-1] * count)[:count]


def compute_resonant_features(arms, survivor_indices, rotate):
    roots = np.stack(np.divmod(survivor_indices[survivor_indices >= 0], len(arms)), axis=1)
    features = np.zeros((len(survivor_indices), 10, 8))
    for rank, (y, x) in enumerate(roots):
        lengths, ends = arms[y, x, :, 0] / arms[y, x, :, 0].max(), arms[y, x, :, 1:3]
        arm_indices = np.flatnonzero(lengths)
        gaps = (np.roll(arm_indices, -1) - arm_indices - 1) % 8
        primary_arm = arm_indices[np.argmax(gaps + lengths[arm_indices] / 2)] * rotate
        angles = np.arctan2(*(ends - (y, x)).T) - np.arange(8) * np.pi / 4
        angle_offsets = np.angle(np.exp(1j * angles))
        root_features = np.stack(
            [lengths, (angle_offsets - angle_offsets[primary_arm] * rotate) * (lengths > 0)], axis=1
        )
        features[rank, :2] = np.roll(root_features, -primary_arm, axis=0).reshape(2, 8)
        for arm in arm_indices:
            squared_distances = ((roots - ends[arm]) ** 2).sum(axis=1) + 100 * (
                np.arange(len(roots)) == rank
            )
            if squared_distances.min() <= 25:
                child = np.roll(arms[(*roots[squared_distances.argmin()],)][:, 0], -primary_arm)
                features[rank, 2 + (arm - primary_arm) % 8] = 0.7 * child / child.max()
    return features.reshape(len(survivor_indices), -1)


def compute_response_features(cells, survivor_indices):
    padded = np.pad(cells, ((3, 3), (3, 3), (0, 0)))
    patches = [
        padded[y : y + 7 : 2, x : x + 7 : 2]
        for y, x in zip(*np.divmod(survivor_indices, len(cells)), strict=True)
    ]
    return normalise_rows(np.reshape(patches, (len(survivor_indices), -1)))
