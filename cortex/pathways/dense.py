"""The `default` pathway: V1S, V1C, neighbourhoods at every cell, matching and pooling."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL.Image import Image

from cortex import device
from cortex.images import ImageLike
from cortex.layers import matching, neighbourhoods, pooling, prototypes, v1c
from cortex.pathways.base import Pathway, Progress, iter_batches
from cortex.settings import Settings, Window

MAX_SAMPLED_IMAGES = 512
SAMPLES_PER_PROTOTYPE = 160
PARAMETER_NAMES = ("whitening", "offset", "prototypes")


class Codebook:
    """The whitening and the prototypes of one `Window`, on the device."""

    def __init__(
        self, settings: Settings, window: Window, parameters: Sequence[np.ndarray]
    ) -> None:
        self.settings, self.window, self.parameters = settings, window, parameters
        whitening, offset, centroids = parameters
        site_offsets, positions = neighbourhoods.list_sites(settings.sides_px, window)
        self._sites = device.upload_array(site_offsets), device.upload_array(positions)
        self._whitening = matching.upload_column_blocks(whitening), device.upload_array(offset)
        self._bank = matching.FeatureBank.from_features(centroids)
        self._centroids = pooling.upload_prototypes(centroids)

    def compute_features(self, cells: Any) -> tuple[Any, Any]:
        return neighbourhoods.compute_features(cells, self.window, *self._sites, *self._whitening)

    def find_winners(self, features: Any, gains: Any) -> tuple[Any, Any]:
        winner_count, sharpness = self.settings.winners, self.settings.sharpness
        return matching.find_winners(features, gains, self._bank, winner_count, sharpness)

    def pool_residuals(self, features: Any, indices: Any, weights: Any) -> np.ndarray:
        return pooling.compute_signatures(
            features, indices, weights, self._centroids, self.settings.softness
        )


class DensePathway(Pathway):
    stretch = True
    codebooks: list[Codebook]

    def compute_complex_cells(self, images: Sequence[Image]) -> Any:
        inhibition = self.settings.column_inhibition * self.settings.inhibition
        return v1c.pool_by_polarity(self.compute_simple_cells(images), inhibition)

    def compute_signatures(self, images: Sequence[Image]) -> np.ndarray:
        cells, signatures = self.compute_complex_cells(images), []
        for codebook in self.codebooks:
            features, gains = codebook.compute_features(cells)
            signature = codebook.pool_residuals(features, *codebook.find_winners(features, gains))[
                : len(images)
            ]
            signature = signature.reshape(len(images), -1)
            energies = np.einsum("ij,ij->i", signature, signature)[:, None]
            signature *= np.sqrt(codebook.window.weight / (energies + 1e-6))
            signatures.append(signature)
        return np.concatenate(signatures, axis=1)

    def fit_features(
        self,
        images: Sequence[ImageLike],
        labels: np.ndarray,
        background: Sequence[ImageLike],
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        sample_indices = rng.permutation(len(images))[:MAX_SAMPLED_IMAGES]
        cells: list[np.ndarray] = []
        for batch in iter_batches(images, sample_indices):
            cells += list(device.from_lanes(self.compute_complex_cells(batch))[: len(batch)])
            progress(len(cells) / len(sample_indices))
        self.codebooks = [
            self._fit_codebook(window, cells, rng) for window in self.settings.windows
        ]

    def _fit_codebook(
        self, window: Window, cells: Sequence[np.ndarray], rng: np.random.Generator
    ) -> Codebook:
        """Sample neighbourhoods in proportion to their gain, then whiten and cluster them."""
        site_offsets, positions = neighbourhoods.list_sites(self.settings.sides_px, window)
        y, x = np.mgrid[: window.span, : window.span].reshape(2, -1) * window.gap
        cell_indices = site_offsets[:, :1] + site_offsets[:, 1:] * y + x
        samples_per_image = -(-SAMPLES_PER_PROTOTYPE * window.prototypes // len(cells))
        samples, sample_positions = [], []
        for image_cells in cells:
            energies = (image_cells**2).sum(axis=1)[cell_indices].sum(axis=1).astype(float) + 1e-12
            gains = np.minimum(energies, neighbourhoods.GAIN_THRESHOLD * energies.max())
            site_indices = rng.choice(len(gains), samples_per_image, p=gains / gains.sum())
            samples.append(
                _normalise_rows(
                    image_cells[cell_indices[site_indices]].reshape(samples_per_image, -1)
                )
            )
            sample_positions.append(positions[site_indices])
        sample = np.concatenate(samples)
        whitening, offset = prototypes.fit_whitening(sample, window.dimensions)
        features = _normalise_rows(sample @ whitening - offset)
        features[:, -2:] = np.concatenate(sample_positions)
        centroids = prototypes.fit_kmeans(features, window.prototypes, rng)
        return Codebook(self.settings, window, (whitening, offset, centroids))

    def get_state_dict(self) -> dict[str, np.ndarray]:
        return {
            f"{name}{index}": values
            for index, codebook in enumerate(self.codebooks)
            for name, values in zip(PARAMETER_NAMES, codebook.parameters, strict=True)
        }

    def load_state_dict(self, state: Mapping[str, np.ndarray]) -> None:
        self.codebooks = []
        for index, window in enumerate(self.settings.windows):
            parameters = [state[f"{name}{index}"] for name in PARAMETER_NAMES]
            dimension_count, prototype_count = window.dimensions, window.prototypes
            shapes = [
                (v1c.CHANNEL_COUNT * window.span**2, dimension_count),
                (dimension_count,),
                (prototype_count, dimension_count),
            ]
            # Kernels do not check their indices.
            if [values.shape for values in parameters] != shapes:
                raise ValueError("its arrays do not match its settings")
            self.codebooks.append(Codebook(self.settings, window, parameters))


def _normalise_rows(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)
