"""The columns and rows that an import would use, for the admin's form."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from psychophysics.errors import UserError
from psychophysics.trial_import.importer import plan_import
from psychophysics.trial_import.plan import ImportPlan
from psychophysics.trial_import.trial_files import ParsedTrial
from psychophysics.trial_import.trial_sources import FIELDS, TrialSource, parse_mapping

PREVIEW_ROW_COUNT = 8
# The name under which files are previewed until the form names a study.
UNNAMED_STUDY = "_preview"


@dataclass(frozen=True)
class FieldChoice:
    name: str
    detected: str  # where its cells come from
    mapped: str | None  # the chosen column, "" for none, or None if it is left to detection


@dataclass
class ImportPreview:
    """The parsed trials in `header` and `rows`, or with an `error` the first file's raw rows."""

    error: str = ""
    trial_count: int = 0
    details: list[str] = field(default_factory=list)
    file_columns: dict[str, str] = field(default_factory=dict)  # name -> header
    fields: list[FieldChoice] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)


def build_preview(
    files: Sequence[tuple[str, bytes]], slug: str = "", mapping: Sequence[str] = (), **options: Any
) -> ImportPreview:
    """Return the preview of an import, given the arguments of `plan_import`."""
    preview = ImportPreview()
    column_mapping: dict[str, str] = {}
    origins: dict[str, str] = {}
    try:
        column_mapping = parse_mapping(mapping)
        name, data = files[0]
        source = TrialSource(data, name, column_mapping)
        preview.file_columns = source.headers
        preview.header = list(source.headers.values())
        preview.rows = source.table.head(PREVIEW_ROW_COUNT).to_numpy().tolist()
        plan = plan_import(files, slug or UNNAMED_STUDY, mapping=mapping, **options)
    except UserError as error:
        preview.error = str(error)
    else:
        origins = next(file.origins for file in plan.summary.files if file.sessions)
        preview.trial_count, preview.details = plan.summary.trial_count, plan.summary.list_details()
        preview.header, preview.rows = _list_first_trials(plan)
    preview.fields = [
        FieldChoice(key, origins.get(key, ""), column_mapping.get(key)) for key in FIELDS
    ]
    return preview


def _list_first_trials(plan: ImportPlan) -> tuple[list[str], list[list[Any]]]:
    """Return a header and rows, without the columns that are empty in all of them."""
    all_rows = (
        (session.observer, session.kind, *trial)
        for session, trials, _ in plan.new_sessions
        for trial in trials
    )
    rows = [
        ["" if cell is None else int(cell) if isinstance(cell, bool) else cell for cell in row]
        for row in islice(all_rows, PREVIEW_ROW_COUNT)
    ]
    header = ["observer", "kind", *ParsedTrial._fields]
    filled_indices = [
        index for index in range(len(header)) if any(row[index] != "" for row in rows)
    ]
    return [header[index] for index in filled_indices], [
        [row[index] for index in filled_indices] for row in rows
    ]
