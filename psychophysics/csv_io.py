"""Read users' CSV files, and write CSV that spreadsheets do not interpret as formulas."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import webencodings

from psychophysics.errors import UserError

if TYPE_CHECKING:
    from pandas import DataFrame, Series

MAX_TABLE_BYTES = 256 * 2**20
MAX_COLUMNS = 1000
SEPARATORS = ",;\t|"
MAX_HEADER_SEARCH_LINES = 50
MISSING_VALUE_TOKENS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "-"}
# In 1.400 and 1,400 the mark can be a decimal mark or a thousands separator.
AMBIGUOUS_NUMBER = re.compile(r"[+\-−]?[1-9]\d{0,2}([.,])\d{3}")
DECIMAL_NUMBER = re.compile(r"[+\-−]?(?:\d*|\d{1,3}(?:\.\d{3})+(?=,))([.,])\d+")

# Experiment software writes mouse and gaze traces into single cells.
csv.field_size_limit(MAX_TABLE_BYTES)


@dataclass(frozen=True)
class Grid:
    """A table's unnormalised header, and the cells of each row by line number."""

    header: list[str]
    rows: dict[int, list[str]]
    separator: str = ""

    def build_table(self, columns: Sequence[str]) -> DataFrame:
        """Return the rows under `columns`, without the columns whose name is empty."""
        import pandas as pd

        table = pd.DataFrame(
            list(self.rows.values()), index=list(self.rows), columns=list(columns), dtype=str
        )
        table = table.loc[:, table.columns != ""]
        table.attrs["separator"] = self.separator
        return table


def read_table(
    data: bytes,
    name: str,
    required_columns: Sequence[str],
    aliases: Mapping[str, str] | None = None,
) -> DataFrame:
    """Read a CSV or TSV file, whose header is the first row with all `required_columns`.

    Column names are returned in lower case, with `_` between words. `aliases` maps alternative
    names to canonical ones, as in `{"subj": "observer"}`, and applies unless the table has both.
    Every cell is stripped text, so `NA` stays a string and an empty cell is "". The index is the
    line number in the file.
    """

    def list_missing_columns(header: list[str]) -> list[str]:
        names = _apply_aliases(header, aliases or {})
        return [column for column in required_columns if column not in names]

    lines = split_lines(decode_table(data, name))
    if not (header_match := find_header(lines, lambda header: -len(list_missing_columns(header)))):
        raise UserError(f"{name} is empty. It needs the columns {', '.join(required_columns)}.")
    header_index, separator, header = header_match
    if missing_columns := list_missing_columns(header):
        names = ", ".join(_apply_aliases(header, aliases or {}))
        raise UserError(
            f"{name} has no column {missing_columns[0]!r}, only {names[:200]}. "
            f"Its header row must name {', '.join(required_columns)}."
        )
    grid = read_grid(lines, header_index, separator, name)
    columns = _apply_aliases(grid.header, aliases or {})
    if duplicate_columns := [
        column for column, count in Counter(columns).items() if column and count > 1
    ]:
        raise UserError(
            f"{name} has two columns named {duplicate_columns[0]!r}. Rename or remove one."
        )
    return grid.build_table(columns)


def decode_table(data: bytes, name: str) -> str:
    if len(data) > MAX_TABLE_BYTES:
        raise UserError(f"{name} is over the limit of {MAX_TABLE_BYTES >> 20} MiB. Split it.")
    return unicodedata.normalize("NFC", decode_text(data, name).replace("\0", ""))


def split_lines(text: str) -> list[str]:
    return io.StringIO(text, newline=None).readlines()


def normalise_header(header: str) -> str:
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def find_header(
    lines: list[str], score_header: Callable[[list[str]], int]
) -> tuple[int, str, list[str]] | None:
    """Return the index, separator and cells of the first line that maximises `score_header`."""
    candidates = []
    nonempty_lines = ((index, line) for index, line in enumerate(lines) if line.strip())
    for index, line in islice(nonempty_lines, MAX_HEADER_SEARCH_LINES):
        for separator in SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                candidates.append((-score_header(cells), index, -len(cells), separator, cells))
    if not candidates:
        return None
    _, index, _, separator, cells = min(candidates)
    return index, separator, cells


