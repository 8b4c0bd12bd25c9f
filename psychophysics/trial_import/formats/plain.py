"""Tables with one row per trial: any table, an export of Tachisto, and model-vs-human's files."""

from contextlib import suppress

import pandas as pd

from psychophysics.csv_io import parse_number
from psychophysics.trial_import.formats import base
from psychophysics.trial_import.formats.base import TrialFormat
from psychophysics.trial_import.trial_sources import TrialSource, map_unique

# A median response time under the first is in seconds, and one over the second in milliseconds.
MAX_MEDIAN_S = 20
MIN_MEDIAN_MS = 100


def compute_median_time(cells: pd.Series) -> float:
    """Return the median of the positive numbers, or NaN if there are none or a cell is text."""
    with suppress(ValueError):
        times = map_unique(cells, parse_number).astype(float)
        return float(times[times > 0].median())
    return float("nan")


def use_unitless_time(source: TrialSource) -> None:
    """Use the column `rt` as the response time, if its median determines the unit."""
    if {"rt_ms", "rt_s"} & {*source.cells, *source.mapping} or "rt" not in source.table:
        return
    median = compute_median_time(source.table["rt"])
    if median >= MIN_MEDIAN_MS:
        source.use_column("rt_ms", "rt")
    elif median < MAX_MEDIAN_S:
        source.use_column("rt_s", "rt")


def _select_table_columns(source: TrialSource) -> None:
    use_unitless_time(source)
    if "correct" not in source.cells and not base.has_category_answers(source):
        base.use_verdict_column(source)
        base.use_expected_answers(source)


def _infer_kinds(source: TrialSource) -> None:
    """Set `kind` as model-vs-human does: `subject-01` and so on are humans, and others models."""
    if "kind" not in source.cells:
        is_human = source.get_field("observer").str.match(r"subject\W?_?\d", case=False)
        source.set_field("kind", is_human.map({True: "person", False: "model"}), "the name")


TABLE = TrialFormat("a table", lambda source: True, _select_table_columns, is_event_log=False)
EXPORT = TrialFormat(
    "an export of Tachisto",
    lambda source: {"observer", "kind", "position", "rule"} <= set(source.table),
    lambda source: None,
    {"stimulus": ("stimulus",), "answer": ("answer",)},
    is_event_log=False,
)
MODEL_VS_HUMAN = TrialFormat(
    "model-vs-human",
    lambda source: "object_response" in source.table,
    _infer_kinds,
    {"answer": ("object_response",), "rt_s": ("rt",)},
    is_event_log=False,
)
