"""Overlay an attention map on its image."""

import numpy as np
from PIL import Image

OVERLAY_COLOUR = (12, 16, 32)
MIN_OPACITY = 0.18


def overlay_attention(image: Image.Image, weights: np.ndarray) -> Image.Image:
    """Blend `image` over a dark colour, with opacity linear in √(weight / maximum weight)."""
    opacity = MIN_OPACITY + (1 - MIN_OPACITY) * np.sqrt(weights / max(weights.max(), 1e-12))
    mask = Image.fromarray((255 * opacity).astype(np.uint8))
    mask = mask.resize(image.size, Image.Resampling.BICUBIC)
    return Image.composite(image, Image.new("RGB", image.size, OVERLAY_COLOUR), mask)
