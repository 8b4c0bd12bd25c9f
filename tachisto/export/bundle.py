"""The files of an export. Each is a stream of bytes that is generated on demand."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import batched, chain
from pathlib import PurePosixPath
from typing import Any

import pandas as pd
from django.template.loader import render_to_string

from models_app.trial_table import ModelTrialTableBuilder
from psychophysics.csv_io import ROWS_PER_CHUNK, iter_csv_chunks
from psychophysics.errors import UserError
from psychophysics.files import read_stored_file
from psychophysics.models import Stimulus, Study
from tachisto.export import codebook, tables
from tachisto.export.imported_columns import ImportedColumns
from tachisto.export.methods import build_methods_paragraph
from tachisto.export.provenance import build_provenance
from tachisto.reports.document import render_error_document, render_report_document
from tachisto.reports.report import Report

ContentFactory = Callable[[], Iterable[bytes]]
ROW_GENERATORS = {
    "trials.csv": tables.build_trial_rows,
    "other_trials.csv": partial(tables.build_trial_rows, analysed=False),
    "exclusions.csv": tables.iter_exclusion_rows,
    "participants.csv": tables.iter_participant_rows,
    "replies.csv": tables.iter_reply_rows,
    "repeat_answers.csv": tables.iter_repeat_answer_rows,
    "timing.csv": tables.iter_timing_rows,
    "trial_lists.csv": tables.iter_trial_list_rows,
    "answer_keys.csv": tables.iter_answer_key_rows,
    "synonyms.csv": tables.iter_synonym_rows,
    "decisions.csv": tables.iter_decision_rows,
    "probabilities.csv": tables.iter_probability_rows,
    "photos.csv": tables.iter_photo_rows,
}
TRIAL_TABLES = ("trials.csv", "other_trials.csv")
IMPORTED_TABLES = ("trials.csv", "other_trials.csv", "exclusions.csv", "synonyms.csv")


class ExportBundle:
    def __init__(self, study: Study, include_recruiter_ids: bool = False) -> None:
        if study.state == Study.State.BUILDING:
            raise UserError(f"{study.slug} is still being built. Export it when that is done.")
        self.study = study
        self.table_builder = ModelTrialTableBuilder(study)
        self.columns = {
            name: columns
            for name, columns in codebook.COLUMNS_BY_TABLE.items()
            if not study.is_imported or name in IMPORTED_TABLES
        }
        self.imported_columns = ImportedColumns(
            study, codebook.COLUMNS_BY_TABLE["other_trials.csv"], include_recruiter_ids
        )
        for name in TRIAL_TABLES:
            self.columns[name] = {**self.columns[name], **self.imported_columns.descriptions}
        if include_recruiter_ids and "participants.csv" in self.columns:
            self.columns["participants.csv"] = {
                **self.columns["participants.csv"],
                **codebook.RECRUITER_COLUMNS,
            }

    def list_documents(self) -> dict[str, ContentFactory]:
        """Map the name of each file, except the frames, to its content factory."""
        study = self.study
        files: dict[str, ContentFactory] = {
            "README.md": lambda: _encode_text(
                render_to_string("exporting/README.md", {"study": study})
            ),
            "codebook.csv": self._stream_codebook,
            **{name: partial(self._stream_table, name) for name in self.columns},
            "stimuli.json": lambda: _stream_json_list(tables.iter_stimulus_rows(study)),
            "methods.txt": lambda: _encode_text(build_methods_paragraph(self.table_builder) + "\n"),
            "provenance.json": lambda: _encode_json(build_provenance(study)),
        }
        if not study.is_imported:
            files["other_stimuli.json"] = lambda: _stream_json_list(
                tables.iter_stimulus_rows(study, is_main=False)
            )
            files["design.toml"] = partial(_encode_text, study.design_toml)
        if not study.is_labelling:
            files["report.json"] = self._render_report_json
            files["report.html"] = self._render_report_html
        for version, consent_text in study.consents.order_by("pk").values_list("version", "text"):
            files[f"consent/{version}.md"] = partial(_encode_text, consent_text)
        return files

    def list_frames(self, file_name: str = "") -> dict[str, ContentFactory]:
        """Map frame file names to content factories. `file_name` limits them to one stimulus's."""
        timelines = Stimulus.objects.filter(target__study=self.study).values_list("frames")
        if file_name:
            timelines = timelines.filter(frames__icontains=PurePosixPath(file_name).name)[:1]
        names = {frame["file"] for (frames,) in timelines.iterator() for frame in frames} - {None}
        return {name: partial(_read_stored_file, name) for name in sorted(names)}

    def _stream_table(self, name: str) -> Iterator[bytes]:
        rows = ROW_GENERATORS[name](self.table_builder)  # type: ignore[operator]
        chunks = (
            self.imported_columns.append_columns(rows)
            if name in TRIAL_TABLES
            else _batch_into_dataframes(rows)
        )
        columns = list(self.columns[name])
        output_chunks = (
            chunk.assign(study=self.study.slug).reindex(columns=columns) for chunk in chunks
        )
        return map(str.encode, iter_csv_chunks(output_chunks))

    def _stream_codebook(self) -> Iterator[bytes]:
        rows = [
            (name, column, description)
            for name, columns in self.columns.items()
            for column, description in columns.items()
        ]
        return map(
            str.encode, iter_csv_chunks(pd.DataFrame(rows, columns=["file", "column", "meaning"]))
        )

    def _render_report_json(self) -> list[bytes]:
        """Render report.json, or the analysis error, so that the trials are still exported."""
        try:
            return _encode_json(self._report.as_dict())
        except UserError as error:
            return _encode_json({"error": str(error)})

    def _render_report_html(self) -> list[bytes]:
        try:
            return _encode_text(render_report_document(self._report))
        except UserError as error:
            return _encode_text(render_error_document(self.study, str(error)))

    @cached_property
    def _report(self) -> Report:
        """The report, built from the tables' rows so that all agree while answers arrive."""
        return Report(self.study, table_builder=self.table_builder)


def _batch_into_dataframes(rows: tables.Rows) -> Iterator[pd.DataFrame]:
    """Yield `rows` as at least one DataFrame, so that an empty table keeps its header."""
    batches = batched(rows, ROWS_PER_CHUNK, strict=False)
    for batch in chain([next(batches, ())], batches):
        yield pd.DataFrame(list(batch), dtype=object)


def _encode_text(text: str) -> list[bytes]:
    return [text.encode()]


def _read_stored_file(name: str) -> list[bytes]:
    try:
        return [read_stored_file(name)]
    except FileNotFoundError:
        raise UserError(f"{name} is missing from storage. Restore it from a backup.") from None


def _encode_json(value: Any) -> list[bytes]:
    return _encode_text(json.dumps(value, indent=1, sort_keys=True, ensure_ascii=False) + "\n")


def _stream_json_list(rows: tables.Rows) -> Iterator[bytes]:
    yield b"["
    for index, row in enumerate(rows):
        yield f"{',' * bool(index)}\n{json.dumps(row, ensure_ascii=False)}".encode()
    yield b"\n]\n"
