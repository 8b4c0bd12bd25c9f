"""Import Prolific's export of a study's submissions. Its demographic columns are not stored."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction

from psychophysics.csv_io import read_table
from psychophysics.errors import UserError
from psychophysics.models import Participant, Study, Submission
from psychophysics.models.submissions import EXCLUSION_REASONS
from psychophysics.participation import assignment
from psychophysics.participation.lifecycle import check_accepts_participants

MAX_FILE_BYTES = 64 * 2**20
MAX_CELL_LENGTH = 100
COLUMNS = ("submission_id", "participant_id", "status")
# The link's parameter in which Prolific sends the submission's ID.
SUBMISSION_PARAMETER = "SESSION_ID"


class SubmissionRow(NamedTuple):
    submission_id: str
    participant_id: str
    status: str


@dataclass(frozen=True)
class SubmissionSummary:
    matched_counts: Counter[str]
    """The number of matched participants with each status."""
    excluded_count: int
    reinstated_count: int
    unknown_count: int
    """Submissions whose participant ID is not in the study."""
    other_submission_count: int
    """Submissions by a participant of the study, but not the one under which they joined."""
    unlisted_count: int
    """Participants of the study without a submission in the file."""

    def __str__(self) -> str:
        statuses = ", ".join(
            f"{count:,} {status}" for status, count in self.matched_counts.most_common()
        )
        counts = {
            "Newly excluded, with their lists reopened": self.excluded_count,
            "No longer excluded by their status": self.reinstated_count,
            "Unknown IDs, such as those who never consented": self.unknown_count,
            "Ignored, as the participant joined under another submission": (
                self.other_submission_count
            ),
            "Participants not in the file, who are unchanged": self.unlisted_count,
        }
        sentences = [f"Matched submissions: {statuses or 'none'}."]
        return " ".join(
            sentences + [f"{label}: {count:,}." for label, count in counts.items() if count]
        )


def get_link_submission_id(participant: Participant) -> str:
    return str(participant.recruiter_details.get(SUBMISSION_PARAMETER, ""))


def import_submissions(study: Study, data: bytes, file_name: str) -> SubmissionSummary:
    """Store each participant's submission status, and release or reclaim the affected lists."""
    check_accepts_participants(study)
    rows_by_id = defaultdict(list)
    for row in _read_rows(data, file_name):
        rows_by_id[row.participant_id].append(row)
    participants = study.participants.filter(is_simulated=False)
    matches: dict[int, SubmissionRow] = {}
    known_row_count = unlisted_count = 0
    for participant in participants.only("study", "recruiter_id", "recruiter_details"):
        rows = rows_by_id.get(participant.recruiter_id.lower(), [])
        known_row_count += len(rows)
        if match := _select_row(participant, rows):
            matches[participant.pk] = match
        else:
            unlisted_count += 1

    with transaction.atomic():
        assignment.lock_lists(study.pk)
        stored_submissions = Submission.objects.filter(participant__study=study)
        excluded_ids = stored_submissions.filter(status__in=EXCLUSION_REASONS).values_list(
            "pk", flat=True
        )
        previous_excluded_ids = set(excluded_ids.all())
        Submission.objects.bulk_create(
            (
                Submission(
                    participant_id=pk,
                    submission_id=matches[pk].submission_id,
                    status=matches[pk].status,
                )
                # A participant may have withdrawn since the first query.
                for pk in participants.values_list("pk", flat=True)
                if pk in matches
            ),
            update_conflicts=True,
            update_fields=["submission_id", "status"],
            unique_fields=["participant"],
        )
        current_excluded_ids = set(excluded_ids.all())
    active_participants = participants.filter(state=Participant.State.WORKING)
    for participant in active_participants.filter(submission__status__in=EXCLUSION_REASONS):
        assignment.mark_left(participant)
    assignment.sync_lists_with_exclusions(study)
    return SubmissionSummary(
        matched_counts=Counter(row.status for row in matches.values()),
        excluded_count=len(current_excluded_ids - previous_excluded_ids),
        reinstated_count=len(previous_excluded_ids - current_excluded_ids),
        unknown_count=sum(map(len, rows_by_id.values())) - known_row_count,
        other_submission_count=known_row_count - len(matches),
        unlisted_count=unlisted_count,
    )


def _select_row(participant: Participant, rows: list[SubmissionRow]) -> SubmissionRow | None:
    """Select one of a participant's submissions, which may include those to other studies."""
    if submission_id := get_link_submission_id(participant).lower():
        rows = [row for row in rows if row.submission_id == submission_id]
    return min(rows, key=lambda row: row.status in EXCLUSION_REASONS, default=None)


def _read_rows(data: bytes, file_name: str) -> list[SubmissionRow]:
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{file_name} is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
    table = read_table(data, file_name, COLUMNS, aliases={"session_id": "submission_id"})
    rows: dict[str, SubmissionRow] = {}
    for line_number, *cells in table[list(COLUMNS)].itertuples():
        for column, cell in zip(COLUMNS, cells, strict=True):
            if not 0 < len(cell) <= MAX_CELL_LENGTH:
                raise UserError(
                    f"{file_name}, line {line_number}: {column} must have 1 to {MAX_CELL_LENGTH} "
                    "characters. Download the demographic data from Prolific again."
                )
        submission_id, participant_id, status = (cell.lower() for cell in cells)
        row = SubmissionRow(submission_id, participant_id, re.sub(r"[\s_-]+", " ", status))
        if rows.setdefault(submission_id, row) != row:
            raise UserError(
                f"{file_name}, line {line_number}: submission {submission_id} is listed earlier "
                "with "
                "another status or participant. Import one export at a time, the newest last."
            )
    return list(rows.values())
