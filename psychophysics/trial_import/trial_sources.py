"""A trial file's table, with its column mapping and row selection."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from psychophysics import csv_io
from psychophysics.errors import UserError
from psychophysics.json_tables import JSON_START, read_json_grid
from psychophysics.scoring.words import normalise_level

# The columns that `--map` can set, each with the headers that are read as it, in order.
FIELDS = {
    "observer": (
        *("observer", "subj", "subject", "participant", "subject_id", "participant_id"),
        *("subjectid", "participantid"),
    ),
    "kind": ("kind",),
    "observer_group": ("observer_group",),
    "stimulus": ("stimulus", "imagename", "image_name", "image"),
    "target": ("target",),
    "category": ("category",),
    "size": ("size",),
    "condition": ("condition",),
    "answer": ("answer", "response"),
    "correct": ("correct", "is_correct"),
    "rt_ms": ("rt_ms",),
    "rt_s": ("rt_s",),
    "excluded": ("excluded",),
}
KNOWN_HEADERS = {
    *(header for headers in FIELDS.values() for header in headers),
    *("trial_type", "trial_index", "sender", "sender_type", "subject_nr", "zone_type"),
    *("event_index", "expname", "psychopyversion", "framerate", "date", "rt"),
}
MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "null", "undefined"}
NOT_SELECTED = "not selected by --where"
MAX_LISTED_CHARACTERS = 400


@dataclass(frozen=True)
class RowFilter:
    """`COLUMN=VALUE,VALUE` or `COLUMN!=VALUE,VALUE`."""

    column: str
    values: frozenset[str]
    is_negated: bool


def parse_mapping(entries: Iterable[str]) -> dict[str, str]:
    """Parse `COLUMN=THEIRS` entries. An empty THEIRS leaves COLUMN unset."""
    mapping: dict[str, str] = {}
    for entry in entries:
        field, separator, header = entry.partition("=")
        field = csv_io.normalise_header(field)
        if not separator or field not in FIELDS:
            raise UserError(
                f"--map {entry!r} is not COLUMN=THEIRS. COLUMN is one of {', '.join(FIELDS)}."
            )
        if mapping.setdefault(field, header.strip()) != header.strip():
            raise UserError(f"--map sets {field} twice. Name one column for it.")
    return mapping


def parse_filters(entries: Iterable[str]) -> list[RowFilter]:
    """Parse `--where` entries. Several for one column list its alternatives."""
    values: dict[tuple[str, bool], set[str]] = {}
    for entry in entries:
        if not (match := re.fullmatch(r"(.+?)(!?)=(.*)", entry, re.DOTALL)):
            raise UserError(f"--where {entry!r} is not COLUMN=VALUE or COLUMN!=VALUE.")
        alternatives = [match[3], *match[3].split(",")]
        key = match[1].strip(), bool(match[2])
        values.setdefault(key, set()).update(map(_normalise_value, alternatives))
    return [
        RowFilter(column, frozenset(cells), is_negated)
        for (column, is_negated), cells in values.items()
    ]


def map_unique(cells: pd.Series, convert: Callable[[Any], Any]) -> pd.Series:
    """Apply `convert` once per distinct value."""
    converted_values = {cell: convert(cell) for cell in cells.unique()}
    values = [converted_values[cell] for cell in cells.tolist()]
    return pd.Series(values, cells.index, dtype=object, name=cells.name)


def mark_filled(cells: pd.Series) -> pd.Series:
    return map_unique(cells, lambda cell: cell.lower() not in MISSING_VALUES).astype(bool)


class TrialSource:
    """A file's table, the cells selected for each of `FIELDS`, and each row's skip reason."""

    def __init__(self, data: bytes, name: str, mapping: Mapping[str, str]) -> None:
        self.name, self.mapping = name, mapping
        grid = _read_grid(data, name, mapping)
        self.row_unit = "line" if grid.separator else "record"
        columns = _name_columns(grid)
        self.table = grid.build_table(columns)
        self.headers = {
            column: header or column
            for column, header in zip(columns, grid.header, strict=True)
            if column
        }
        self.cells: dict[str, pd.Series] = {}
        self.origins: dict[str, str] = {}  # field -> where its cells come from, for the summary
        self.field_columns: dict[str, str] = {}  # field -> the column that it was copied from
        self.filtered_columns: set[str] = set()  # named by --where
        self.skip_reasons = pd.Series("", self.table.index, dtype=object)
        self.counts: Counter[str] = Counter()  # adjustments to retained trials

    @property
    def is_retained(self) -> pd.Series:
        return self.skip_reasons == ""

    def get_column(self, column: str) -> pd.Series:
        """Return a column of the file, or empty cells if it has none of that name."""
        if column in self.table:
            return self.table[column]
        return pd.Series("", self.table.index, dtype=str, name=column)

    def get_field(self, field: str) -> pd.Series:
        return self.cells[field] if field in self.cells else self.get_column("").rename(field)

    def find_column(self, header: str) -> str | None:
        """Find a column by its exact header, or else in any case and punctuation."""
        for column, spelling in self.headers.items():
            if spelling == header:
                return column
        column = csv_io.normalise_header(header)
        return column if column in self.table else None

    def use_column(self, field: str, column: str) -> None:
        self.set_field(field, self.table[column], self.headers[column])
        self.field_columns[field] = column

    def use_first_filled(self, field: str, columns: Sequence[str]) -> None:
        """Use the first of `columns` that has a value, unless `field` is set or mapped."""
        if field in self.cells or field in self.mapping:
            return
        for column in filter(None, map(self.find_column, columns)):
            if mark_filled(self.table[column]).any():
                self.use_column(field, column)
                return

    def set_field(self, field: str, cells: pd.Series, origin: str) -> None:
        self.cells[field], self.origins[field] = cells.rename(origin), origin
        self.field_columns.pop(field, None)

    def unset_field(self, field: str) -> None:
        for values in (self.cells, self.origins, self.field_columns):
            values.pop(field, None)

    def skip_rows(self, row_mask: pd.Series, reason: str) -> None:
        """Mark the rows in `row_mask` as skipped. A row keeps its first `reason`."""
        self.skip_reasons = self.skip_reasons.mask(row_mask & self.is_retained, reason)

    def apply_mapping(self) -> None:
        for field, header in self.mapping.items():
            if header:
                self.use_column(field, self._require_column(header, "--map"))

    def apply_filters(self, filters: Sequence[RowFilter]) -> None:
        for row_filter in filters:
            column = row_filter.column
            if self.find_column(column) is None and column in self.cells:
                cells = self.cells[column]
            else:
                cells = self.table[self._require_column(column, "--where")]
            self.filtered_columns.add(csv_io.normalise_header(column))
            is_match = map_unique(cells, _normalise_value).isin(row_filter.values)
            self.skip_rows(is_match if row_filter.is_negated else ~is_match, NOT_SELECTED)

    def list_headers(self) -> str:
        headers = ", ".join(self.headers.values())
        return headers[:MAX_LISTED_CHARACTERS] + ("…" * (len(headers) > MAX_LISTED_CHARACTERS))

    def reject_rows(self, row_mask: pd.Series, error_message: str) -> None:
        """Raise a `UserError` with `error_message` for the first row in `row_mask`, if any."""
        if row_mask.any():
            raise UserError(f"{self.name}, {self.row_unit} {row_mask.idxmax()}: {error_message}")

    def _require_column(self, header: str, option: str) -> str:
        if column := self.find_column(header):
            return column
        raise UserError(
            f"{self.name} has no column {header!r} for {option}. It has {self.list_headers()}."
        )


def _normalise_value(cell: str) -> str:
    cell = normalise_level(cell.strip()).casefold()
    return "" if cell in MISSING_VALUES else cell


def _read_grid(data: bytes, name: str, mapping: Mapping[str, str]) -> csv_io.Grid:
    text = csv_io.decode_table(data, name)
    if JSON_START.match(text):
        return read_json_grid(text, name)
    known_headers = KNOWN_HEADERS | {
        csv_io.normalise_header(header) for header in mapping.values()
    } - {""}

    def score_header(cells: list[str]) -> int:
        names = {csv_io.normalise_header(cell) for cell in cells} - {""}
        return 2 * min(len(names & known_headers), 2) + (len(names) > 1)

    lines = csv_io.split_lines(text)
    if not (header_match := csv_io.find_header(lines, score_header)):
        raise UserError(f"{name} is empty. It needs a header and one row per trial.")
    return csv_io.read_grid(lines, header_match[0], header_match[1], name)


def _name_columns(grid: csv_io.Grid) -> list[str]:
    """Return a unique name for each column, or "" for one with neither a header nor a value."""
    names = [csv_io.normalise_header(header) for header in grid.header]
    reserved_names, columns = set(names), []
    for index, name in enumerate(names):
        if not name and not any(row[index] for row in grid.rows.values()):
            columns.append("")
            continue
        if not name or name in columns:
            name = f"{name or 'column'}_{index + 1}"
            while name in reserved_names:
                name += "_"
            reserved_names.add(name)
        columns.append(name)
    return columns
