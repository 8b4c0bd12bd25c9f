"""Classify an imported session as a duplicate, a correction, or another participant's.

File names are not used in the comparison.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from psychophysics.errors import UserError
from psychophysics.trial_import.trial_files import ExtraCells, ParsedTrial
from psychophysics.trial_table.matching import MAX_PATH_DEPTH, get_image_key

# Numbered names, such as "s1", collide between labs far more often than others.
NUMBERED_NAME = re.compile(
    r"(s|p|pp|vp|id|sub|subj|subject|participant|obs|observer)?[\W_]*\d{1,4}", re.IGNORECASE
)
SESSION_COLUMNS = ("session", "day")
# model-vs-human's files say 0 where an experiment has no conditions.
NO_CONDITION = {"", "0"}
# Stored sessions can have names from which this prefix was removed, whatever the file's format.
TRUNCATED_PREFIX = re.compile(r"^\d+_(?:[^_]+_){4}\d+_(?=.)")
ALIGNMENT_ROW_COUNT = 3


@dataclass(eq=False)
class ObserverSession:
    """A stored session, or one that is about to be stored, in which case `pk` is None."""

    observer: str
    kind: str
    group: str
    source: str
    file_digest: str
    trials: list[ParsedTrial]
    extras: list[ExtraCells]
    pk: int | None = None
    import_number: int | None = None

    @cached_property
    def trial_counts(self) -> Counter[ParsedTrial]:
        return Counter(self.trials)

    @cached_property
    def labels(self) -> set[tuple[str, str]]:
        """The values of the file's own session columns."""
        return {
            (key, extra[key]) for extra in self.extras for key in SESSION_COLUMNS if key in extra
        }

    @cached_property
    def has_stimuli(self) -> bool:
        return any(trial.stimulus for trial in self.trials)

    @cached_property
    def response_times(self) -> Counter[float]:
        """Response time counts, which identify a session. Empty if the times are constant."""
        time_counts = Counter(trial.rt_ms for trial in self.trials if trial.rt_ms is not None)
        return time_counts if len(time_counts) > 1 else Counter()

    @cached_property
    def stimulus_keys(self) -> list[str]:
        return [get_image_key(trial.stimulus).replace("\\", "/") for trial in self.trials]

    @cached_property
    def outcomes(self) -> list[tuple[str, bool | None, float | None]]:
        return [(trial.answer, trial.correct, trial.rt_ms) for trial in self.trials]

    def count_by(self, key: Callable[[ParsedTrial], Hashable]) -> Counter[Hashable]:
        return Counter(map(key, self.trials))


def list_new_trial_indices(
    new_session: ObserverSession, earlier_sessions: Sequence[ObserverSession], is_addition: bool
) -> list[int]:
    """Return the trial indices of `new_session`, omitting trials that are already imported.

    Two real sessions can have equal verdicts. So with `is_addition`, only equal response times or
    an identical file identify a duplicate in `earlier_sessions`.
    """
    if any(
        new_session.file_digest == old_session.file_digest
        and new_session.trials == old_session.trials
        for old_session in earlier_sessions
    ):
        return []
    earlier_sessions = [
        old_session
        for old_session in earlier_sessions
        if not _has_different_labels(new_session, old_session)
    ]
    if new_session.response_times:
        if is_addition and any(
            new_session.outcomes == old_session.outcomes
            and new_session.stimulus_keys != old_session.stimulus_keys
            for old_session in earlier_sessions
        ):
            return []
        known_counts = Counter(
            trial
            for old_session in earlier_sessions
            if old_session.trial_counts <= new_session.trial_counts
            or new_session.trial_counts <= old_session.trial_counts
            if old_session.response_times or len(earlier_sessions) > 1 or not is_addition
            for trial in old_session.trials
        )
        indices = []
        for index, trial in enumerate(new_session.trials):
            known_counts[trial] -= 1
            if known_counts[trial] < 0:
                indices.append(index)
        return indices
    start_index = 0
    if not is_addition:
        if any(new_session.trials == old_session.trials for old_session in earlier_sessions):
            return []
        known_trials = [trial for old_session in earlier_sessions for trial in old_session.trials]
        if new_session.has_stimuli and new_session.trials[: len(known_trials)] == known_trials:
            start_index = len(known_trials)
    return list(range(start_index, len(new_session.trials)))


