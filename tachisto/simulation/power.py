"""Estimate the power to detect a contrast with a study's trial lists, by participant count."""

from dataclasses import dataclass

import numpy as np

from psychophysics.analysis.power import ContrastDesign, PowerEstimate, estimate_power
from psychophysics.errors import UserError
from psychophysics.models import Study
from tachisto.simulation.accuracy import get_assumed_accuracy

PARTICIPANT_COUNTS = (4, 8, 12, 16, 24, 32, 48, 64, 80, 120, 160, 240)
TARGET_POWER = 0.8


@dataclass(frozen=True)
class PowerCurve:
    contrast_label: str
    source: str
    difference: float
    points: list[PowerEstimate]


def compute_power_curve(
    study: Study,
    condition: str,
    baseline: str,
    size: int | None = None,
    model: str | None = None,
    difference: float | None = None,
) -> PowerCurve:
    """Estimate the power to detect `condition` minus `baseline` at each of PARTICIPANT_COUNTS.

    Without `size`, the contrast is the mean over sizes. Accuracy comes from the model named
    `model`, or else from the published table. `difference`, a proportion, overrides the assumed
    difference.
    """
    accuracy_model = get_assumed_accuracy(study, model)
    condition_names = study.design.condition_names
    if condition == baseline or not {condition, baseline} <= set(condition_names):
        raise UserError(
            f"A contrast needs two different conditions. {study} has {', '.join(condition_names)}."
        )
    shared_sizes = [
        cell_size
        for cell_size, condition_name in accuracy_model.accuracy
        if condition_name == condition and (cell_size, baseline) in accuracy_model.accuracy
    ]
    sizes = sorted(
        (cell_size for cell_size in shared_sizes if size in (None, cell_size)),
        key=lambda cell_size: cell_size or 0,
    )
    if not sizes:
        raise UserError(
            f"No requested size has both {condition} and {baseline}. Choose another size."
        )
    accuracy = np.array(
        [
            [
                accuracy_model.accuracy[cell_size, condition_name]
                for condition_name in (condition, baseline)
            ]
            for cell_size in sizes
        ]
    )
    if difference is not None:
        midpoint = np.clip(accuracy.mean(axis=1), abs(difference) / 2, 1 - abs(difference) / 2)
        accuracy = midpoint[:, None] + [difference / 2, -difference / 2]

    stimuli = study.get_main_stimuli().filter(condition__in=[condition, baseline])
    rows = [
        (pk, target, 2 * sizes.index(target_size) + (condition_name == baseline))
        for pk, target, target_size, condition_name in stimuli.values_list(
            "pk", "target_id", "target__size", "condition"
        )
        if target_size in sizes
    ]
    stimulus_ids, target, column = np.array(rows).T
    plan = ContrastDesign(
        np.clip(accuracy.ravel()[column], 0, 1),
        np.unique(target, return_inverse=True)[1],
        column,
        [
            np.flatnonzero(np.isin(stimulus_ids, list_stimulus_ids))
            for list_stimulus_ids in study.get_counterbalanced_lists()
        ],
    )
    size_suffix = f" at size {size}" if size else ", mean over sizes" if len(sizes) > 1 else ""
    return PowerCurve(
        f"{condition} against {baseline}{size_suffix}",
        accuracy_model.source,
        float(np.mean(accuracy[:, 0] - accuracy[:, 1])),
        [
            point
            for participant_count in PARTICIPANT_COUNTS
            if (point := estimate_power(plan, participant_count))
        ],
    )
