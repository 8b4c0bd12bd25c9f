"""Parse a trial file in any of the formats in `formats`."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

import pandas as pd

from psychophysics.csv_io import (
    MISSING_VALUE_TOKENS,
    check_decimal_marks,
    normalise_header,
    parse_numbers,
    unescape_cell,
)
from psychophysics.errors import UserError
from psychophysics.json_tables import format_cell
from psychophysics.scoring.words import normalise_level
from psychophysics.trial_import import identifiers
from psychophysics.trial_import.formats import base, detect_format, plain
from psychophysics.trial_import.formats.base import VERDICTS, TrialFormat, parse_verdict
from psychophysics.trial_import.trial_sources import (
    FIELDS,
    MISSING_VALUES,
    RowFilter,
    TrialSource,
    map_unique,
)

KINDS = {
    **dict.fromkeys(["person", "people", "human", "participant", ""], "person"),
    "model": "model",
}
MAX_CELL_LENGTH = 2000
MAX_NAME_LENGTHS = {"observer": 200, "observer_group": 100}
MAX_SIZE = 10**6
UNNAMED_CONDITION = "unspecified"
# model-vs-human's trial, experiment, subject, condition, category and counter.
TRIAL_PREFIX = re.compile(r"\d+_[^_]+_(?P<subject>[^_]+)_[^_]+_(?P<category>[^_]+)_\d+_(?=.)")
SUBJECT_CODE = re.compile(r"s\d\d|dnn")
IMAGE_SOURCE = re.compile(r"""<img\b[^<>]*?\bsrc\s*=\s*(?:"([^"<>]+)"|'([^'<>]+)'|([^\s<>]+))""")

type ExtraCells = dict[str, str]


class ParsedTrial(NamedTuple):
    stimulus: str
    target: str
    category: str
    size: int | None
    condition: str
    answer: str
    correct: bool | None
    rt_ms: float | None
    excluded: str


@dataclass
class TrialFile:
    """A file's trials by observer, with its skipped rows and the origin of each column."""

    name: str
    digest: str
    trial_format: TrialFormat
    skipped_rows: Counter[str]  # by reason
    error_message: str = ""  # why no row could be read as a trial
    origins: dict[str, str] = field(default_factory=dict)
    extra_columns: dict[str, str] = field(default_factory=dict)  # `ExtraCells` key -> header
    identifying_columns: list[str] = field(default_factory=list)
    has_identifying_observers: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    sessions: list[FileSession] = field(default_factory=list)


@dataclass
class FileSession:
    """One observer's trials in one file. `extras` has the other cells of each trial."""

    file: TrialFile = field(repr=False, compare=False)
    observer: str
    kind: str
    group: str
    trials: list[ParsedTrial] = field(default_factory=list)
    extras: list[ExtraCells] = field(default_factory=list)


