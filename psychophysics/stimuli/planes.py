"""Convert images to and from stacks of floating-point colour planes."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def to_rgb_planes(photo: Image.Image) -> NDArray[np.float32]:
    """Return `photo` as an array of shape (3, height, width), with values from 0 to 255."""
    return np.asarray(photo.convert("RGB")).transpose(2, 0, 1).astype(np.float32, order="C")


def from_rgb_planes(planes: NDArray[np.floating]) -> Image.Image:
    return Image.fromarray(np.rint(planes).clip(0, 255).astype(np.uint8).transpose(1, 2, 0))


def compute_matrix_power(covariance: NDArray[np.floating], exponent: float) -> NDArray[np.float64]:
    """Raise `covariance` to a real `exponent`, with its eigenvalues floored at 1e-12."""
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    return (eigenvectors * np.maximum(eigenvalues, 1e-12) ** exponent) @ eigenvectors.T
