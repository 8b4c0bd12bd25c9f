"""ARTMAP: category nodes learnt online, each tied by the map field to one class.

A node w is the sum of the signatures x assigned to it, so it represents many images of its
class: an image-to-class metric. There is no complement coding.

    match(x, w) = x · w / |w|,   with |x| = 1

Nodes are searched from the best match down, while the match is at least the vigilance ρ. One of
the correct class adds x. One of another class raises ρ to its match minus ε (match tracking).
If no node remains, x creates a new one. A class's score is the match of its best node.
"""

from collections.abc import Mapping

import numpy as np

MATCH_TRACKING_EPSILON = 0.2  # ε
LOGIT_SCALE = 30.0  # converts match values to logits


class ArtmapReadout:
    def __init__(self, vigilance: float) -> None:
        self.vigilance = vigilance
        self.nodes = np.zeros((0, 0), np.float32)
        self.classes = np.zeros(0, np.int64)

    def add_examples(self, signatures: np.ndarray, labels: np.ndarray) -> None:
        """Assign `signatures` to nodes sequentially, with all dot products precomputed."""
        node_count, example_count = len(self.classes), len(labels)
        nodes = np.zeros((node_count + example_count, signatures.shape[1]), np.float32)
        nodes[:node_count] = self.nodes.reshape(node_count, signatures.shape[1])
        classes = np.concatenate([self.classes, labels])
        products, gram_matrix = nodes @ signatures.T, signatures @ signatures.T
        squared_norms = np.einsum("ij,ij->i", nodes, nodes)
        for i, label in enumerate(labels):
            matches = products[:node_count, i] / np.sqrt(squared_norms[:node_count] + 1e-12)
            node = self._find_resonant_node(matches, classes[:node_count] == label)
            if node is None:
                node, classes[node_count], node_count = node_count, label, node_count + 1
            squared_norms[node] += 2 * products[node, i] + gram_matrix[i, i]
            products[node] += gram_matrix[i]
            nodes[node] += signatures[i]
        self.nodes, self.classes = nodes[:node_count], classes[:node_count]

    def _find_resonant_node(self, matches: np.ndarray, is_correct_class: np.ndarray) -> int | None:
        if not is_correct_class.any():
            return None
        node = int(np.argmax(np.where(is_correct_class, matches, -np.inf)))
        # The best incorrect node raises the vigilance most, so the others need not be searched.
        vigilance = max(self.vigilance, matches.max() - MATCH_TRACKING_EPSILON)
        return node if matches[node] >= vigilance else None

    def finish_fit(self) -> None:
        """Do nothing, since `add_examples` updates the nodes online."""

    def compute_logits(self, signatures: np.ndarray) -> np.ndarray:
        norms = np.sqrt(np.einsum("ij,ij->i", self.nodes, self.nodes) + 1e-12)
        scores = np.full((self.classes.max() + 1, len(signatures)), -1, np.float32)
        np.maximum.at(scores, self.classes, self.nodes @ signatures.T / norms[:, None])
        return LOGIT_SCALE * scores.T

    def get_state_dict(self, include_examples: bool) -> dict[str, np.ndarray]:
        return {"nodes": self.nodes, "classes": self.classes}

    def load_state_dict(self, state: Mapping[str, np.ndarray]) -> None:
        self.nodes, self.classes = state["nodes"], state["classes"]
