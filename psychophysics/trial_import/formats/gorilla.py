"""Gorilla's task files, of Task Builder 1 and 2: one row for each event of each zone.

`Correct` is 0 on every row that is not a correct response, so it cannot select the trials.
"""

import pandas as pd

from psychophysics.trial_import.formats import base
from psychophysics.trial_import.trial_sources import TrialSource, map_unique, mark_filled

SCREEN_COLUMNS = ("tree_node_key", "display", "screen_number", "screen", "screen_name")
TRIAL_COLUMNS = ("tree_node_key", "display", "trial_number", "spreadsheet_row")


def is_gorilla(source: TrialSource) -> bool:
    columns = set(source.table)
    return "zone_type" in columns or {"response_type", "component_name"} <= columns


def select_trials(source: TrialSource) -> None:
    markers = source.get_column("trial_number") + source.table.iloc[:, 0]
    source.skip_rows(markers.str.contains("BEGIN|END (?:TASK|OF)"), "a task's start or end marker")
    response_types = source.get_column("response_type").str.lower()
    zone_types = source.get_column("zone_type")
    is_correct = base.mark_correct(source)
    is_response = (
        zone_types.str.startswith("response_")
        | ((zone_types == "") & (response_types == "response"))
        | ((zone_types != "") & base.mark_any_in_group(is_correct, [zone_types]))
    )
    screen_columns = [source.get_column(column) for column in SCREEN_COLUMNS]
    trial_columns = [source.get_field("observer"), *map(source.get_column, TRIAL_COLUMNS)]
    trial_ids = _number_runs(trial_columns)
    view_ids = _number_runs([*trial_columns, *screen_columns])

    is_scored = is_response
    if is_correct.any():
        # A start button or a rating is never correct, and has no key or shares a scored trial.
        zone_columns = [*screen_columns, zone_types, source.get_column("component_name")]
        can_be_correct = is_response & base.mark_any_in_group(is_correct, zone_columns)
        is_unscored = base.mark_any_in_group(can_be_correct, [trial_ids])
        if answer_key_columns := [
            name for name in ("answer", "spreadsheet_answer") if name in source.table
        ]:
            is_unscored |= ~mark_filled(source.table[answer_key_columns[0]])
        is_scored = can_be_correct | (is_response & ~is_unscored)
    has_timed_out = map_unique(source.get_column("timed_out"), base.parse_verdict).eq(True) | (
        response_types == "timedout"
    )
    is_answered = is_scored & (
        ~has_timed_out | is_correct | mark_filled(source.get_field("answer"))
    )
    is_numbered = mark_filled(source.get_column("trial_number"))
    # Without a trial number, only a change of screen separates trials.
    timeout_scopes = trial_ids.where(is_numbered, -view_ids)
    is_timeout = (
        has_timed_out
        & base.mark_any_in_group(is_scored, screen_columns)
        & ~base.mark_any_in_group(is_answered, [timeout_scopes])
    ) | (is_scored & ~is_answered & ~is_numbered)
    source.skip_rows(is_response & ~is_scored, "a response that the task does not score")
    source.skip_rows(~is_answered & ~is_timeout, base.NO_RESPONSE_SCREEN)
    is_further_timeout = trial_ids.where(is_timeout & source.is_retained).duplicated()
    source.skip_rows(is_timeout & is_further_timeout & is_numbered, "a further timeout in a trial")
    is_repeat = view_ids.where(source.is_retained).duplicated()
    source.skip_rows(is_repeat & is_numbered, "a further attempt at a trial")
    for field in {"answer", "rt_ms"} & set(source.cells):
        source.cells[field] = source.cells[field].mask(is_timeout, "")
    is_miss = is_timeout & source.is_retained & ~is_correct
    source.counts["timed out, and count as incorrect"] += int(is_miss.sum())
    if not is_correct.any() and "correct" not in source.mapping:
        # The task had no scoring. Its zeros are not verdicts.
        source.unset_field("correct")
    base.exclude_practice(source)


def _number_runs(columns: list[pd.Series]) -> pd.Series:
    """Number the runs of consecutive rows that are equal in `columns`."""
    table = pd.concat(columns, axis=1, ignore_index=True)
    return table.ne(table.shift()).any(axis=1).cumsum()


FORMAT = base.TrialFormat(
    "Gorilla",
    is_gorilla,
    select_trials,
    {
        "observer": ("participant_private_id", "participant_public_id", *base.OBSERVER_HEADERS),
        "stimulus": ("stimulus", "image", "picture", "spreadsheet_stimulus", "spreadsheet_image"),
        "category": ("category", "spreadsheet_category"),
        "condition": ("condition", "spreadsheet_condition"),
        # `ANSWER` is the spreadsheet's key, not the participant's response.
        "answer": ("Response",),
        "correct": ("Correct",),
        "rt_ms": ("reaction_time",),
    },
)
