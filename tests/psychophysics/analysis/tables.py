"""Small trial tables of known structure."""

import numpy as np
import pandas as pd

from psychophysics.analysis.simulation import DEFAULT_VARIANCE_COMPONENTS, simulate_correctness

DEFAULT_COLUMNS = {
    "kind": "person",
    "stimulus": None,
    "target": None,
    "category": None,
    "size": np.nan,
}
DEFAULT_COLUMNS |= {"condition": "all", "answer": None, "rt_ms": np.nan}


def make_table(**columns):
    return pd.DataFrame(DEFAULT_COLUMNS | columns)


def make_random_table(
    seed,
    participant_count=6,
    targets=48,
    sampled_fraction=0.7,
    variation=DEFAULT_VARIANCE_COMPONENTS,
):
    """Simulate two sizes by three conditions.

    Each participant sees `sampled_fraction` of the stimuli, and the model `net` sees all of them.
    """
    random = np.random.default_rng(seed)
    participant, target, condition = np.indices((participant_count + 1, targets, 3)).reshape(3, -1)
    accuracy = 0.3 + 0.15 * condition + 0.2 * (target % 2)
    table = make_table(
        observer=np.where(
            participant == participant_count, "net", np.char.add("p", participant.astype(str))
        ),
        kind=np.where(participant == participant_count, "model", "person"),
        stimulus=3 * target + condition,
        target=target,
        size=1 + target % 2,
        condition=np.array(["minimal", "blurred", "full"])[condition],
        correct=simulate_correctness(
            accuracy, participant, target, 3 * target + condition, random, variation
        ),
    )
    return table[
        (participant == participant_count) | (random.random(len(table)) < sampled_fraction)
    ].reset_index(drop=True)


def split_by_observer(table):
    """Return each observer's trials, keyed by the observer's name in results."""
    is_human = table["kind"] == "person"
    return {"people": table[is_human], "net": table[~is_human]}