def read_trials(
    data: bytes,
    file_name: str,
    models: Collection[str] = (),
    condition: str = "",
    mapping: Mapping[str, str] | None = None,
    filters: Sequence[RowFilter] = (),
) -> TrialFile:
    """Parse one file. `models` names the model observers, and `condition` overrides the file's."""
    source = TrialSource(data, file_name, mapping or {})
    trial_format = detect_format(source)
    _choose_columns(source, trial_format)
    source.apply_filters(filters)
    trial_format.select_trials(source)
    if condition:
        source.set_field("condition", source.get_column("") + condition.strip(), "--condition")
    skipped_rows = Counter(source.skip_reasons[~source.is_retained].tolist())
    digest = sha256(file_name.encode(errors="replace") + b"\0" + data).hexdigest()
    if error_message := _describe_missing_fields(source):
        if not trial_format.is_event_log:
            raise UserError(error_message)
        # Experiment software also saves the runs that ended before their first trial.
        skipped_rows = Counter({f"{file_name} has no scored trial": len(source.table)})
        return TrialFile(file_name, digest, trial_format, skipped_rows, error_message=error_message)
    source.cells = {key: cells[source.is_retained] for key, cells in source.cells.items()}
    if trial_format.is_event_log:
        _adapt_experiment_variables(source)
    rows = _parse_fields(source, trial_format)
    rows["kind"] = rows["kind"].mask(rows["observer"].isin(models), "model")

    extra_table = source.table.loc[source.is_retained, _list_extra_columns(source)]
    file = TrialFile(
        name=file_name,
        digest=digest,
        trial_format=trial_format,
        origins=source.origins,
        extra_columns={column: source.headers[column] for column in extra_table},
        identifying_columns=[
            column
            for column in extra_table
            if identifiers.is_identifying_header(column)
            or identifiers.contains_identifier(extra_table[column].unique())
        ],
        has_identifying_observers=identifiers.is_identifying_header(
            source.field_columns.get("observer", "")
        ),
        skipped_rows=skipped_rows,
        counts=+source.counts,
    )
    extras: list[ExtraCells] = [{} for _ in extra_table.index]
    for column in extra_table:
        for extra, cell in zip(extras, map_unique(extra_table[column], unescape_cell), strict=True):
            if cell:
                extra[column] = cell
    sessions: dict[tuple[str, str, str], FileSession] = {}
    keys = zip(rows["observer"], rows["kind"], rows["observer_group"], strict=True)
    trials = map(ParsedTrial, *(rows[key].tolist() for key in ParsedTrial._fields), strict=True)
    for key, trial, extra in zip(keys, trials, extras, strict=True):
        if key not in sessions:
            sessions[key] = FileSession(file, *key)
        sessions[key].trials.append(trial)
        sessions[key].extras.append(extra)
    file.sessions = list(sessions.values())
    return file


def _choose_columns(source: TrialSource, trial_format: TrialFormat) -> None:
    source.apply_mapping()
    for key, columns in {**FIELDS, **trial_format.headers}.items():
        if key.startswith("rt_") and {"rt_ms", "rt_s"} & {*source.cells, *source.mapping}:
            continue
        if trial_format.is_event_log:
            source.use_first_filled(key, columns)
        elif key not in source.mapping and (
            matching_columns := [column for column in columns if column in source.table]
        ):
            if list(map(normalise_header, source.headers.values())).count(matching_columns[0]) > 1:
                raise UserError(
                    f"{source.name} has two columns named {matching_columns[0]!r}. Rename or "
                    "remove one."
                )
            source.use_column(key, matching_columns[0])


def _describe_missing_fields(source: TrialSource) -> str:
    if "observer" not in source.cells:
        return (
            f"{source.name} has no column 'observer', only {source.list_headers()}. "
            "Name the one that has the observers with --map observer=COLUMN."
        )
    if "correct" not in source.cells and not {"answer", "category"} <= set(source.cells):
        return (
            f"{source.name} does not say which trials were correct. Add a column `correct`, or "
            f"the columns `answer` and `category`, or name them with --map. "
            f"It has {source.list_headers()}."
        )
    return ""


def _adapt_experiment_variables(source: TrialSource) -> None:
    """Unset an invalid `size` or `kind`, and fill in condition and stimulus names.

    An experiment's variable of either name can mean anything, and is then only an extra column.
    So is `target`, such as present or absent, unless it is mapped.
    """
    if "target" not in source.mapping:
        source.unset_field("target")
    validators = {
        "size": lambda cell: cell.lower() in MISSING_VALUES or normalise_level(cell).isdecimal(),
        "kind": lambda cell: cell.lower() in KINDS,
    }
    for key, is_valid in validators.items():
        if key not in source.mapping and not all(map(is_valid, source.get_field(key).unique())):
            source.unset_field(key)
    if "condition" in source.cells:
        is_named = map_unique(source.cells["condition"], _parse_condition) != ""
        if is_named.any():
            conditions = source.cells["condition"]
            source.cells["condition"] = conditions.where(is_named, UNNAMED_CONDITION)
            source.counts[f"have no condition, and are in {UNNAMED_CONDITION!r}"] += int(
                (~is_named).sum()
            )
    if "stimulus" in source.cells:
        _convert_field(
            source, "stimulus", map_unique(source.cells["stimulus"], _derive_stimulus_name)
        )