def check_additional_session(
    name: str, new_session: ObserverSession, earlier_sessions: Sequence[ObserverSession]
) -> None:
    """Raise a `UserError` if `new_session` could be a corrected copy or another participant's."""
    for old_session in earlier_sessions:
        if _has_different_labels(new_session, old_session):
            continue
        has_common_condition = bool(
            new_session.count_by(_get_condition) & old_session.count_by(_get_condition)
        )
        if _has_same_cells(new_session, old_session) or _has_same_response_times(
            new_session, old_session
        ):
            conflict_description = (
                f"already has trials similar to those in {new_session.source},"
                f" from {old_session.source}"
            )
        elif (
            has_common_condition and new_session.kind == "person" and NUMBERED_NAME.fullmatch(name)
        ):
            conflict_description = f"is in both {old_session.source} and {new_session.source}"
        else:
            continue
        raise UserError(
            f"{name!r} {conflict_description}. Replace the earlier trials (--replace), add these "
            "as a further "
            "session of the same observer (--add), or as another observer's (--separate)."
        )


def select_replaced_sessions(
    name: str,
    new_session: ObserverSession,
    batch: Sequence[ObserverSession],
    stored_sessions: Sequence[ObserverSession],
) -> list[ObserverSession]:
    """Return the `stored_sessions` that `new_session` corrects.

    `batch` holds the observer's sessions in this import, including `new_session`.
    """
    candidates = [
        old_session for old_session in stored_sessions if _is_similar(new_session, old_session)
    ]
    for criterion in (
        lambda old_session: _has_same_response_times(new_session, old_session),
        lambda old_session: old_session.group == new_session.group,
        lambda old_session: _is_correction(new_session, old_session),
    ):
        candidates = list(filter(criterion, candidates)) or candidates
    if not any(_is_correction(new_session, old_session) for old_session in candidates):
        for old_session in candidates:
            if not any(_is_correction(session, old_session) for session in batch):
                raise UserError(
                    f"{name!r} has similar stimuli in {new_session.source} and "
                    f"{old_session.source}, but neither the same response times nor the same "
                    "stimuli in the same conditions and sizes, so --replace could delete another "
                    "session. Import a further session with --add, or remove the observer on the "
                    "admin's import page first."
                )
        candidates = []
    duplicates = [
        other_session
        for other_session in batch
        if other_session is new_session or _is_duplicate(new_session, other_session)
    ]
    is_one_observer = len({old_session.observer for old_session in candidates}) <= 1
    if len(duplicates) > 1:
        if is_one_observer and len(duplicates) == sum(
            _is_duplicate(new_session, old_session) for old_session in stored_sessions
        ):
            return candidates
        raise UserError(
            f"{name!r} has similar trials in "
            f"{', '.join(session.source for session in duplicates)}. "
            "With --replace, import only one of these files."
        )
    # An extended file is stored in parts, which together are no longer than the file.
    is_within_length = sum(len(old_session.trials) for old_session in candidates) <= len(
        new_session.trials
    )
    if len(candidates) > 1 and not (is_one_observer and is_within_length):
        raise UserError(
            f"{name!r} has {len(candidates)} sessions that {new_session.source} could replace, "
            "from "
            f"{', '.join(old_session.source for old_session in candidates)}. Import all of that "
            "observer's files "
            "with --replace, or remove the observer on the admin's import page first."
        )
    return candidates


def _is_similar(new_session: ObserverSession, old_session: ObserverSession) -> bool:
    if _has_different_labels(new_session, old_session):
        return False
    if _has_same_response_times(new_session, old_session):
        return True
    if not (new_session.has_stimuli and old_session.has_stimuli):
        return _has_majority_overlap(
            new_session.count_by(_get_condition), old_session.count_by(_get_condition)
        )
    return any(
        _has_majority_overlap(
            *map(Counter, _align_stimulus_keys(new_session, old_session, allow_truncation))
        )
        for allow_truncation in (False, True)
    )


def _is_duplicate(new_session: ObserverSession, old_session: ObserverSession) -> bool:
    return not _has_different_labels(new_session, old_session) and _has_same_cells(
        new_session, old_session
    )


