"""The `paper` pathway: tuned V1S, V1C, V2HC, V2LI, V2C, and matching to HAR's selected features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL.Image import Image

from cortex import device
from cortex.images import ImageLike
from cortex.layers import har, matching, retina, v1c, v2c, v2hc, v2li
from cortex.pathways.base import Pathway, Progress, iter_batches

MAX_HAR_IMAGES = 30  # per class; the cost is quadratic in this number
MAX_BACKGROUND_IMAGES = 50
MAX_BASELINE_IMAGES = 256
POOL_SIZE = 1024  # known features that compete with each other


@dataclass(frozen=True)
class ContourOutputs:
    """Each layer's output for a batch, on the device."""

    cells: Any
    arms: Any
    strengths: Any
    survivors: Any
    children: Any
    features: Any


class ContourPathway(Pathway):
    stretch = False
    _pools: list[tuple[int, matching.FeatureBank]]
    _state: dict[str, np.ndarray]

    def compute_contours(self, images: Sequence[Image]) -> ContourOutputs:
        settings = self.settings
        extents = np.array(
            [retina.compute_fitted_size(image, settings.sides_px[0]) for image in images]
        )
        cells = v1c.pool_over_scales(self.compute_simple_cells(images), extents)
        arms, strengths = v2hc.compute_hypercomplex_cells(cells)
        radius = v2li.RADIUS_CELLS * settings.inhibition
        survivors = v2li.find_survivors(strengths, radius, settings.features_per_image)
        features, children = v2c.compute_resonant_features(
            arms, survivors, settings.rotation_invariant
        )
        if not settings.v2:
            features = v2c.compute_response_features(cells, survivors)
        return ContourOutputs(cells, arms, strengths, survivors, children, features)

    def compute_activations(self, images: Sequence[Image]) -> np.ndarray:
        """Return the square root of each known feature's summed winner weights, pool by pool."""
        features = self.compute_contours(images).features
        gains = device.to_lanes(np.asarray(device.from_lanes(features).any(axis=2)), "present")
        winner_count, sharpness = self.settings.winners, self.settings.sharpness
        sums = []
        for pool_size, pool in self._pools:
            winners = matching.find_winners(features, gains, pool, winner_count, sharpness)
            indices, weights = (device.from_lanes(array)[: len(images)] for array in winners)
            pairs = zip(indices, weights, strict=True)
            sums.append(
                [
                    np.bincount(image_indices.ravel(), image_weights.ravel(), pool_size)[:pool_size]
                    for image_indices, image_weights in pairs
                ]
            )
        return np.sqrt(np.concatenate(sums, axis=1), dtype=np.float32)

    def compute_signatures(self, images: Sequence[Image]) -> np.ndarray:
        """Return each image's activations minus their training mean, L2-normalised."""
        scores = self.compute_activations(images) - self._state["mean"]
        return scores / (np.linalg.norm(scores, axis=1, keepdims=True) + 1e-6)

    def fit_features(
        self,
        images: Sequence[ImageLike],
        labels: np.ndarray,
        background: Sequence[ImageLike],
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        # Without background images, the other classes' training images are the negatives.
        negative_indices = rng.permutation(len(background) or len(images))[:MAX_BACKGROUND_IMAGES]
        negatives = self._extract_features(
            background if len(background) else images, negative_indices
        )
        classes, class_features = np.unique(labels), []
        quota = max(1, self.settings.known_features // len(classes))
        for label in classes:
            class_indices = rng.permutation(np.flatnonzero(labels == label))[:MAX_HAR_IMAGES]
            class_negatives = (
                negatives if len(background) else negatives[labels[negative_indices] != label]
            )
            class_features.append(
                self._select_features(
                    self._extract_features(images, class_indices), class_negatives, rng
                )[:quota]
            )
            progress(len(class_features) / len(classes))
        features = rng.permutation(np.concatenate(class_features))
        self._upload_feature_pools(features)
        baseline_indices = rng.permutation(len(images))[:MAX_BASELINE_IMAGES]
        activations = np.concatenate(
            [self.compute_activations(batch) for batch in iter_batches(images, baseline_indices)]
        )
        self._state = {"known": features, "mean": activations.mean(0)}

    def _upload_feature_pools(self, features: np.ndarray) -> None:
        pools = np.array_split(features, -(-len(features) // POOL_SIZE))
        self._pools = [(len(pool), matching.FeatureBank.from_features(pool)) for pool in pools]

    def _extract_features(self, images: Sequence[ImageLike], order: np.ndarray) -> np.ndarray:
        return np.concatenate(
            [
                device.from_lanes(self.compute_contours(batch).features)[: len(batch)]
                for batch in iter_batches(images, order)
            ]
        )

    def _select_features(
        self, positives: np.ndarray, negatives: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the class's features that have a positive weight, best first, and at least one."""
        features = positives.reshape(-1, positives.shape[2])
        if self.settings.har and len(positives) > 1:
            weights = har.compute_feature_weights(
                positives, negatives, self.settings.vigilance
            ).ravel()
        else:
            weights = rng.random(len(features))
        weights[~features.any(axis=1)] = -np.inf
        return features[np.argsort(-weights, kind="stable")[: max(1, int((weights > 0).sum()))]]

    def get_state_dict(self) -> dict[str, np.ndarray]:
        return self._state

    def load_state_dict(self, state: Mapping[str, np.ndarray]) -> None:
        self._state = {name: state[name] for name in ("known", "mean")}
        # Kernels do not check their indices.
        if state["known"].shape[1:] != (
            v2c.FEATURE_SIZE if self.settings.v2 else v2c.RESPONSE_SIZE,
        ):
            raise ValueError("its arrays do not match its settings")
        self._upload_feature_pools(state["known"])