def _parse_fields(source: TrialSource, trial_format: TrialFormat) -> dict[str, pd.Series]:
    """Return a column per `ParsedTrial` field, and `observer`, `kind` and `observer_group`."""

    def get_cells(key: str) -> pd.Series:
        return (
            source.cells[key] if key in source.cells else source.get_field(key)[source.is_retained]
        )

    category = map_unique(get_cells("category"), _parse_label)
    if trial_format is not plain.EXPORT:
        _convert_field(source, "answer", map_unique(get_cells("answer"), _unwrap_answer))
        is_model_vs_human = trial_format is plain.MODEL_VS_HUMAN
        stimulus_categories = zip(get_cells("stimulus").tolist(), category.tolist(), strict=True)
        names = [
            _remove_trial_prefix(name, label if is_model_vs_human else "")
            for name, label in stimulus_categories
        ]
        _convert_field(source, "stimulus", pd.Series(names, category.index, dtype=object))
    for key, cells in source.cells.items():
        max_length = MAX_NAME_LENGTHS.get(key, MAX_CELL_LENGTH)
        is_too_long = map_unique(cells, len) > max_length
        source.reject_rows(is_too_long, f"{key} has over {max_length} characters. Shorten it.")
    source.reject_rows(get_cells("observer") == "", "observer is empty. Name one on every row.")
    if "simulated" in source.table and not trial_format.is_event_log:
        source.reject_rows(
            map_unique(source.table["simulated"], parse_verdict).eq(True) & source.is_retained,
            "this trial is simulated, and cannot be imported. Remove it.",
        )
    verdicts = {**VERDICTS, "": None}
    correct = _parse_choice(source, "correct", get_cells("correct"), verdicts, "1 or 0")
    source.reject_rows(
        correct.isna() & ((category == "") | ("answer" not in source.cells)),
        "nothing says whether this trial was correct. Fill in `correct`, or `answer` and "
        "`category`, or leave such rows out with --where.",
    )
    source.reject_rows(
        correct.isna() & map_unique(get_cells("answer"), _has_several_answers).astype(bool),
        "answer is a JSON value with several answers. Put the one to be scored in its own column.",
    )
    if trial_format is not plain.EXPORT:
        _reject_unscored_keys(source, get_cells("answer")[correct.isna()], category)
    size = parse_numbers(get_cells("size"), source.table, source.name)
    source.reject_rows(
        size.notna() & ((size % 1 != 0) | ~size.between(0, MAX_SIZE)),
        "size is not a non-negative integer. Use one, or omit it with --map size=.",
    )
    if source.origins.get("condition") != "--condition":
        check_decimal_marks(get_cells("condition"), source.table, source.name)
    rt_ms = _parse_response_times(source)
    return {
        "observer": map_unique(get_cells("observer"), unescape_cell),
        "kind": _parse_choice(source, "kind", get_cells("kind"), KINDS, "person or model"),
        "observer_group": map_unique(get_cells("observer_group"), _parse_text),
        "stimulus": map_unique(get_cells("stimulus"), _parse_text),
        "target": map_unique(get_cells("target"), _parse_text),
        "category": category,
        "size": size.astype("Int64").astype(object).where(size.notna(), None),
        "condition": map_unique(get_cells("condition"), _parse_condition),
        "answer": map_unique(get_cells("answer"), unescape_cell),
        "correct": correct,
        "rt_ms": rt_ms.astype(object).where(rt_ms.notna(), None),
        "excluded": map_unique(get_cells("excluded"), _parse_exclusion),
    }


def _reject_unscored_keys(source: TrialSource, cells: pd.Series, categories: pd.Series) -> None:
    """Reject answers without a verdict that are keys or button indices, and not `categories`."""
    answers = base.list_answers(cells)
    if not base.has_only_keys(answers):
        return
    # Letters and digits can be categories. An empty `--map correct=` confirms that they are.
    min_share = 0 if source.mapping.get("correct") == "" else 0.5
    if answers.isin(base.list_answers(categories)).mean() <= min_share:
        raise UserError(
            f"{source.name}: the answers are key names or button indices, such as "
            f"{answers.iloc[0]!r}, which cannot be compared with `category`. Name a column of "
            "verdicts with --map correct=COLUMN, or of category names with --map answer=COLUMN."
        )


