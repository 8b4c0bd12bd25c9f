"""Parse a CSV manifest: a table with one row per object."""

import math
from typing import TYPE_CHECKING

from psychophysics.csv_io import read_numeric_column, read_table
from psychophysics.datasets.manifest import (
    AnnotationRecord,
    ImageRecord,
    ImportNotes,
    Manifest,
    Rectangle,
)
from psychophysics.datasets.spelling import map_spellings
from psychophysics.errors import UserError

if TYPE_CHECKING:
    from pandas import DataFrame

ALIASES = {
    **dict.fromkeys(["filename", "file_name", "path", "image", "photo"], "file"),
    **dict.fromkeys(["label", "class"], "category"),
    **{"left": "x", "top": "y", "w": "width", "h": "height"},
    **{"x_min": "xmin", "y_min": "ymin", "x_max": "xmax", "y_max": "ymax"},
}
BOX_COLUMNS = ["x", "y", "width", "height"]
CORNER_COLUMNS = ["xmin", "ymin", "xmax", "ymax"]
MAX_LENGTHS = {"condition": 100, "target": 200}
KNOWN_COLUMNS = {"file", "category", *MAX_LENGTHS, *BOX_COLUMNS, *CORNER_COLUMNS}


def read_manifest_table(data: bytes, name: str) -> DataFrame:
    return read_table(data, name, ["file", "category"], ALIASES)


def parse_csv_manifest(data: bytes, name: str) -> Manifest:
    """Parse a CSV manifest. Several rows may share a file, and several files a target."""
    table = read_manifest_table(data, name)
    notes = ImportNotes()
    for alias in ("w", "h"):
        # An alias remains only beside `width` or `height`, which is then the photo's size.
        if alias in table:
            notes["A column that is not used"].append(ALIASES[alias])
            table[ALIASES[alias]] = table.pop(alias)
    if unused_columns := [column for column in table if column not in KNOWN_COLUMNS]:
        notes["A column that is not used"] += map(str, unused_columns)
    for column in ("file", "category"):
        if not (empty_lines := table.index[table[column] == ""]).empty:
            raise UserError(
                f"{name}, line {empty_lines[0]}, has no {column}. Fill it in or remove it."
            )
    for column, max_length in MAX_LENGTHS.items():
        if column not in table:
            table[column] = ""
        if table[column].str.len().max() > max_length:
            raise UserError(f"{name} has a {column} of over {max_length} characters. Shorten it.")
    for column in ("category", "condition", "target"):
        table[column] = table[column].map(map_spellings(table[column].tolist(), column, notes))

    annotations_by_file: dict[str, dict[AnnotationRecord, None]] = {}
    variants_by_target: dict[str, dict[str, tuple[int, AnnotationRecord]]] = {}
    rows = table[["file", "category", "condition", "target"]].itertuples(name=None)
    for row, box in zip(rows, _parse_boxes(table, name), strict=True):
        line, file, category, condition, target = row
        annotation = AnnotationRecord(category, box, condition=condition, target_name=target)
        if annotation in annotations_by_file.setdefault(file, {}):
            notes["A repeat of an earlier row, left out"].append(f"line {line}")
            continue
        annotations_by_file[file][annotation] = None
        if target:
            _check_variant(
                annotation, variants_by_target.setdefault(target, {}), f"{name}, line {line}"
            )
            variants_by_target[target][condition] = line, annotation
    photos = [ImageRecord(file, list(records)) for file, records in annotations_by_file.items()]
    return Manifest(photos, notes=notes, keeps_listed_names=False)


def _check_variant(
    annotation: AnnotationRecord, variants: dict[str, tuple[int, AnnotationRecord]], location: str
) -> None:
    """Raise `UserError` if `annotation` conflicts with the target's earlier `variants`.

    `variants` maps each condition to its line number and annotation.
    """
    if not variants:
        return
    prefix = f"{location}, repeats the target {annotation.target_name!r} of line"
    if annotation.condition in variants:
        raise UserError(
            f"{prefix} {variants[annotation.condition][0]} in the same condition. A target has "
            "one image per value of the column `condition`: fill that in, or rename `target`."
        )
    line, first_variant = next(iter(variants.values()))
    if (first_variant.category, first_variant.box) != (annotation.category, annotation.box):
        raise UserError(f"{prefix} {line} with another category or box. Give them the same.")


def _parse_boxes(table: DataFrame, name: str) -> list[Rectangle | None]:
    # In a table with corner columns, `width` and `height` are the photo's size.
    columns = CORNER_COLUMNS if table.columns.isin(CORNER_COLUMNS).any() else BOX_COLUMNS
    missing_columns = [column for column in columns if column not in table]
    if len(missing_columns) == len(columns):
        return [None] * len(table)
    hint = f"A box needs all of {', '.join(columns)}, in pixels."
    if missing_columns:
        raise UserError(f"{name} has no column {missing_columns[0]!r}. {hint}")
    boxes: list[Rectangle | None] = []
    cells = [read_numeric_column(table, column, name).tolist() for column in columns]
    for line, x, y, width, height in zip(table.index, *cells, strict=True):
        if all(map(math.isnan, (x, y, width, height))):
            boxes.append(None)
            continue
        if columns == CORNER_COLUMNS:
            width, height = width - x, height - y
        if math.isnan(x + y) or not (width > 0 and height > 0):
            raise UserError(f"{name}, line {line}, has an incomplete or empty box. {hint}")
        if max(x, y, width, height) <= 1:
            raise UserError(f"{name}, line {line}, gives its box as fractions of the photo. {hint}")
        boxes.append((x, y, width, height))
    return boxes
