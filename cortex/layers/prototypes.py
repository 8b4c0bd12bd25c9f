"""Fit the `default` preset's known features from a sample of neighbourhoods, without labels.

    W = V Λ^(−½) for the strongest eigenvectors V and eigenvalues Λ of the sample's covariance

The prototypes are the k-means centroids of the whitened features, including their positions.
"""

import numpy as np
from scipy.sparse import csr_array

KMEANS_ITERATIONS = 8
CHUNK_SIZE = 2048


def fit_whitening(sample: np.ndarray, dimension_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return W and μW, each with two trailing columns of zeros for the position."""
    eigenvalues, eigenvectors = np.linalg.eigh(np.cov(sample, rowvar=False))
    eigenvalues, eigenvectors = (
        eigenvalues[2 - dimension_count :],
        eigenvectors[:, 2 - dimension_count :],
    )
    matrix = np.pad(eigenvectors / np.sqrt(np.maximum(eigenvalues, 1e-5)), ((0, 0), (0, 2)))
    return matrix.astype(np.float32), (sample.mean(axis=0) @ matrix).astype(np.float32)


def fit_kmeans(features: np.ndarray, cluster_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `cluster_count` k-means centroids of `features`. An empty cluster's is unchanged."""
    centroids = features[
        rng.choice(len(features), cluster_count, replace=len(features) < cluster_count)
    ]
    for _ in range(KMEANS_ITERATIONS):
        bias = (centroids**2).sum(axis=1) / 2
        assignments = np.concatenate(
            [
                (features[start : start + CHUNK_SIZE] @ centroids.T - bias).argmax(axis=1)
                for start in range(0, len(features), CHUNK_SIZE)
            ]
        )
        ones = np.ones(len(features), np.float32)
        membership = csr_array(
            (ones, (assignments, np.arange(len(features)))), (cluster_count, len(features))
        )
        cluster_sizes = membership.sum(axis=1)[:, None]
        centroids = np.where(
            cluster_sizes > 0, membership @ features / np.maximum(cluster_sizes, 1), centroids
        )
    return centroids