def _parse_response_times(source: TrialSource) -> pd.Series:
    key = "rt_s" if "rt_s" in source.cells else "rt_ms"
    if key not in source.cells:
        return pd.Series(float("nan"), source.table.index[source.is_retained])
    cells = source.cells[key]
    if (
        source.mapping.get(key)
        and key == "rt_ms"
        and plain.compute_median_time(cells) < plain.MAX_MEDIAN_S
    ):
        raise UserError(
            f"{source.name}: {cells.name} is too small for milliseconds. "
            f"For seconds, use --map rt_s={cells.name}."
        )
    times_ms = parse_numbers(cells, source.table, source.name)
    if key == "rt_s":
        times_ms = (times_ms * 1000).round(3)
    source.counts["have a negative response time, which is stored as missing"] += int(
        (times_ms < 0).sum()
    )
    return times_ms.mask(times_ms < 0)


def _list_extra_columns(source: TrialSource) -> list[str]:
    """List every column but those that are stored, as they are, in the field of their name."""
    stored_columns = {key for key, column in source.field_columns.items() if key == column} - {
        "rt_s"
    }
    return [column for column in source.table if column not in stored_columns]


def _convert_field(source: TrialSource, key: str, cells: pd.Series) -> None:
    """Replace the cells of field `key`. If any differs, the file's column is kept as an extra."""
    if key in source.cells and cells.tolist() != source.cells[key].tolist():
        source.set_field(key, cells, source.origins[key])


def _derive_stimulus_name(cell: str) -> str:
    """Return the file name of HTML that shows one image, and a digest of other long text."""
    if len(sources := IMAGE_SOURCE.findall(cell)) == 1:
        cell = "".join(sources[0])
    return cell if len(cell) <= MAX_CELL_LENGTH else sha256(cell.encode()).hexdigest()[:16]


def _remove_trial_prefix(name: str, category: str) -> str:
    """Remove model-vs-human's prefix, known by its subject code or by the row's `category`."""
    match = TRIAL_PREFIX.match(name)
    if match and (SUBJECT_CODE.fullmatch(match["subject"]) or match["category"] == category):
        return name[match.end() :]
    return name


def _list_json_answers(cell: str) -> list[str] | None:
    """List the values of a JSON object or array, such as jsPsych's `{"Q0": "dog"}`."""
    if cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
            return list(map(format_cell, value.values() if isinstance(value, dict) else value))
    return None


def _unwrap_answer(cell: str) -> str:
    answers = _list_json_answers(cell)
    return cell if answers is None or len(answers) > 1 else "".join(answers)


def _has_several_answers(cell: str) -> bool:
    return len(_list_json_answers(cell) or ()) > 1


def _parse_text(cell: str) -> str:
    return "" if cell.lower() in MISSING_VALUES else unescape_cell(cell)


def _parse_label(cell: str) -> str:
    return normalise_level(_parse_text(cell))


def _parse_condition(cell: str) -> str:
    """Parse a condition name. `null` is retained, since it is a common name for a baseline."""
    return cell if cell.lower() == "null" else _parse_label(cell)


def _parse_exclusion(cell: str) -> str:
    """Return the exclusion reason, or "", for a `cell` that holds a reason or a boolean."""
    if cell.lower() in MISSING_VALUE_TOKENS:
        return ""
    is_excluded = parse_verdict(cell)
    if is_excluded is None:
        return unescape_cell(cell)
    return "marked in the imported file" if is_excluded else ""


def _parse_choice(
    source: TrialSource,
    key: str,
    cells: pd.Series,
    value_by_word: Mapping[str, object],
    allowed_values: str,
) -> pd.Series:
    words = map_unique(cells, lambda cell: _parse_label(cell).lower())
    is_unknown = ~words.isin(list(value_by_word))
    if is_unknown.any():
        value = cells[is_unknown].iloc[0]
        source.reject_rows(
            is_unknown,
            f"{key} is {value!r}. Write {allowed_values}, or name another column with --map.",
        )
    return map_unique(words, value_by_word.get)
