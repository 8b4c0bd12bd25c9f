"""Assign each design cell to a panel, an x-axis tick and a line of a chart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from psychophysics.analysis.contrasts import CONTROL_CONDITIONS
from psychophysics.analysis.levels import NUMBER_PATTERN
from psychophysics.analysis.trials import Cell
from psychophysics.context_paper.conditions import (
    AXIS_TITLES,
    DEGRADING_STEMS,
    LEVELLED_NAME,
    describe_suffix,
)
from tachisto.reports.formatting import format_size

MAX_PANELS = 20
MAX_LINES = 4
SIZE_AXIS_TITLE = "Object size"


@dataclass(frozen=True)
class PlotPosition:
    panel: str
    tick: str
    line: str | None = ""  # None for a point that no line joins


@dataclass(frozen=True)
class ChartLayout:
    name: str
    axis_title: str
    ticks: Sequence[str]
    get_positions: Callable[[str, Cell], Sequence[PlotPosition]]  # of an observer's cell
    columns: int | None = None


def list_layouts(cells: Sequence[Cell], conditions: Sequence[str]) -> list[ChartLayout]:
    """List the layouts for `cells`, with the most suitable for the design first."""
    sizes = list(dict.fromkeys(format_size(cell.size) for cell in cells))
    condition_layout = ChartLayout(
        "By condition",
        SIZE_AXIS_TITLE,
        sizes,
        lambda _, cell: [PlotPosition(cell.condition, format_size(cell.size))],
    )
    observer_layout = ChartLayout(
        "By observer",
        SIZE_AXIS_TITLE,
        sizes,
        lambda observer, cell: [PlotPosition(observer, format_size(cell.size), cell.condition)],
    )
    level_layout = _build_level_layout(conditions, len(sizes))
    size_layout = level_layout or _build_size_layout(conditions)
    if len(sizes) == 1:
        return [size_layout]
    if max(len(sizes), len(conditions)) > MAX_PANELS:
        return [size_layout if len(sizes) < len(conditions) else condition_layout]
    if len(conditions) > MAX_LINES or level_layout:
        return [size_layout, condition_layout]
    return [condition_layout, observer_layout, size_layout]


def _format_panel_title(cell: Cell, row: str = "") -> str:
    return " · ".join(filter(None, ["" if cell.size is None else f"Size {cell.size:g}", row]))


def _build_size_layout(conditions: Sequence[str]) -> ChartLayout:
    is_ordered = len(conditions) <= 2 or all(NUMBER_PATTERN.search(name) for name in conditions)
    line = "" if is_ordered else None
    return ChartLayout(
        "By size",
        "Condition",
        conditions,
        lambda _, cell: [PlotPosition(_format_panel_title(cell), cell.condition, line)],
    )


def _build_level_layout(conditions: Sequence[str], size_count: int) -> ChartLayout | None:
    """Lay out conditions by their numeric level, with the controls at the ends of the axis.

    Return None if the conditions have no such levels, or need more than MAX_PANELS panels.
    """
    level_conditions = [name for name in conditions if name not in CONTROL_CONDITIONS]
    matches = {name: match for name in level_conditions if (match := LEVELLED_NAME.fullmatch(name))}
    levels = sorted({level_match["level"] for level_match in matches.values()}, key=float)
    if len(matches) < len(level_conditions) or len(levels) < 2:
        return None
    prefixes, suffixes = (
        dict.fromkeys(level_match[key] for level_match in matches.values())
        for key in ("stem", "rest")
    )

    def get_row_and_line(name: str) -> tuple[str, str]:
        """Return the panel row and line of condition `name`. A panel has at most two lines."""
        prefix = matches[name]["stem"]
        suffix = describe_suffix(prefix, matches[name]["rest"], "masked" in suffixes)
        factors = [(prefix, len(prefixes)), (suffix, len(suffixes))]
        names = [label for label, level_count in factors if level_count > 1]
        line = next((label for label, level_count in reversed(factors) if level_count == 2), "")
        return ", ".join(label for label in names if label != line), line

    rows = dict.fromkeys(get_row_and_line(name)[0] for name in level_conditions)
    if len(rows) * size_count > MAX_PANELS:
        return None

    def get_positions(_: str, cell: Cell) -> list[PlotPosition]:
        if cell.condition in CONTROL_CONDITIONS:
            return [
                PlotPosition(_format_panel_title(cell, row), cell.condition, None) for row in rows
            ]
        row, line = get_row_and_line(cell.condition)
        return [
            PlotPosition(_format_panel_title(cell, row), matches[cell.condition]["level"], line)
        ]

    prefix = matches[level_conditions[0]]["stem"]
    first_control, last_control = (
        reversed(CONTROL_CONDITIONS) if prefix in DEGRADING_STEMS else CONTROL_CONDITIONS
    )
    ticks = [
        tick
        for tick in (first_control, *levels, last_control)
        if tick in conditions or tick in levels
    ]
    column_count = len(rows) if len(rows) > 1 and size_count > 1 else None
    return ChartLayout(
        "By size", AXIS_TITLES.get(prefix, " / ".join(prefixes)), ticks, get_positions, column_count
    )
