"""Summarise an import, with counts of the trials that it skipped, merged or changed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from psychophysics.models import Study
from psychophysics.text_formatting import MAX_LISTED_NAMES, format_count, format_names
from psychophysics.trial_import.formats import plain
from psychophysics.trial_import.trial_files import TrialFile


@dataclass
class ImportSummary:
    study: Study
    files: list[TrialFile]
    trial_count: int = 0
    duplicate_count: int = 0  # were in the study already
    replaced_count: int = 0
    unmatched_session_count: int = 0  # replaced nothing, despite --replace
    skipped_rows: Counter[str] = field(default_factory=Counter)  # by reason
    excluded_trials: Counter[str] = field(default_factory=Counter)  # by reason
    observers: dict[str, str] = field(default_factory=dict)  # name -> kind
    additional_sessions: list[str] = field(default_factory=list)  # their observers
    separated_observers: set[str] = field(default_factory=set)
    pseudonyms: set[str] = field(default_factory=set)
    image_count: int = 0
    matched_image_count: int = 0
    matched_trial_count: int = 0

    def format_lines(self) -> list[str]:
        return [
            f"Imported {self.trial_count:,} trials into {self.study.slug}.",
            *self.list_details(),
        ]

    def list_details(self) -> list[str]:
        return [
            *self._describe_observers(),
            *self._describe_rows(),
            *self._describe_columns(),
            *self._describe_matches(),
        ]

    def _describe_observers(self) -> Iterable[str]:
        for kind, label in (("person", "People"), ("model", "Models")):
            if names := [name for name in self.observers if self.observers[name] == kind]:
                yield f"{label} ({len(names)}): {format_names(names)}."
        for names, description in (
            (self.additional_sessions, "Further sessions of observers who had one"),
            (sorted(self.separated_observers), "Separated from observers of the same name"),
        ):
            if names:
                yield f"{description} ({len(names):,}): {format_names(dict.fromkeys(names))}."
        if self.pseudonyms:
            yield f"Gave pseudonyms to {len(self.pseudonyms):,} observers named by a personal ID."

    def _describe_rows(self) -> Iterable[str]:
        if self.replaced_count:
            yield f"Removed {self.replaced_count:,} earlier trials that they replace."
        if self.unmatched_session_count:
            yield f"{format_count(self.unmatched_session_count, 'session')} replaced nothing."
        if self.duplicate_count:
            yield f"Skipped {self.duplicate_count:,} trials that were there already."
        for reason, count in self.skipped_rows.items():
            yield f"Skipped {format_count(count, 'row')}: {reason}."
        for reason, count in self.excluded_trials.most_common(MAX_LISTED_NAMES):
            yield f"{count:,} trials are kept but not analysed: {reason}."
        for description, count in sum((file.counts for file in self.files), Counter()).items():
            yield f"{count:,} trials {description}."

    def _describe_columns(self) -> Iterable[str]:
        descriptions = []
        for file in self.files:
            pairs = [f"{key} from {name}" for key, name in file.origins.items() if key != name]
            if file.sessions and (pairs or file.trial_format is not plain.TABLE):
                descriptions.append(f"Read as {'; '.join([file.trial_format.name, *pairs])}.")
        yield from list(dict.fromkeys(descriptions))[:MAX_LISTED_NAMES]
        columns = {key: None for file in self.files for key in file.extra_columns}
        if columns:
            yield f"Kept {len(columns):,} more columns: {format_names(columns)}."
        if identifying_columns := {
            key: None for file in self.files for key in file.identifying_columns
        }:
            yield (
                f"{len(identifying_columns):,} of them can identify a participant, and are "
                "exported only with "
                f"--recruiter-ids: {format_names(identifying_columns)}."
            )

    def _describe_matches(self) -> Iterable[str]:
        if not self.image_count:
            return
        is_built = not self.study.is_imported
        yield (
            f"Matched {self.matched_image_count:,} of {self.image_count:,} images "
            f"({self.matched_trial_count:,} trials) with "
            + ("the study's stimuli." if is_built else "those of other observers.")
        )
        if is_built and self.matched_image_count < self.image_count:
            yield (
                "The others are kept, but no model here has seen them. To match, a trial needs "
                "a main target's photo as its stimulus, and one of the conditions "
                f"{format_names(self.study.design.condition_names)} (--condition)."
            )
