"""Decide, without writing anything, which sessions an import adds and which it replaces."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import PurePosixPath
from typing import Literal

from psychophysics.errors import UserError
from psychophysics.models import ImportedSession
from psychophysics.reserved_names import PEOPLE
from psychophysics.text_formatting import format_names
from psychophysics.trial_import import identifiers, replacing
from psychophysics.trial_import.replacing import ObserverSession
from psychophysics.trial_import.session_storage import NewSession
from psychophysics.trial_import.summary import ImportSummary
from psychophysics.trial_import.trial_files import FileSession, ParsedTrial

OverlapPolicy = Literal["refuse", "add", "replace", "separate"]
MAX_LABEL_LENGTH = 40
MAX_BASE_NAME_LENGTH = 150


class ImportPlan:
    """The sessions to insert and to discard, given the study's `stored_sessions`."""

    def __init__(
        self,
        summary: ImportSummary,
        stored_sessions: Sequence[ImportedSession],
        sessions: Sequence[FileSession],
        overlap: OverlapPolicy,
    ) -> None:
        self.summary, self.overlap, self.stored_sessions = summary, overlap, stored_sessions
        self.new_sessions: list[NewSession] = []
        self.replaced_ids: set[int] = set()
        self._import_number = (
            max((session.import_number for session in stored_sessions), default=0) + 1
        )
        self._used_names = {session.observer for session in stored_sessions} | {
            session.observer for session in sessions
        }
        stems = Counter(PurePosixPath(file.name).stem for file in summary.files)
        stems.update({PurePosixPath(session.source).stem for session in stored_sessions})
        self._repeated_stems = {stem for stem, stem_count in stems.items() if stem_count > 1}
        batches, stored_by_name = defaultdict(list), defaultdict(list)
        for session in sessions:
            batches[session.observer].append(session)
        for row in stored_sessions:
            for name in {row.observer, row.original_observer}:
                stored_by_name[name].append(row)
        for name, batch in batches.items():
            self._plan_observer(name, batch, list(map(_load_session, stored_by_name[name])))

    def _plan_observer(
        self, name: str, batch: list[FileSession], known_sessions: list[ObserverSession]
    ) -> None:
        """Plan the sessions of the observer `name`, which several observers may share."""
        sessions = [
            ObserverSession(
                "",
                file_session.kind,
                file_session.group,
                file_session.file.name,
                file_session.file.digest,
                file_session.trials,
                file_session.extras,
            )
            for file_session in batch
        ]
        if len({(session.file_digest, session.kind) for session in sessions}) > len(
            {session.file_digest for session in sessions}
        ):
            raise _build_kind_error(name)
        if self.overlap == "replace":
            known_sessions = self._plan_replacements(name, sessions, known_sessions)
        for file_session, session in zip(batch, sessions, strict=True):
            is_addition = self.overlap != "refuse"
            indices = replacing.list_new_trial_indices(session, known_sessions, is_addition)
            self.summary.duplicate_count += len(session.trials) - len(indices)
            if not indices:
                continue
            if len(indices) < len(session.trials):
                # The file extends an earlier import, so it belongs to the same observer.
                session.observer = session.observer or next(
                    old_session.observer
                    for old_session in known_sessions
                    if old_session.trials[0] in session.trial_counts
                )
            elif self.overlap == "refuse":
                replacing.check_additional_session(name, session, known_sessions)
            session.observer = session.observer or self._choose_name(file_session, known_sessions)
            self._check_consistency(session, known_sessions)
            known_sessions.append(self._add_session(file_session, session, indices))

    def _plan_replacements(
        self, name: str, sessions: list[ObserverSession], stored_sessions: list[ObserverSession]
    ) -> list[ObserverSession]:
        """Record the replaced sessions, and return the `stored_sessions` that remain."""
        replaced_sessions: set[ObserverSession] = set()
        for session in sessions:
            if selected_sessions := replacing.select_replaced_sessions(
                name, session, sessions, stored_sessions
            ):
                session.observer = selected_sessions[0].observer
                session.import_number = selected_sessions[0].import_number
                session.group = session.group or selected_sessions[0].group
            else:
                self.summary.unmatched_session_count += 1
            replaced_sessions.update(selected_sessions)
        self.replaced_ids.update(
            old_session.pk for old_session in replaced_sessions if old_session.pk
        )
        self.summary.replaced_count += sum(
            len(old_session.trials) for old_session in replaced_sessions
        )
        return [
            old_session for old_session in stored_sessions if old_session not in replaced_sessions
        ]

    def _choose_name(self, file_session: FileSession, known_sessions: list[ObserverSession]) -> str:
        name = file_session.observer
        if file_session.kind == "person" and (
            file_session.file.has_identifying_observers or identifiers.contains_identifier([name])
        ):
            name = identifiers.make_pseudonym(name)
            self.summary.pseudonyms.add(name)
        if not known_sessions:
            return name
        if self.overlap == "separate":
            return self._make_unique_name(name, file_session)
        group_sessions = [
            old_session for old_session in known_sessions if old_session.group == file_session.group
        ]
        names = {old_session.observer for old_session in group_sessions or known_sessions}
        if len(names) > 1:
            raise UserError(
                f"{file_session.observer!r} in {file_session.file.name} could be any of "
                f"{format_names(sorted(names))}. Write that name in the file, or name their "
                "--group, or import another observer with --separate."
            )
        return names.pop()

    def _make_unique_name(self, name: str, file_session: FileSession) -> str:
        path = PurePosixPath(file_session.file.name)
        label = path.parent.name if path.stem in self._repeated_stems else path.stem
        label = _remove_identifiers(file_session.group or label or path.stem, file_session)[
            :MAX_LABEL_LENGTH
        ]
        labels = (label if number == 1 else f"{label} {number}" for number in count(1))
        names = (f"{name[:MAX_BASE_NAME_LENGTH]} ({label})" for label in labels)
        unique_name = next(name for name in names if name not in self._used_names)
        self._used_names.add(unique_name)
        self.summary.separated_observers.add(unique_name)
        return unique_name

    def _check_consistency(
        self, session: ObserverSession, known_sessions: list[ObserverSession]
    ) -> None:
        name = session.observer
        if session.kind == "model" and name.lower() == PEOPLE:
            raise UserError(f"A model cannot be named {name!r}, which is reserved. Rename it.")
        if old_session := next(
            (old_session for old_session in known_sessions if old_session.observer == name), None
        ):
            if old_session.kind != session.kind:
                raise _build_kind_error(name)
            session.group = session.group or old_session.group
            if session.kind == "person" and session.group != old_session.group:
                raise UserError(
                    f"{name!r} is in the groups {old_session.group or 'imported'!r} and "
                    f"{session.group!r}. "
                    "Use two observers (--separate), or replace the earlier trials (--replace)."
                )
            self.summary.additional_sessions.append(name)

    def _add_session(
        self, file_session: FileSession, session: ObserverSession, indices: list[int]
    ) -> ObserverSession:
        trials = [session.trials[index] for index in indices]
        extras = [session.extras[index] for index in indices]
        file, name = file_session.file, session.observer
        row = ImportedSession(
            observer=name,
            original_observer="" if name == file_session.observer else file_session.observer,
            kind=session.kind,
            group=session.group if session.kind == "person" else "",
            source=_remove_identifiers(PurePosixPath(file.name).name, file_session)[-500:],
            file_digest=file.digest,
            extra_columns=list(file.extra_columns.items()),
            identifying_columns=file.identifying_columns,
            import_number=self._import_number
            if session.import_number is None
            else session.import_number,
        )
        self.new_sessions.append((row, trials, extras))
        self.summary.trial_count += len(trials)
        self.summary.observers[name] = session.kind
        self.summary.excluded_trials.update(trial.excluded for trial in trials if trial.excluded)
        return ObserverSession(
            name, session.kind, session.group, file.name, file.digest, trials, extras
        )


def _load_session(row: ImportedSession) -> ObserverSession:
    cells = list(row.trials.order_by("position").values_list("extra", *ParsedTrial._fields))
    return ObserverSession(
        observer=row.observer,
        kind=row.kind,
        group=row.group,
        source=row.source,
        file_digest=row.file_digest,
        trials=[ParsedTrial(*values) for _, *values in cells],
        extras=[extra or {} for extra, *_ in cells],
        pk=row.pk,
        import_number=row.import_number,
    )


def _remove_identifiers(text: str, file_session: FileSession) -> str:
    """Replace identifiers in `text` with pseudonyms. Pavlovia, for one, puts them in file names."""
    if file_session.file.has_identifying_observers:
        text = text.replace(
            file_session.observer, identifiers.make_pseudonym(file_session.observer)
        )
    return identifiers.replace_identifiers(text)


def _build_kind_error(name: str) -> UserError:
    return UserError(
        f"{name!r} is given both as a person and as a model. "
        "Rename one, or replace the earlier trials (--replace)."
    )
