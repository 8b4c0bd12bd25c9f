"""Test one model for the effects that Zhang, Tseng and Kreiman (2020) found in humans."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from psychophysics.analysis.agreement import compute_gap, compute_pearson_r
from psychophysics.analysis.jackknife import VarianceEstimate
from psychophysics.context_paper import published

EffectVerdict = Literal["yes", "no", "unclear"]
MIN_TARGET_COUNT = 3


@dataclass(frozen=True)
class EffectEstimate:
    """A difference in accuracy, and the half-width of its 95% confidence interval over targets."""

    difference: float
    half_width: float
    verdict: EffectVerdict


@dataclass(frozen=True)
class Effect:
    """A claim that human accuracy is higher in `higher_conditions` than in `lower_conditions`."""

    claim: str
    experiment: str
    higher_conditions: tuple[str, ...]
    lower_conditions: tuple[str, ...]
    sizes: tuple[int, int] | None = None  # The effect is larger at sizes[0] than at sizes[1].
    is_absent: bool = False  # The claim is that accuracy is not higher.

    def estimate(self, trials: pd.DataFrame) -> EffectEstimate | None:
        """Estimate the effect from paired differences in accuracy within targets.

        The differences are paired because not every target allows every condition. Return None if a
        group has fewer than `MIN_TARGET_COUNT` targets.
        """
        higher_accuracy, lower_accuracy = (
            trials[trials["condition"].isin(conditions)]
            .groupby(["size", "target"])["correct"]
            .mean()
            for conditions in (self.higher_conditions, self.lower_conditions)
        )
        differences = (higher_accuracy - lower_accuracy).dropna().astype(float)
        target_sizes = differences.index.get_level_values("size")
        groups = (
            [differences[target_sizes == size] for size in self.sizes]
            if self.sizes
            else [differences]
        )
        if min(map(len, groups)) < MIN_TARGET_COUNT:
            return None
        difference = groups[0].mean() - sum(group.mean() for group in groups[1:])
        variance = np.asarray(sum(group.sem() ** 2 for group in groups))
        variance_estimate = VarianceEstimate(variance, np.asarray(min(map(len, groups)) - 1))
        # `margin` is NaN if all differences are equal. A width of 0 then gives a verdict.
        half_width = float(np.nan_to_num(variance_estimate.margin))
        return EffectEstimate(
            float(difference), half_width, self._classify_difference(difference, half_width)
        )

    def _classify_difference(self, difference: float, half_width: float) -> EffectVerdict:
        if difference > half_width:
            return "no" if self.is_absent else "yes"
        if difference + half_width <= 0:
            return "yes" if self.is_absent else "no"
        return "unclear"


FULL, MINIMAL = ("full",), ("minimal",)
EFFECTS = (
    Effect("Context helps", "A1", FULL, MINIMAL),
    Effect("Small objects most", "A1", FULL, MINIMAL, sizes=(1, 8)),
    Effect("More context helps", "A2", ("co-16", "co-128"), ("co-2", "co-4")),
    Effect("Context blur hurts", "B1", FULL, ("context-blur-16", "context-blur-32")),
    Effect("Object blur hurts", "B2", FULL, ("object-blur-16", "object-blur-32")),
    Effect("Texture does not help", "B3", ("texture",), MINIMAL, is_absent=True),
    Effect("Jigsaw hurts", "B4", FULL, ("jigsaw-4", "jigsaw-8")),
    Effect("Incongruent hurts", "B5", MINIMAL, ("incongruent",)),
    Effect("Longer exposure helps", "C1", ("full-200", "minimal-200"), ("full-50", "minimal-50")),
    Effect("Masks hurt", "C2", ("full-50", "full-100"), ("full-50-masked", "full-100-masked")),
    Effect("Earlier context helps", "C3", ("async-100-200", "async-200-200"), MINIMAL),
)


def compute_cell_accuracy(trials: pd.DataFrame) -> pd.Series:
    return trials.groupby(["condition", "size"], observed=True)["correct"].mean().astype(float)


def compare_with_published(trials: pd.DataFrame) -> tuple[float, float] | None:
    """Return Pearson's r and the mean absolute difference from published human B5 accuracy.

    Both are computed over condition × size cells. Return None if `trials` leaves a cell empty, or
    if accuracy is equal in all cells.
    """
    human_accuracy = pd.DataFrame(published.HUMAN_ACCURACY_B5, published.SIZES).unstack()
    model_accuracy = compute_cell_accuracy(trials).reindex(human_accuracy.index)
    if model_accuracy.isna().any() or model_accuracy.nunique() == 1:
        return None
    accuracies = model_accuracy.to_numpy(), human_accuracy.to_numpy()
    return float(compute_pearson_r(*accuracies)), compute_gap(*accuracies)
