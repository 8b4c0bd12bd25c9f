"""Import texts as files, and read back what a study exports."""

import csv
import io

from models_app.trial_table import build_trial_table
from psychophysics.trial_import.importer import import_trials
from tachisto.export.bundle import ExportBundle


def import_texts(files, slug="lab", **options):
    """`files` is one text, or maps names to texts."""
    files = {"trials.csv": files} if isinstance(files, str) else files
    return import_trials([(name, text.encode()) for name, text in files.items()], slug, **options)


def list_cells(summary, *columns):
    table = build_trial_table(summary.study)[list(columns)].astype(object)
    rows = table.where(table.notna(), None).to_numpy().tolist()
    return [row[0] if len(columns) == 1 else tuple(row) for row in rows]


def export_text(study, name, **options):
    return b"".join(ExportBundle(study, **options).list_documents()[name]()).decode("utf-8-sig")


def export_rows(study, name="trials.csv", **options):
    return list(csv.DictReader(io.StringIO(export_text(study, name, **options))))
