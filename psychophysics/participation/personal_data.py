"""Export or delete all data stored about one participant."""

from typing import Any

from django.db import transaction
from django.db.models.functions import Greatest

from psychophysics.models import Participant, Submission, Withdrawal
from psychophysics.participation import assignment
from psychophysics.participation.errors import ParticipantAPIError
from psychophysics.participation.write_ahead_log import truncate_write_ahead_log

FORMAT_VERSION = 1
PARTICIPANT_FIELDS = (
    *("state", "recruiter", "recruiter_id", "recruiter_details", "completion_code"),
    *("reopened_for", "cancelled_withdrawal"),
    *("joined", "last_visit", "finished", "visits", "replies", "display", "calibration"),
    *("token_digest", "person_digest", "browser_digest"),
)
ANSWER_FIELDS = (
    *("position", "stimulus", "text", "flag", "first_key_ms", "submit_ms"),
    *("timing", "display", "received", "browser_number", "shown_at"),
)
BROWSER_FIELDS = ("number", "token_digest", "started", "unconfirmed_until")


def export_personal_data(participant: Participant) -> dict[str, Any]:
    consent = participant.consent
    submissions = Submission.objects.filter(participant=participant)
    return {
        "format_version": FORMAT_VERSION,
        "participant": str(participant),
        "study": participant.study.slug,
        **{name: getattr(participant, name) for name in PARTICIPANT_FIELDS},
        "consent": consent and {"version": consent.version, "text": consent.text},
        "submission": submissions.values("submission_id", "status").first(),
        "answers": list(participant.answers.order_by("position").values(*ANSWER_FIELDS)),
        "repeat_answers": list(
            participant.repeat_answers.order_by("position").values(*ANSWER_FIELDS)
        ),
        "browsers": list(participant.browser_sessions.order_by("number").values(*BROWSER_FIELDS)),
    }


@transaction.atomic
def withdraw_participant(participant: Participant, request_number: int | None) -> None:
    """Erase `participant` at their request, unless they have since cancelled `request_number`."""
    assignment.lock_lists(participant.study_id)
    participant_query = Participant.objects.filter(pk=participant.pk)
    if (
        request_number is not None
        and participant_query.filter(cancelled_withdrawal__gte=request_number).exists()
    ):
        raise ParticipantAPIError("withdrawal-cancelled")
    erase_participant(participant, is_withdrawal=True)


@transaction.atomic
def cancel_withdrawal(participant: Participant, request_number: int) -> None:
    """Cancel the withdrawal requests up to `request_number`, which may still be in transit."""
    assignment.lock_lists(participant.study_id)
    participant_query = Participant.objects.filter(pk=participant.pk)
    if not participant_query.update(
        cancelled_withdrawal=Greatest("cancelled_withdrawal", request_number)
    ):
        raise ParticipantAPIError("elsewhere")


@transaction.atomic
def erase_participant(participant: Participant, *, is_withdrawal: bool = False) -> None:
    """Delete `participant` and their answers, and release their list.

    With `is_withdrawal` the digests are retained, so that a participant who has seen the photos
    cannot start again. Without it, the study records an erasure by a researcher.
    """
    from psychophysics.answer_keys.erasure import erase_reviewed_words  # It imports pandas.

    assignment.lock_lists(participant.study_id)
    assignment.release_trial_list(participant)
    erase_reviewed_words(participant)
    retained_fields = ("recruiter", "person_digest", "browser_digest") if is_withdrawal else ()
    deleted_count, _ = Participant.objects.filter(pk=participant.pk).delete()
    if deleted_count:
        digests = {name: getattr(participant, name) for name in retained_fields}
        Withdrawal.objects.create(
            study_id=participant.study_id, is_erasure=not is_withdrawal, **digests
        )
        transaction.on_commit(truncate_write_ahead_log, robust=True)