def read_grid(lines: list[str], header_index: int, separator: str, name: str) -> Grid:
    """Read the header at `lines[header_index]` and the following rows, padded to its width."""
    parsed_rows = _parse_rows(lines, header_index, name, separator)
    _, full_header = next(parsed_rows, (0, [""]))
    column_count = max((index + 1 for index, cell in enumerate(full_header) if cell), default=0)
    check_column_count(column_count, name)
    rows = {}
    for line, cells in parsed_rows:
        if cells == full_header:
            continue
        if any(cells[column_count:]):
            raise UserError(
                f"{name}, line {line}, has more cells than the header. "
                f"Put quotes around any value that holds {separator!r}."
            )
        rows[line] = cells[:column_count] + [""] * (column_count - len(cells))
    if not rows:
        raise UserError(f"{name} has a header but no rows. Add rows, or choose another file.")
    return Grid(full_header[:column_count], rows, separator)


def check_column_count(column_count: int, name: str) -> None:
    if column_count > MAX_COLUMNS:
        raise UserError(f"{name} has over {MAX_COLUMNS} columns. Keep only those that are needed.")


def read_numeric_column(table: DataFrame, column: str, name: str) -> Series[float]:
    """Parse a `read_table` column with a decimal point or comma. Blanks and NA become NaN."""
    return parse_numbers(table[column], table, name)


def parse_numbers(cells: Series[str], table: DataFrame, name: str) -> Series[float]:
    """Parse the named Series `cells`. The rest of `table` shows which decimal mark is in use."""
    check_decimal_marks(cells, table, name)
    values = {}
    for line, cell in cells.drop_duplicates().items():
        try:
            values[cell] = parse_number(cell)
        except ValueError:
            raise _build_number_error(cells, line, name) from None
    return cells.map(values).astype(float)


def parse_number(cell: str) -> float:
    if cell.lower() in MISSING_VALUE_TOKENS:
        return math.nan
    number = float(cell.replace(",", ".").replace("−", "-"))
    if not math.isfinite(number):
        raise ValueError(cell)
    return number


def check_decimal_marks(cells: Series[str], table: DataFrame, name: str) -> None:
    """Reject a cell such as 1.400 or 1,400, unless the table shows that its mark is decimal."""
    first_lines: dict[str, object] = {}
    for line, cell in cells.drop_duplicates().items():
        if match := AMBIGUOUS_NUMBER.fullmatch(cell):
            first_lines.setdefault(match[1], line)
    if not first_lines:
        return
    decimal_marks = _find_decimal_marks(cells)
    if not decimal_marks and cells.str.fullmatch(r"[1-9]\d\d").any():
        # Beside 850, 1.400 may be 1400 even if another column has a decimal point.
        is_grouped = cells.str.fullmatch(r"[1-9]\d?[.,]\d{3}")
        if is_grouped.any():
            raise _build_number_error(cells, is_grouped.idxmax(), name)
    if not decimal_marks and "." in first_lines:
        decimal_marks = {mark for column in table for mark in _find_decimal_marks(table[column])}
        # Spreadsheets separate with semicolons in the locales that have a decimal comma.
        if not decimal_marks and table.attrs.get("separator") != ";":
            decimal_marks = {"."}
    for mark, line in first_lines.items():
        if decimal_marks != {mark}:
            raise _build_number_error(cells, line, name)


def _find_decimal_marks(cells: Series[str]) -> set[str]:
    unambiguous_cells = (cell for cell in cells.unique() if not AMBIGUOUS_NUMBER.fullmatch(cell))
    return {match[1] for cell in unambiguous_cells if (match := DECIMAL_NUMBER.fullmatch(cell))}


