"""PsychoPy and Pavlovia: one row for each routine, with columns such as `key_resp.corr`."""

import pandas as pd

from psychophysics.trial_import.formats import base
from psychophysics.trial_import.formats.plain import use_unitless_time
from psychophysics.trial_import.trial_sources import TrialSource, map_unique, mark_filled

ANSWER_ATTRIBUTES = ("keys", "text", "response", "clicked_name")
TIME_ATTRIBUTES = ("rt", "time")


def is_psychopy(source: TrialSource) -> bool:
    has_component = any(header.endswith((".corr", ".thisN")) for header in source.headers.values())
    # Pavlovia also hosts jsPsych, and adds its own columns.
    return has_component or (
        "psychopyversion" in source.table and "time_elapsed" not in source.table
    )


def select_trials(source: TrialSource) -> None:
    base.assign_observers(source, base.mark_first_row(source))
    if source.origins.get("rt_ms", "").rpartition(".")[2] in TIME_ATTRIBUTES:
        source.use_column("rt_s", source.field_columns["rt_ms"])
        source.unset_field("rt_ms")
    rows_by_component = _find_responses(source)
    _merge_attributes(source, "correct", rows_by_component, ("corr",))
    _merge_attributes(source, "answer", rows_by_component, ANSWER_ATTRIBUTES)
    if not {"rt_ms", "rt_s"} & {*source.cells, *source.mapping}:
        _merge_attributes(source, "rt_s", rows_by_component, TIME_ATTRIBUTES)
    base.use_verdict_column(source)
    source.use_first_filled("answer", ("response", "answer"))
    use_unitless_time(source)
    for field in ("answer", "rt_s"):
        if field in source.cells:
            source.cells[field] = map_unique(source.cells[field], _parse_first_item)
    base.skip_unscored_rows(source)

    is_practice = pd.Series(False, source.table.index)
    for column, header in source.headers.items():
        if header.endswith((".thisN", ".corr")) and base.is_practice_name(header):
            is_practice |= mark_filled(source.table[column])
    base.exclude_practice(source, is_practice)


def _find_responses(source: TrialSource) -> dict[str, pd.Series]:
    """Return the row mask of each component that recorded the trials' responses."""
    for field in ("correct", "answer"):
        if "." in (header := source.origins.get(field, "")):
            return {header.rpartition(".")[0]: mark_filled(source.cells[field])}
    if "correct" not in source.mapping and (
        scored_components := _list_components(source, ("corr",))
    ):
        has_several_scores = (pd.DataFrame(scored_components).sum(axis=1) > 1) & source.is_retained
        source.reject_rows(
            has_several_scores,
            f"several responses are scored: {', '.join(scored_components)}. "
            f"Choose one, as in --map correct={next(iter(scored_components))}.corr.",
        )
        return scored_components
    # Without a scored component, the response is the only one on the rows that have a key.
    has_key = mark_filled(base.get_expected_answers(source))
    for column in ("category", *base.VERDICT_HEADERS):
        has_key |= mark_filled(source.cells.get(column, source.get_column(column)))
    answered_components = {
        component: row_mask & has_key
        for component, row_mask in _list_components(source, ANSWER_ATTRIBUTES).items()
        if (row_mask & has_key).any()
    }
    return {} if (pd.DataFrame(answered_components).sum(axis=1) > 1).any() else answered_components


def _list_components(source: TrialSource, attributes: tuple[str, ...]) -> dict[str, pd.Series]:
    components = {}
    for column, header in source.headers.items():
        component, _, attribute = header.rpartition(".")
        if component and attribute in attributes:
            components[component] = mark_filled(source.table[column])
    # Since 2024, `key_resp.corr` is repeated as `trials.key_resp.corr`.
    return {
        component: row_mask
        for component, row_mask in components.items()
        if row_mask.any() and not ("." in component and component.rpartition(".")[2] in components)
    }


def _merge_attributes(
    source: TrialSource,
    field: str,
    rows_by_component: dict[str, pd.Series],
    attributes: tuple[str, ...],
) -> None:
    """Set `field` from each component's first attribute of `attributes`, on its own rows."""
    if field in source.cells or field in source.mapping:
        return
    cells, headers = source.get_column(""), []
    for component, row_mask in rows_by_component.items():
        columns = (source.find_column(f"{component}.{attribute}") for attribute in attributes)
        if column := next(filter(None, columns), None):
            cells = cells.mask(row_mask, source.table[column])
            headers.append(source.headers[column])
    if headers:
        source.set_field(field, cells, " or ".join(headers))


def _parse_first_item(cell: str) -> str:
    """Return the first item of a list of keys or clicks, or "" for `None` (no response)."""
    if cell.startswith("[") and cell.endswith("]"):
        cell = cell[1:-1].partition(",")[0].strip("'\" ")
    return "" if cell == "None" else cell


FORMAT = base.TrialFormat(
    "PsychoPy",
    is_psychopy,
    select_trials,
    {
        "observer": base.OBSERVER_HEADERS,
        "stimulus": ("stimulus", "imagename", "image_name", "image", "imagefile", "image_file"),
        "answer": (),
        "correct": (),
    },
)
