"""The trial table: one row for each answer of each observer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from psychophysics.answer_keys.builder import AnswerKeyBuilder
from psychophysics.models import Participant, Study
from psychophysics.scoring import Rule
from psychophysics.trial_table import exclusions
from psychophysics.trial_table.answers import read_answers
from psychophysics.trial_table.columns import (
    concatenate_tables,
    drop_unused_categories,
    look_up_rows,
    repeat_categorical,
    to_categorical,
)
from psychophysics.trial_table.imported import read_imported_trials
from psychophysics.trial_table.labels import collect_labels
from psychophysics.trial_table.scoring import RULE_CODES, RULES, score_trials

COLUMNS = [
    *("observer", "kind", "simulated", "stimulus", "target", "category", "size", "condition"),
    *("answer", "correct", "rule", "rt_ms", "excluded", "role", "position", "submit_ms"),
    "observer_group",
]
ONLINE_GROUP = "online"
IMPORTED_GROUP = "imported"
# Before scoring. `given` is an imported verdict or NaN, and `fault` is a single trial's reason.
RESPONSE_COLUMNS = [
    *(column for column in COLUMNS if column not in ("correct", "rule")),
    *("target_id", "given", "fault", "imported_trial_id"),
]


@dataclass(frozen=True)
class ExclusionCounts:
    """(label, count) rows: the total, the exclusions by each rule, and the number analysed."""

    participants: list[tuple[str, int]]
    trials: list[tuple[str, int]]


class TrialTableBuilder:
    """Build a study's trial table. Answers are read once and scored on demand."""

    def __init__(self, study: Study, include_times: bool = True) -> None:
        """Without `include_times`, participants' response times are not read."""
        self.study, self.include_times = study, include_times

    @cached_property
    def keys(self) -> AnswerKeyBuilder:
        return AnswerKeyBuilder(self.study, collect_labels(self.study))

    def build_table(self, strict: bool = False, include_excluded: bool = False) -> pd.DataFrame:
        """Return the scored main trials that are analysed.

        `include_excluded` adds the valid trials of excluded participants.
        """
        rows = self.responses
        return self.score_responses(rows[exclusions.is_analysed(rows, include_excluded)], strict)[
            COLUMNS
        ]

    def score_responses(self, rows: pd.DataFrame, strict: bool = False) -> pd.DataFrame:
        """Add the columns `correct` and `rule` to `rows`, a subset of `responses`."""
        rows = rows.reset_index(drop=True)
        has_given_verdict = rows["given"].notna().to_numpy()
        correct = (rows["given"] == 1).to_numpy(copy=True)
        rule = RULES.take(np.full(len(rows), RULE_CODES[Rule.GIVEN]))
        for kind in rows["kind"].cat.categories:
            needs_scoring = (rows["kind"] == kind).to_numpy() & ~has_given_verdict
            unscored_rows = rows.loc[needs_scoring, ["target_id", "category", "answer"]]
            verdicts = score_trials(unscored_rows, self.keys, strict, is_model=kind == "model")
            correct[needs_scoring], rule[needs_scoring] = (
                verdicts["correct"],
                verdicts["rule"].array,
            )
        rows = rows.assign(correct=correct, rule=rule)
        categorical_columns = rows.select_dtypes("category")
        return rows.assign(
            **{
                name: drop_unused_categories(categorical_columns[name])
                for name in categorical_columns
            }
        )

    @cached_property
    def responses(self) -> pd.DataFrame:
        """Every trial of every observer, unscored, in an order independent of the database."""
        tables = self._list_response_tables()
        if not tables or self.study.imported_sessions.exists():
            used_names = {name for table in tables for name in table["observer"].unique()}
            tables.append(read_imported_trials(self.study, used_names))
        nonempty_tables = [table for table in tables if len(table)] or tables[-1:]
        nonempty_tables = [
            table.assign(imported_trial_id=table.get("imported_trial_id", 0))
            for table in nonempty_tables
        ]
        rows = concatenate_tables(
            [_assign_observer_group(table)[RESPONSE_COLUMNS] for table in nonempty_tables]
        )
        observed_conditions = list(rows["condition"].cat.categories)
        design_conditions = [
            name for name in self.study.design.condition_names if name in observed_conditions
        ]
        ordered_conditions = list(dict.fromkeys([*design_conditions, *observed_conditions]))
        return rows.assign(condition=rows["condition"].cat.reorder_categories(ordered_conditions))

    @cached_property
    def participants(self) -> dict[Participant, str]:
        """Map each participant to their exclusion reason, or to "" if they are retained."""
        if self.study.is_imported:
            return {}
        # Read after the answers, so that each answer's participant is among them.
        answers = self._answers
        participants = list(
            self.study.participants.order_by("pk").only("state", "is_simulated", "study")
        )
        reasons = exclusions.get_exclusion_reasons(self.keys, participants, answers)
        return {participant: reasons[participant.pk] for participant in participants}

    @cached_property
    def exclusion_counts(self) -> ExclusionCounts:
        """The counts of participants, and of their main trials, from recruited to analysed."""
        rows = self.responses
        rows = rows.loc[
            (rows["kind"] == "person") & (rows["role"] == "main"), ["observer", "excluded"]
        ]
        reasons = {str(participant): reason for participant, reason in self.participants.items()}
        # An imported participant is analysed if any of their trials is.
        for name, reason in rows.drop_duplicates().to_numpy():
            if name not in reasons or (reasons[name] and not reason):
                reasons[name] = reason
        withdrawal_reasons = [
            exclusions.ERASED if is_erasure else exclusions.WITHDREW
            for is_erasure in self.study.withdrawals.values_list("is_erasure", flat=True)
        ]
        return ExclusionCounts(
            _count_by_reason(
                "Recruited", pd.Series([*reasons.values(), *withdrawal_reasons], dtype=str)
            ),
            _count_by_reason("Recorded", rows["excluded"]),
        )

    def _list_response_tables(self) -> list[pd.DataFrame]:
        """List the tables of responses that were collected in this study, not imported."""
        if self.study.is_imported:
            return []
        participants = pd.DataFrame(
            {
                "observer": to_categorical([str(participant) for participant in self.participants]),
                "simulated": np.array(
                    [participant.is_simulated for participant in self.participants], dtype=bool
                ),
                "reason": to_categorical(list(self.participants.values())),
            },
            index=[participant.pk for participant in self.participants],
        )
        answers = self._answers
        if not (has_participant := answers["participant_id"].isin(participants.index)).all():
            answers = answers[has_participant].reset_index(
                drop=True
            )  # a withdrawal between the reads
        participant_rows = look_up_rows(participants, answers["participant_id"])
        trial_reasons = exclusions.get_trial_exclusion_reasons(
            answers, self.study.design.exclusions
        )
        reasons = [*exclusions.PARTICIPANT_REASONS, *exclusions.TRIAL_REASONS, ""]
        reason = participant_rows["reason"].cat.set_categories(reasons)
        rows = answers.assign(
            observer=participant_rows["observer"],
            kind=repeat_categorical("person", len(answers)),
            observer_group=repeat_categorical(ONLINE_GROUP, len(answers)),
            simulated=participant_rows["simulated"],
            rt_ms=answers["first_key_ms"].fillna(answers["submit_ms"]),
            given=np.nan,
            fault=trial_reasons,
            excluded=reason.where(reason != "", pd.Series(trial_reasons.set_categories(reasons))),
        )
        return [rows if self.study.is_rehearsal else rows[~rows["simulated"]]]

    @cached_property
    def _answers(self) -> pd.DataFrame:
        return read_answers(self.study, include_times=self.include_times)


def _assign_observer_group(rows: pd.DataFrame) -> pd.DataFrame:
    """Set `observer_group` to "" for models, and `IMPORTED_GROUP` for humans without a group."""
    groups = (
        rows["observer_group"].array
        if "observer_group" in rows
        else repeat_categorical("", len(rows))
    )
    names = to_categorical(["", *(name or IMPORTED_GROUP for name in groups.categories)])
    codes = np.where(rows["kind"] == "person", groups.codes.astype(np.intp) + 1, 0)
    return rows.assign(observer_group=names.take(codes))


def _count_by_reason(total_label: str, reasons: pd.Series) -> list[tuple[str, int]]:
    counts = {str(reason): int(count) for reason, count in reasons.value_counts().items() if count}
    standard_reasons = [*exclusions.PARTICIPANT_REASONS, *exclusions.TRIAL_REASONS]
    ordered_reasons = [
        reason for reason in dict.fromkeys([*standard_reasons, *sorted(counts)]) if reason in counts
    ]
    return [
        (total_label, len(reasons)),
        *((f"Left out: {reason}", counts[reason]) for reason in ordered_reasons if reason),
        ("Analysed", counts.get("", 0)),
    ]
