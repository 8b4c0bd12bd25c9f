"""The readout of the `default` preset: ridge regression from signatures to classes.

    minimise Σᵢ sᵢ |(xᵢ − μ) W + b − yᵢ|² + λ |W|²

yᵢ is 1 for the image's class and 0 elsewhere. The sᵢ give each class the same weight, μ is the
weighted mean, and λ is a fraction of the signatures' total variance.

The readout stores every signature in 8 bits, so incremental fitting equals batch fitting. It
solves the dual problem block by block (Gauss–Seidel). One block is exact. Several give an
approximation, at a cost in proportion to the number of images.
"""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from cortex.errors import CortexError

MAX_EXACT_IMAGES = 4096
IMAGES_PER_BLOCK = 1024
SWEEP_COUNT = 5
DAMPING = 0.7  # undamped steps in a fixed order bias the solution towards the last blocks
COLUMNS_PER_SLICE = 2048  # columns of the 8-bit signatures converted to floats at a time


class RidgeReadout:
    def __init__(self, shrinkage: float, seed: int) -> None:
        self.shrinkage = shrinkage
        self.seed = seed
        self._rows: list[np.ndarray] = []
        self._scales: list[float] = []
        self._labels: list[int] = []
        self._solution: tuple[np.ndarray, np.ndarray] | None = None

    def add_examples(self, signatures: np.ndarray, labels: np.ndarray) -> None:
        if self._solution is not None and not self._rows:
            raise CortexError(
                "This model was saved with memory=False, so partial_fit cannot update it. Use fit."
            )
        scales = np.maximum(np.abs(signatures).max(axis=1), 1e-12) / 127
        self._rows += list(np.rint(signatures / scales[:, None]).astype(np.int8))
        self._scales += scales.tolist()
        self._labels += labels.tolist()
        self._solution = None

    def finish_fit(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights and the bias, solving again if examples were added."""
        if self._solution is None:
            self._solution = self._solve_dual()
        return self._solution

    def compute_logits(self, signatures: np.ndarray) -> np.ndarray:
        weights, bias = self.finish_fit()
        return signatures @ weights + bias

    def get_state_dict(self, include_examples: bool) -> dict[str, np.ndarray]:
        weights, bias = self.finish_fit()
        state = {"weights": weights, "bias": bias}
        if include_examples and self._rows:
            state["rows"] = np.stack(self._rows)
            state["scales"] = np.array(self._scales)
            state["labels"] = np.array(self._labels)
        return state

    def load_state_dict(self, state: Mapping[str, np.ndarray]) -> None:
        self._solution = state["weights"], state["bias"]
        if state.keys() & {"rows", "scales", "labels"}:
            self._rows = list(state["rows"])
            self._scales, self._labels = state["scales"].tolist(), state["labels"].tolist()
            if not len(self._rows) == len(self._scales) == len(self._labels):
                raise ValueError("its stored signatures are incomplete")

    def _solve_dual(self) -> tuple[np.ndarray, np.ndarray]:
        labels, scales = np.array(self._labels), np.array(self._scales, np.float32)
        example_count, class_counts = len(labels), np.bincount(labels)
        sample_weights = (example_count / len(class_counts) / class_counts[labels]).astype(
            np.float32
        )
        targets = np.eye(len(class_counts), dtype=np.float32)[labels] - np.float32(
            1 / len(class_counts)
        )
        block_count = (
            1 if example_count <= MAX_EXACT_IMAGES else -(-example_count // IMAGES_PER_BLOCK)
        )
        rng = np.random.default_rng(self.seed)
        blocks = np.array_split(rng.permutation(example_count), block_count)

        mean, mean_squared_norm = np.zeros(len(self._rows[0]), np.float32), 0.0
        for row, scale, weight in zip(
            self._rows, scales, sample_weights / example_count, strict=True
        ):
            signature = row * scale
            mean += weight * signature
            mean_squared_norm += float(weight * (signature @ signature))
        variance = max(mean_squared_norm - float(mean @ mean), 1e-3 * mean_squared_norm, 1e-6)
        penalties = self.shrinkage * variance / sample_weights

        weights = np.zeros((len(mean), len(class_counts)), np.float32)
        bias, duals = np.zeros(len(class_counts), np.float32), np.zeros_like(targets)
        factors, logit_scale = [], 1.0
        sweep_count, damping = (1, 1.0) if block_count == 1 else (SWEEP_COUNT, DAMPING)
        for sweep in range(sweep_count):
            for index in rng.permutation(block_count).tolist() if sweep else range(block_count):
                block = blocks[index]
                rows = _SignatureBlock(
                    np.stack([self._rows[i] for i in block]), scales[block], mean
                )
                if sweep == 0:
                    # Adding the variance to the Gram matrix models a constant input: the bias.
                    factors.append(rows.compute_cholesky_factor(variance, penalties[block]))
                residuals = targets[block] - penalties[block, None] * duals[block]
                if sweep or index:
                    residuals -= rows.compute_product(weights) + bias
                step = lapack.spotrs(factors[index], residuals)[0]
                if sweep == 0 and index == block_count - 1:
                    leave_one_out_residuals = step / np.diag(lapack.spotri(factors[-1])[0])[:, None]
                    leave_one_out_scores = targets[block] - leave_one_out_residuals
                    logit_scale = _fit_logit_scale(
                        leave_one_out_scores, labels[block], sample_weights[block]
                    )
                step *= damping
                duals[block] += step
                rows.add_transposed_product(step, weights)
                bias += variance * step.sum(axis=0)
        return weights * np.float32(logit_scale), (bias - mean @ weights) * np.float32(logit_scale)


class _SignatureBlock:
    """A block of mean-centred 8-bit signatures, converted to floats one slice at a time."""

    def __init__(self, rows: np.ndarray, scales: np.ndarray, mean: np.ndarray) -> None:
        self.rows, self.scales, self.mean = rows, scales[:, None], mean
        self.slices = [
            slice(start, start + COLUMNS_PER_SLICE)
            for start in range(0, len(mean), COLUMNS_PER_SLICE)
        ]

    def compute_cholesky_factor(self, constant: float, penalties: np.ndarray) -> np.ndarray:
        gram = np.asfortranarray(np.diag(penalties) + np.float32(constant))
        for columns in self.slices:
            centred_rows = self.rows[:, columns] * self.scales
            centred_rows -= self.mean[columns]
            gram = blas.ssyrk(1.0, centred_rows.T, beta=1.0, c=gram, trans=1, overwrite_c=True)
        return lapack.spotrf(gram, overwrite_a=True)[0]

    def compute_product(self, weights: np.ndarray) -> np.ndarray:
        total = sum(
            self.rows[:, columns].astype(np.float32) @ weights[columns] for columns in self.slices
        )
        return total * self.scales - self.mean @ weights

    def add_transposed_product(self, step: np.ndarray, weights: np.ndarray) -> None:
        scaled_step, total = step * self.scales, step.sum(axis=0)
        for columns in self.slices:
            weights[columns] += self.rows[:, columns].astype(np.float32).T @ scaled_step
            weights[columns] -= np.outer(self.mean[columns], total)


def _fit_logit_scale(scores: np.ndarray, labels: np.ndarray, sample_weights: np.ndarray) -> float:
    """Return the scale of the leave-one-out `scores` that maximises the weighted likelihood."""

    def compute_loss(logit_scale: float) -> float:
        return -float(
            sample_weights @ log_softmax(logit_scale * scores, 1)[range(len(labels)), labels]
        )

    return float(minimize_scalar(compute_loss, bounds=(1, 40), method="bounded").x)
