"""Resonance, the basis of HAR's weights: each known feature k against an image's nearest feature z.

    r(k) = max_z exp(−|z − k|² / 2),   from 0 to 1

Most of a feature's arms and children are absent, so only its non-zero values are multiplied.
A feature of zeros is an empty slot, and matches nothing.
"""

from typing import Any

import numpy as np

from cortex import device
from cortex.device import Array, qd

PANEL_SIZE = 64  # known features that one thread compares as a vector
MIN_SCORE = -1e9


class ResonanceBank:
    """Known features on the device, as (panel, dimension) vectors."""

    def __init__(self, features: np.ndarray) -> None:
        self.feature_count, dimension_count = features.shape
        self._bias = -(features**2).sum(axis=1).astype(np.float32) / 2
        padded = np.pad(features, ((0, -self.feature_count % PANEL_SIZE), (0, 0)))
        self._panels = device.upload_vectors(
            padded.reshape(-1, PANEL_SIZE, dimension_count).transpose(0, 2, 1)
        )

    def compute_resonances(self, features: Any) -> np.ndarray:
        """Return (image, known feature) on the host, for laned (slot, dimension) features."""
        group_count, slot_count, dimension_count = features.shape
        image_count = group_count * device.get_device().lane_count
        values = device.get_buffer("sparse values", image_count, slot_count, dimension_count + 1)
        dimensions = device.get_buffer(
            "sparse dimensions", image_count, slot_count, dimension_count + 1, dtype=qd.i32
        )
        max_scores = np.empty((image_count, self._panels.shape[0] * PANEL_SIZE), np.float32)
        _find_max_scores(features, values, dimensions, self._panels, max_scores)
        return np.exp(np.minimum(max_scores[:, : self.feature_count] + self._bias, 0))


@qd.kernel
def _find_max_scores(
    features: Array, values: Array, dimensions: Array, panels: Array, max_scores: Array
):
    lane_count = qd.static(device.get_lane_count())
    image_count, slot_count, dimension_count = values.shape[0], features.shape[1], features.shape[2]
    for image, n in qd.ndrange(image_count, slot_count):
        nonzero_count, energy = 0, 0.0
        for d in range(dimension_count):
            value = features[image // lane_count, n, d][image % lane_count]
            values[image, n, nonzero_count], dimensions[image, n, nonzero_count] = value, d
            nonzero_count += qd.select(value != 0, 1, 0)
            energy += value * value
        # The last entry holds −|z|² / 2 and the number of non-zero values.
        values[image, n, dimension_count] = qd.select(nonzero_count > 0, -energy / 2, MIN_SCORE)
        dimensions[image, n, dimension_count] = nonzero_count
    for panel, image in qd.ndrange(panels.shape[0], image_count):
        panel_maxima = qd.Vector.one(qd.f32, PANEL_SIZE) * MIN_SCORE
        for n in range(slot_count):
            sums = qd.Vector.one(qd.f32, PANEL_SIZE) * values[image, n, dimension_count]
            for entry in range(dimensions[image, n, dimension_count]):
                sums = sums + values[image, n, entry] * panels[panel, dimensions[image, n, entry]]
            panel_maxima = qd.max(panel_maxima, sums)
        for j in qd.static(range(PANEL_SIZE)):
            max_scores[image, panel * PANEL_SIZE + j] = panel_maxima[j]