def _build_number_error(cells: Series[str], line: object, name: str) -> UserError:
    return UserError(
        f"{name}, line {line}: {cells.name} is {cells.to_dict()[line]!r}. "
        "Write a plain number such as 1234.5, with no unit or thousands separator."
    )


def _parse_rows(
    lines: list[str], header_index: int, name: str, separator: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, with the line on which it starts."""
    reader = csv.reader(
        lines[header_index:], delimiter=separator, skipinitialspace=True, strict=True
    )
    line = header_index + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = header_index + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{name}, line {line}: {error}. Check the quotation marks.") from None


def _apply_aliases(header: list[str], aliases: Mapping[str, str]) -> list[str]:
    names = [normalise_header(cell) for cell in header]
    for alias, column in aliases.items():
        if alias in names and column not in names:
            names[names.index(alias)] = column
    return names


if TYPE_CHECKING:
    from pandas import DataFrame, Series

ROWS_PER_CHUNK = 20_000
# Excel reads a file as UTF-8 only if it starts with this.
BYTE_ORDER_MARK = "\ufeff"
FORMULA_PATTERN = r"'|[\t\r\n]|\s*[=+\-@＝＋－＠]"
# A spreadsheet would turn 007 into 7, 1/2 into a date and true into TRUE.
VALUE_PATTERN = r"\s*[.,($€£]?\d|(?i:true|false)$|#"
_FORMULA = re.compile(FORMULA_PATTERN)
_FORMULA_OR_VALUE = re.compile(f"{FORMULA_PATTERN}|{VALUE_PATTERN}")


def iter_csv_chunks(
    table: DataFrame | Iterable[DataFrame], free_text_columns: Collection[str] = ("answer", "word")
) -> Iterator[str]:
    """Yield a table, or its partitions, as CSV text with formulas escaped by an apostrophe.

    In `free_text_columns`, text that a spreadsheet would parse as a number or date is escaped too.
    """
    import pandas as pd

    needs_header = True
    for partition in [table] if isinstance(table, pd.DataFrame) else table:
        if needs_header:
            names = [_escape_text(str(name), _FORMULA) for name in partition.columns]
            yield BYTE_ORDER_MARK + _format_csv_rows(pd.DataFrame([names]))
            needs_header = False
        partition = partition.assign(
            **{
                name: _escape_column(
                    partition[name], _FORMULA_OR_VALUE if name in free_text_columns else _FORMULA
                )
                for name in partition.columns
            }
        )
        for start_index in range(0, len(partition), ROWS_PER_CHUNK):
            yield _format_csv_rows(partition.iloc[start_index : start_index + ROWS_PER_CHUNK])


def unescape_cell(cell: str) -> str:
    """Remove the apostrophe with which `iter_csv_chunks` escaped `cell`."""
    return cell[1:] if cell[:1] == "'" and _FORMULA_OR_VALUE.match(cell[1:]) else cell


def _format_csv_rows(table: DataFrame) -> str:
    return table.to_csv(index=False, header=False, lineterminator="\r\n")


def _escape_column(column: Series, unsafe_pattern: re.Pattern[str]) -> Series:
    if column.dtype.kind == "b":
        return column.astype("Int8")
    if column.dtype.kind != "O":
        return column

    def escape_cell(cell: object) -> object:
        if isinstance(cell, str):
            return _escape_text(cell, unsafe_pattern)
        return int(cell) if isinstance(cell, bool) else cell

    if column.dtype == "category":
        return column.cat.rename_categories(escape_cell)
    # Not `map`, which would convert integers to floats in a column with missing values.
    return type(column)([escape_cell(cell) for cell in column.tolist()], column.index, dtype=object)


def _escape_text(text: str, unsafe_pattern: re.Pattern[str]) -> str:
    return f"'{text}" if unsafe_pattern.match(text) else text


def decode_text(data: bytes, name: str) -> str:
    """Read UTF-8, or UTF-16 with its byte-order mark."""
    try:
        return str(webencodings.decode(data, "utf-8", errors="strict")[0])
    except UnicodeDecodeError:
        raise UserError(
            f"{name} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')."
        ) from None
