"""HAR, hierarchical adaptive resonance: weight each feature by how specific it is to its class.

A feature's resonance r with an image is its match with that image's nearest feature, from 0 to 1.
It counts only above the vigilance ρ.

    weight = mean r over the class's other images − mean r over background images

A positive weight is the paper's "accuracy above 50%".
"""

import numpy as np

from cortex import device
from cortex.layers.resonance import ResonanceBank


def compute_feature_weights(
    positives: np.ndarray, background: np.ndarray, vigilance: float
) -> np.ndarray:
    """Return feature weights. `positives` and `background` are (image, feature, dimension)."""
    image_count, feature_count, dimension_count = positives.shape
    all_features = np.concatenate([positives, background])
    resonances = ResonanceBank(positives.reshape(-1, dimension_count)).compute_resonances(
        device.to_lanes(all_features)
    )
    resonances = np.where(resonances > vigilance, resonances, 0)[: len(all_features)].reshape(
        -1, image_count, feature_count
    )
    resonances[range(image_count), range(image_count)] = 0  # exclude each feature's own image
    class_resonances = resonances[:image_count].sum(axis=0) / max(image_count - 1, 1)
    return class_resonances - resonances[image_count:].sum(axis=0) / max(len(background), 1)
