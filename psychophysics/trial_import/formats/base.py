"""The `TrialFormat` definition, and the parsing steps that the formats share."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pandas as pd

from psychophysics.errors import UserError
from psychophysics.scoring.words import normalise_level
from psychophysics.trial_import.trial_sources import FIELDS, TrialSource, map_unique, mark_filled

VERDICTS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "correct", "right", "wahr", "ja"], True),
    **dict.fromkeys(["0", "false", "f", "no", "n", "incorrect", "wrong", "falsch", "nein"], False),
}
OBSERVER_HEADERS = (
    *FIELDS["observer"],
    *("subject_nr", "subj_id", "sub_id", "sub", "pid", "ppid", "run_id"),
    *("prolific_pid", "prolific_id", "prolificid", "workerid", "worker_id", "sona_id"),
)
VERDICT_HEADERS = ("correct", "is_correct", "iscorrect", "corr", "acc", "accuracy")
EXPECTED_ANSWER_HEADERS = (
    *("correct_response", "correctresponse", "correct_resp", "correct_answer", "correctanswer"),
    *("corrans", "corr_ans", "correctans", "correct_ans", "correct_key", "correctkey"),
)
PHASE_HEADERS = (
    *("display", "task", "phase", "block", "block_type", "blocktype", "block_name", "stage"),
    *("test_part", "part", "trial_type", "trialtype", "trial_id", "exp_stage", "sender"),
    "spreadsheet_display",
)
PRACTICE_PATTERN = re.compile(
    r"(?<!non)(?<!non[-_ ])(?<!no[-_ ])(practi[cs]e|(?<![a-z])prac(?![a-z]))"
)
# A character, a key code, a button index or a key name.
KEY_PATTERN = (
    r"[!-~]|\d{1,3}|(?:arrow)?(?:left|right|up|down)|space(?:bar)?|return|enter|esc(?:ape)?|tab"
    r"|[lr]?(?:shift|ctrl|control|alt)|(?:num|numpad|kp|digit|f)_?\d+|key[a-z]|\[\d\]"
    r"|comma|period|slash|semicolon|(?:left|right)_button"
)
PRACTICE_REASON = "practice trial"
NO_RESPONSE_SCREEN = "instructions, fixation or another screen without a response"
NOT_SCORED = "not scored (instructions, fixation, feedback or a question)"


@dataclass(frozen=True)
class TrialFormat:
    name: str
    matches: Callable[[TrialSource], bool]
    # Sets the fields that need more than a header, and skips the rows that are not trials.
    select_trials: Callable[[TrialSource], None]
    # Replaces the entries of `FIELDS`.
    headers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # An event log has rows that are not trials, and its columns are the experimenter's variables.
    is_event_log: bool = True


def parse_verdict(cell: str) -> bool | None:
    return VERDICTS.get(normalise_level(cell).lower())


def mark_correct(source: TrialSource) -> pd.Series:
    return map_unique(source.get_field("correct"), parse_verdict).eq(True)


def mark_any_in_group(row_mask: pd.Series, keys: list[pd.Series]) -> pd.Series:
    """Group rows by `keys`, and mark every row of a group in which `row_mask` has a true value."""
    return row_mask.groupby([key.to_numpy() for key in keys]).transform("any")


def use_verdict_column(source: TrialSource) -> None:
    """Use the first of `VERDICT_HEADERS` that holds only verdicts: `acc` may be a running mean."""
    for column in VERDICT_HEADERS:
        cells = source.get_column(source.find_column(column) or "")
        if all(parse_verdict(cell) is not None for cell in cells[mark_filled(cells)].unique()):
            source.use_first_filled("correct", [column])
    if "category" not in source.cells:
        # Its first invalid cell is reported later.
        source.use_first_filled("correct", ["correct"])


def assign_observers(source: TrialSource, starts_run: pd.Series) -> None:
    """Fill in each row's observer from its run, or else from the file name.

    `starts_run` marks the first row of each participant's run in a file that has several.
    """
    run_numbers = starts_run.cumsum() + (not starts_run.iloc[0])
    _use_participant_code(source, run_numbers)
    observer_names = source.get_field("observer")
    is_filled = mark_filled(observer_names)
    if is_filled.all():
        return
    stem = PurePosixPath(source.name).stem
    default_names = (
        run_numbers.map(lambda run: f"{stem} #{run}") if run_numbers.iloc[-1] > 1 else stem
    )
    observer_names = (
        observer_names.astype(str)
        .where(is_filled)
        .groupby(run_numbers)
        .ffill()
        .groupby(run_numbers)
        .bfill()
    )
    if "observer" in source.cells:
        source.cells["observer"] = observer_names.fillna(default_names)
    else:
        source.set_field("observer", observer_names.fillna(default_names), "the file's name")


def _use_participant_code(source: TrialSource, run_numbers: pd.Series) -> None:
    """Default to `code` as the observer if it is constant in each run, unlike a trigger code."""
    if "observer" in {*source.cells, *source.mapping}:
        return
    codes = source.get_column("code")
    codes = codes[mark_filled(codes)]
    if (codes.groupby(run_numbers[codes.index]).nunique() <= 1).all():
        source.use_first_filled("observer", ["code"])
    elif (codes != codes.shift()).sum() == codes.nunique() <= len(codes) / 2:
        raise UserError(
            f"{source.name}: `code` changes between blocks of rows, so it may name observers or "
            "events. Use --map observer=code, or --map observer= for the file's name."
        )


def mark_first_row(source: TrialSource) -> pd.Series:
    return pd.Series(source.table.index == source.table.index[0], source.table.index)


def get_expected_answers(source: TrialSource) -> pd.Series:
    columns = (source.get_column(column) for column in EXPECTED_ANSWER_HEADERS)
    return next((cells for cells in columns if mark_filled(cells).any()), source.get_column(""))


def list_answers(cells: pd.Series) -> pd.Series:
    """Return the non-missing `cells`, normalised for comparison."""
    answers = map_unique(cells[mark_filled(cells)], lambda cell: normalise_level(cell).lower())
    return answers[answers != "none"].astype(str)


def has_only_keys(answers: pd.Series) -> bool:
    return not answers.empty and bool(answers.drop_duplicates().str.fullmatch(KEY_PATTERN).all())


def has_category_answers(source: TrialSource) -> bool:
    """Return whether the answers are words, of which at least one is a value of `category`."""
    answers = list_answers(source.get_field("answer")[source.is_retained])
    categories = list_answers(source.get_field("category"))
    return bool(answers.isin(categories).any()) and not has_only_keys(
        answers[mark_filled(source.get_field("category"))[answers.index]]
    )


def use_expected_answers(source: TrialSource) -> None:
    """Derive missing verdicts from the expected answer, unless the answers name categories."""
    if "correct" in {*source.cells, *source.mapping} or "answer" not in source.cells:
        return
    expected_answers = get_expected_answers(source)
    is_match = source.cells["answer"].str.lower() == expected_answers.str.lower()
    is_scored = mark_filled(expected_answers)
    # Key codes beside key names never match, and must not read as 0% correct.
    if (is_match & is_scored).any() and not has_category_answers(source):
        verdicts = is_match.map({True: "1", False: "0"}).where(is_scored, "")
        origin = f"{source.origins['answer']} = {source.headers[str(expected_answers.name)]}"
        source.set_field("correct", verdicts, origin)


def skip_unscored_rows(source: TrialSource) -> None:
    """Skip rows without a verdict. Without a verdict column, compare with the expected answer."""
    use_expected_answers(source)
    if field_name := next((name for name in ("correct", "category") if name in source.cells), None):
        cells = source.cells[field_name]
        source.skip_rows(~mark_filled(cells) | (cells == "None"), NOT_SCORED)


def exclude_practice(source: TrialSource, is_practice: pd.Series | None = None) -> None:
    """Mark the trials that the file labels as practice as excluded, unless all of them are."""
    if "excluded" in source.cells or "excluded" in source.mapping:
        return
    if is_practice is None:
        is_practice = pd.Series(False, source.table.index)
    for column in {"practice", "is_practice", "ispractice"} & set(source.table):
        is_practice = is_practice | map_unique(source.table[column], parse_verdict).eq(True)
    for column in set(PHASE_HEADERS) & set(source.table):
        is_practice = is_practice | map_unique(source.table[column], is_practice_name).astype(bool)
    retained_is_practice = is_practice[source.is_retained]
    if retained_is_practice.any() and not retained_is_practice.all():
        reasons = is_practice.map({True: PRACTICE_REASON, False: ""})
        source.set_field("excluded", reasons, "rows labelled as practice")


def is_practice_name(name: str) -> bool:
    return bool(PRACTICE_PATTERN.search(name.lower()))
