"""Read the JSON records that jsPsych, lab.js and JATOS save as a table."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from psychophysics.csv_io import Grid, check_column_count
from psychophysics.errors import UserError

JSON_START = re.compile(r'\s*(\[\s*[{\]]|\{\s*")')
WHITESPACE = re.compile(r"\s*")
WRAPPER_KEYS = ("trials", "data")
UNSTORABLE_CHARACTERS = re.compile("[\0\ud800-\udfff]")


def read_json_grid(text: str, name: str) -> Grid:
    """Read one or more arrays of objects, or one object per line. Rows are numbered from 1."""
    records = [record for value in _decode_values(text, name) for record in _list_records(value)]
    if not records or not all(isinstance(record, dict) for record in records):
        raise UserError(f"{name} is not a JSON array with one object per trial.")
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_column_count(len(keys), name)
    rows = {
        row_number: [format_cell(record.get(key)) for key in keys]
        for row_number, record in enumerate(records, 1)
    }
    return Grid([format_cell(key) for key in keys], rows)


def format_cell(value: Any) -> str:
    """Return a JSON value as the CSV export of the same data has it."""
    if value is None:
        return ""
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return unicodedata.normalize("NFC", UNSTORABLE_CHARACTERS.sub("", value)).strip()


def _decode_values(text: str, name: str) -> Iterator[Any]:
    decoder, text, offset = json.JSONDecoder(), text.strip(), 0
    while offset < len(text):
        try:
            value, offset = decoder.raw_decode(text, offset)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{name} is not valid JSON: {error}. Export it again.") from None
        yield value
        offset = WHITESPACE.match(text, offset).end()  # type: ignore[union-attr]


def _list_records(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        for key in WRAPPER_KEYS:
            if isinstance(records := value.get(key), list):
                common_fields = {name: cell for name, cell in value.items() if name != key}
                return [common_fields | row if isinstance(row, dict) else row for row in records]
    return [value]
