"""A study's stimuli and its participants' raw answers, as tables."""

import numpy as np
import pandas as pd

from psychophysics.models import Answer, Participant, Stimulus, Study
from psychophysics.trial_table.columns import look_up_rows, read_columns, to_categorical

STIMULUS_FIELDS = {
    "id": int,
    "target_id": int,
    "target__annotation_id": int,
    "target__category": str,
    "target__size": float,
    "target__role": str,
    "target__dropped": int,
    "condition": str,
}
ANSWER_FIELDS = {
    "participant_id": int,
    "stimulus_id": int,
    "position": int,
    "text": str,
    "flag": str,
}
TIME_FIELDS = {"first_key_ms": float, "submit_ms": float}


def read_stimuli(study: Study, participant: Participant | None = None) -> pd.DataFrame:
    """Return a table of the stimuli of `study`, or those `participant` answered, indexed by id."""
    stimuli = Stimulus.objects.order_by("pk")
    if participant:
        stimuli = stimuli.filter(pk__in=participant.answers.values("stimulus_id"))
    else:
        stimuli = stimuli.filter(target__study=study)
    rows = read_columns(stimuli, STIMULUS_FIELDS)
    rows = rows.rename(columns=lambda column: column.removeprefix("target__"))
    return rows.assign(
        stimulus=to_categorical(rows["id"].astype(str)),
        target=to_categorical(rows["target_id"].astype(str)),
        size=rows["size"].astype("Int64"),
        dropped=rows["dropped"].astype(bool),
    ).set_index("id")


def read_answers(
    study: Study, participant: Participant | None = None, include_times: bool = True
) -> pd.DataFrame:
    """Return answers joined to their stimuli, sorted by participant and position.

    Without `include_times` the response times are NaN, and the query is faster.
    """
    answers = (
        participant.answers.all()
        if participant
        else Answer.objects.filter(participant__study=study)
    )
    rows = read_columns(answers, ANSWER_FIELDS | (TIME_FIELDS if include_times else {}))
    rows = rows.reindex(columns=[*ANSWER_FIELDS, *TIME_FIELDS]).rename(columns={"text": "answer"})
    rows = rows.take(np.lexsort((rows["position"], rows["participant_id"]))).reset_index(drop=True)
    # Stimuli are read second, so that each answer's stimulus is among them.
    return pd.concat(
        [rows, look_up_rows(read_stimuli(study, participant), rows["stimulus_id"])], axis=1
    )
