"""Simulate trial correctness with random effects of participant, target and stimulus."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from psychophysics.analysis.jackknife import CodeArray, NumericArray


@dataclass(frozen=True)
class VarianceComponents:
    """Fractions of the variance of a trial's latent difficulty. The remainder is residual.

    The defaults are an assumption. They give two participants an error consistency of about 0.3.
    """

    participant: float = 0.05
    target: float = 0.35
    stimulus: float = 0.10


DEFAULT_VARIANCE_COMPONENTS = VarianceComponents()


def simulate_correctness(
    accuracy: NumericArray,
    participant: CodeArray,
    target: CodeArray,
    stimulus: CodeArray,
    generator: np.random.Generator,
    variance_components: VarianceComponents = DEFAULT_VARIANCE_COMPONENTS,
) -> NDArray[np.bool_]:
    """Sample each trial from a probit model whose marginal probability correct is `accuracy`."""
    variance_fractions = (
        variance_components.participant,
        variance_components.target,
        variance_components.stimulus,
    )
    difficulty = generator.normal(0, np.sqrt(1 - sum(variance_fractions)), len(accuracy))
    for code, fraction in zip((participant, target, stimulus), variance_fractions, strict=True):
        difficulty += generator.normal(0, np.sqrt(fraction), code.max(initial=0) + 1)[code]
    correct: NDArray[np.bool_] = difficulty < special.ndtri(accuracy)
    return correct
