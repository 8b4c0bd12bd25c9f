"""Read a study's imported trials as a table of responses."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from psychophysics.models import ImportedTrial, Study
from psychophysics.trial_table.columns import (
    look_up_rows,
    read_columns,
    repeat_categorical,
    to_categorical,
)
from psychophysics.trial_table.exclusions import DROPPED
from psychophysics.trial_table.matching import StimulusMetadata, match_stimuli

METADATA_FIELDS = {"stimulus": str, "target": str, "category": str, "size": float, "condition": str}
TRIAL_FIELDS = METADATA_FIELDS | {
    "id": int,
    "session_id": int,
    "position": int,
    "answer": str,
    "correct": float,
    "rt_ms": float,
    "excluded": str,
}
SESSION_FIELDS = {"id": int, "observer": str, "kind": str, "group": str, "import_number": int}


def read_imported_trials(study: Study, reserved_names: Collection[str] = ()) -> pd.DataFrame:
    sessions, rows = _read_snapshot(study)
    names = [name + " (imported)" * (name in reserved_names) for name in sessions["observer"]]
    sessions = sessions.assign(observer=to_categorical(names), observer_group=sessions["group"])
    rows["import_number"] = look_up_rows(sessions, rows["session_id"])["import_number"]
    rows = rows.sort_values(["import_number", "session_id", "position"], ignore_index=True)
    observers = look_up_rows(sessions[["observer", "kind", "observer_group"]], rows["session_id"])

    stimulus_codes = rows.groupby(
        list(METADATA_FIELDS), observed=True, dropna=False, sort=False
    ).ngroup()
    first_rows = rows.loc[~stimulus_codes.duplicated(), [*METADATA_FIELDS, "import_number"]]
    imported_stimuli = [
        StimulusMetadata(
            *text_fields,
            None if pd.isna(size) else int(size),
            condition,
            import_number=import_number,
        )  # type: ignore[call-arg,misc]
        for *text_fields, size, condition, import_number in first_rows.to_numpy(dtype=object)
    ]
    session_indices = np.split(
        stimulus_codes.to_numpy(), np.flatnonzero(np.diff(rows["session_id"])) + 1
    )
    matched_stimuli = match_stimuli(
        imported_stimuli, study, [indices.tolist() for indices in session_indices]
    )
    stimulus_columns = (
        _build_columns(matched_stimuli).take(stimulus_codes.to_numpy()).reset_index(drop=True)
    )
    trial_reasons = to_categorical(["", DROPPED]).take(
        stimulus_columns["dropped"].to_numpy(dtype=int)
    )
    exclusion_reasons = rows["excluded"].astype(object)
    answer = rows["answer"].astype(object)
    return pd.concat([observers, stimulus_columns], axis=1).assign(
        simulated=False,
        role=repeat_categorical("main", len(rows)),
        imported_trial_id=rows["id"],
        session_id=rows["session_id"],
        position=rows["position"],
        answer=to_categorical(answer.where((answer != "") | rows["correct"].isna())),
        given=rows["correct"],
        rt_ms=rows["rt_ms"],
        submit_ms=np.nan,
        fault=trial_reasons,
        excluded=to_categorical(
            np.where(exclusion_reasons != "", exclusion_reasons, trial_reasons)
        ),
    )


def _read_snapshot(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return sessions by id and their trials, retrying if an import commits between the reads."""
    query = study.imported_sessions.order_by("pk")
    while True:
        sessions = read_columns(query, SESSION_FIELDS).set_index("id")
        rows = read_columns(ImportedTrial.objects.filter(session__study=study), TRIAL_FIELDS)
        if sessions.index.tolist() == list(query.values_list("pk", flat=True)):
            return sessions, rows


def _build_columns(stimuli: list[StimulusMetadata]) -> pd.DataFrame:
    text_fields = ("stimulus", "target", "category", "condition")
    return pd.DataFrame(
        {
            **{
                name: to_categorical([getattr(stimulus, name) or None for stimulus in stimuli])
                for name in text_fields
            },
            "size": pd.array([stimulus.size for stimulus in stimuli], dtype="Int64"),
            "target_id": np.array([stimulus.target_id for stimulus in stimuli], dtype=np.int64),
            "dropped": np.array([stimulus.dropped for stimulus in stimuli], dtype=bool),
        }
    )