def _is_correction(new_session: ObserverSession, old_session: ObserverSession) -> bool:
    """Return whether the sessions share response times or cells, or differ in missing fields."""
    if not _is_similar(new_session, old_session):
        return False
    return (
        _has_same_response_times(new_session, old_session)
        or _has_same_cells(new_session, old_session)
        or (
            new_session.outcomes == old_session.outcomes
            and (
                new_session.has_stimuli != old_session.has_stimuli
                or all(
                    old_trial.condition in {*NO_CONDITION, new_trial.condition}
                    and old_trial.size in {None, new_trial.size}
                    for new_trial, old_trial in zip(
                        new_session.trials, old_session.trials, strict=True
                    )
                )
            )
        )
    )


def _has_same_cells(new_session: ObserverSession, old_session: ObserverSession) -> bool:
    """Return whether most trials have the same stimulus, size and condition."""
    # Different stimuli can have the same truncated name, so the verdicts must be equal too.
    allow_truncation = [trial.correct for trial in new_session.trials] == [
        trial.correct for trial in old_session.trials
    ]
    new_keys, old_keys = _align_stimulus_keys(new_session, old_session, allow_truncation)
    return _has_majority_overlap(
        Counter(zip(new_keys, map(_get_condition, new_session.trials), strict=True)),
        Counter(zip(old_keys, map(_get_condition, old_session.trials), strict=True)),
    )


def _align_stimulus_keys(
    new_session: ObserverSession, old_session: ObserverSession, allow_truncation: bool = False
) -> tuple[list[str], list[str]]:
    """Return each session's keys, shortened to a path suffix that the other session uses."""

    def shorten_keys(keys: list[str], other_keys: list[str]) -> list[str]:
        known_keys, short_keys = set(other_keys), {}
        for key in set(keys) - known_keys:
            segments = key.rsplit("/", MAX_PATH_DEPTH)
            suffixes = ["/".join(segments[index:]) for index in range(1, len(segments))]
            if allow_truncation:
                suffixes.append(TRUNCATED_PREFIX.sub("", key))
            short_keys[key] = next((text for text in suffixes if text and text in known_keys), key)
        return [short_keys.get(key, key) for key in keys]

    new_keys = shorten_keys(new_session.stimulus_keys, old_session.stimulus_keys)
    return new_keys, shorten_keys(old_session.stimulus_keys, new_keys)


def _has_same_response_times(new_session: ObserverSession, old_session: ObserverSession) -> bool:
    """Return whether most response times are equal on the same stimulus or at the same row index.

    Integer milliseconds recur by chance in long sessions, so the values alone are not compared.
    """
    if not (new_session.response_times and old_session.response_times):
        return False
    new_times, old_times = (
        [trial.rt_ms for trial in session.trials] for session in (new_session, old_session)
    )

    def has_same_times(new_keys: Iterable[Hashable], old_keys: Iterable[Hashable]) -> bool:
        new_counts, old_counts = (
            Counter(pair for pair in zip(keys, times, strict=True) if pair[1] is not None)
            for keys, times in ((new_keys, new_times), (old_keys, old_times))
        )
        # A deadline that is stored for every timeout is one value, and identifies no session.
        shared_times = {rt_ms for _, rt_ms in new_counts & old_counts}
        return _has_majority_overlap(new_counts, old_counts) and 2 * len(shared_times) > min(
            len(new_session.response_times), len(old_session.response_times)
        )

    if (
        new_session.has_stimuli
        and old_session.has_stimuli
        and has_same_times(*_align_stimulus_keys(new_session, old_session))
    ):
        return True
    # An extended file is stored in parts, so `old_session` can start at a later row.
    first_times = old_times[:ALIGNMENT_ROW_COUNT]
    start_indices = (
        index
        for index in range(len(new_times))
        if new_times[index : index + ALIGNMENT_ROW_COUNT] == first_times
    )
    return any(
        has_same_times(range(len(new_times)), range(offset, offset + len(old_times)))
        for offset in {0, next(start_indices, 0)}
    )


def _has_different_labels(new_session: ObserverSession, old_session: ObserverSession) -> bool:
    """Whether a session column of both files has no value in common."""
    for column in SESSION_COLUMNS:
        new_labels, old_labels = (
            {pair for pair in session.labels if pair[0] == column}
            for session in (new_session, old_session)
        )
        if new_labels and old_labels and not new_labels & old_labels:
            return True
    return False


def _has_majority_overlap[Key](first_counts: Counter[Key], second_counts: Counter[Key]) -> bool:
    return 2 * (first_counts & second_counts).total() > min(
        first_counts.total(), second_counts.total()
    )


def _get_condition(trial: ParsedTrial) -> Hashable:
    return trial.size, trial.condition
