"""Build the pay list, and the input for Prolific's bulk approval and bulk bonuses."""

from collections.abc import Iterator
from decimal import ROUND_UP, Decimal

from django.db.models import F, QuerySet

from psychophysics.csv_io import iter_csv_chunks
from psychophysics.models import Participant, Study
from psychophysics.models.submissions import EXCLUSION_REASONS
from psychophysics.participation.progress import annotate_progress
from psychophysics.participation.submissions import get_link_submission_id

State = Participant.State
CENT = Decimal("0.01")
MAX_BONUS = Decimal(1000)
# Prefetching 1,000 trial lists at once is more than SQLite can parse.
CHUNK_SIZE = 500
PAY_LIST_COLUMNS = (
    *("participant", "recruiter", "recruiter_id", "state", "completion_code"),
    *("trials_saved", "trials", "joined", "minutes", "excluded"),
    *("submission_id", "submission_status"),
)


def stream_pay_list(study: Study) -> Iterator[str]:
    """Yield a CSV table of the real participants, for deciding on full or part payment."""
    import pandas as pd

    from psychophysics.trial_table.builder import TrialTableBuilder

    exclusion_reasons = TrialTableBuilder(study, include_times=False).participants
    participants = annotate_progress(_get_real_participants(study)).annotate(
        imported_id=F("submission__submission_id"), status=F("submission__status")
    )
    rows = [
        (
            str(participant),
            participant.recruiter,
            participant.recruiter_id,
            participant.state,
            participant.completion_code,
            participant.saved,
            len(participant.trial_list.stimulus_ids) if participant.trial_list else 0,
            participant.joined.isoformat(timespec="seconds"),
            round(
                (
                    (participant.last_answer or participant.joined) - participant.joined
                ).total_seconds()
                / 60,
                1,
            ),
            exclusion_reasons.get(participant, "") if participant.state == State.FINISHED else "",
            participant.imported_id or get_link_submission_id(participant),
            participant.status or "",
        )
        for participant in participants.iterator(CHUNK_SIZE)
    ]
    return iter_csv_chunks(pd.DataFrame(rows, columns=PAY_LIST_COLUMNS))


def list_ids_to_approve(study: Study) -> list[str]:
    """Return the recruiter IDs of finished participants without a final Prolific status."""
    finished_participants = _get_finished_participants(study).exclude(submission__status="approved")
    return list(finished_participants.values_list("recruiter_id", flat=True))


def list_bonus_lines(study: Study, amount: Decimal, unfinished: bool = False) -> list[str]:
    """Return `participant ID,amount` for each participant who finished.

    With `unfinished`, list those who left instead, each with the fraction of `amount` that their
    saved trials make up, rounded up to a cent.
    """
    if not unfinished:
        recruiter_ids = _get_finished_participants(study).values_list("recruiter_id", flat=True)
        return [f"{recruiter_id},{amount:.2f}" for recruiter_id in recruiter_ids]
    departed_participants = (
        _get_real_participants(study).filter(state=State.LEFT).exclude(recruiter_id="")
    )
    lines = []
    for participant in (
        annotate_progress(departed_participants).filter(saved__gt=0).iterator(CHUNK_SIZE)
    ):
        payment = amount * participant.saved / len(participant.trial_list.stimulus_ids)
        lines.append(f"{participant.recruiter_id},{payment.quantize(CENT, ROUND_UP)}")
    return lines


def _get_real_participants(study: Study) -> QuerySet[Participant]:
    return study.participants.filter(is_simulated=False).order_by("pk")


def _get_finished_participants(study: Study) -> QuerySet[Participant]:
    finished_participants = (
        _get_real_participants(study).filter(state=State.FINISHED).exclude(recruiter_id="")
    )
    return finished_participants.exclude(submission__status__in=EXCLUSION_REASONS)
