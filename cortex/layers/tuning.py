"""Cellular tuning: each image gets the Gabor parameters that find the most corners in it.

A coordinate search tries each of ψ, λ, b and γ lower, unchanged and higher, and keeps the best. A
simple cell is active above 10% of the image's strongest response. A column with two active cells
at right angles is a corner, and any other column with an active cell is an edge.

    merit = corners × exp(−ln²(corners / (r × edges))),   r = the target number of corners per edge
"""

from typing import Any

import numpy as np

from cortex import device
from cortex.device import Array, qd, splat
from cortex.layers import v1s

ACTIVATION_THRESHOLD = 0.1
CORNERS_PER_EDGE = 2.0
# The parameter's column, its step, and its range. The paper's λ starts at 0, but under 2.5 px a
# sampled Gabor aliases.
SEARCH_STEPS = (
    (1, np.pi / 2, -np.pi / 2, np.pi / 2),
    (3, 1.5, 2.5, 6.0),
    (2, 0.8, 0.2, 3.0),
    (0, 0.4, 0.0, 3.0),
)


def tune_gabor_parameters(level: Any, initial_parameters: np.ndarray) -> np.ndarray:
    """Return the tuned (γ, ψ, b, λ) for each row of `initial_parameters`."""
    best_parameters, best_merit = (
        initial_parameters.copy(),
        compute_merit(level, initial_parameters),
    )
    for column, step, lower_bound, upper_bound in SEARCH_STEPS:
        centre = best_parameters[:, column].copy()
        for delta in (step, -step):
            candidates = best_parameters.copy()
            candidates[:, column] = np.clip(centre + delta, lower_bound, upper_bound)
            candidate_merit = compute_merit(level, candidates)
            is_better = candidate_merit > best_merit
            best_parameters[is_better], best_merit[is_better] = (
                candidates[is_better],
                candidate_merit[is_better],
            )
    return best_parameters


def compute_merit(level: Any, parameters: np.ndarray) -> np.ndarray:
    responses = v1s.compute_simple_cells(level, v1s.upload_filter_bank(parameters))
    corner_counts, edge_counts = count_corners_and_edges(responses)[: len(parameters)].T
    return corner_counts * np.exp(
        -(np.log((corner_counts + 1) / (CORNERS_PER_EDGE * edge_counts + 1)) ** 2)
    )


def count_corners_and_edges(responses: Any) -> np.ndarray:
    """Return (corner count, edge count) for each image's simple-cell `responses`."""
    group_count, side = responses.shape[:2]
    peaks, counts = (
        device.get_laned_buffer("peaks", group_count, side),
        device.get_laned_buffer("counts", group_count, side, 2),
    )
    _count_corners_and_edges(responses, peaks, counts)
    return device.from_lanes(counts).sum(axis=1)


@qd.kernel
def _count_corners_and_edges(responses: Array, peaks: Array, counts: Array):
    group_count, side = responses.shape[0], responses.shape[1]
    for g, y in qd.ndrange(group_count, side):
        max_response, min_response = splat(0.0), splat(0.0)
        for x in range(side):
            for o in qd.static(range(v1s.ORIENTATION_COUNT)):
                max_response, min_response = (
                    qd.max(max_response, responses[g, y, x, o]),
                    qd.min(min_response, responses[g, y, x, o]),
                )
        peaks[g, y] = qd.max(max_response, 0.0 - min_response)
    for g, y in qd.ndrange(group_count, side):
        peak = splat(1e-3)
        for row in range(side):
            peak = qd.max(peak, peaks[g, row])
        threshold = ACTIVATION_THRESHOLD * ACTIVATION_THRESHOLD * peak * peak
        corner_counts, active_counts = splat(0.0), splat(0.0)
        for x in range(side):
            energies = [responses[g, y, x, o] * responses[g, y, x, o] for o in qd.static(range(4))]
            corner_energy = qd.max(
                qd.min(energies[0], energies[2]), qd.min(energies[1], energies[3])
            )
            corner_counts += qd.select(corner_energy > threshold, splat(1.0), splat(0.0))
            active_counts += qd.select(
                qd.max(energies[0], energies[1], energies[2], energies[3]) > threshold,
                splat(1.0),
                splat(0.0),
            )
        counts[g, y, 0], counts[g, y, 1] = corner_counts, active_counts - corner_counts
