"""Let a participant continue in another browser while the first may hold unsent answers.

Every browser keeps its token and can still upload. Of two presentations of a trial, the earlier is
the `Answer` and the later a `RepeatAnswer`. An answer to a trial that an earlier browser may have
shown has the flag `repeat`, until that browser confirms that it has reported every trial.
"""

from datetime import UTC, datetime

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from psychophysics.models import Answer, BrowserSession, Participant, RepeatAnswer
from psychophysics.models.participants import TrialRecord
from psychophysics.participation import assignment
from psychophysics.participation.errors import ParticipantAPIError
from psychophysics.participation.identity import hash_secret
from psychophysics.participation.schemas import TrialResult

# The player starts no trial while this many answers are unsent, which bounds what it can have
# shown without the server's knowledge. It covers the current trial and the 16 downloaded ahead.
MAX_UNSENT_TRIALS = 17
UNANSWERED_FLAGS = (Answer.Flag.INTERRUPTED, Answer.Flag.REFUSED)


def find_participant(token: str) -> Participant | None:
    """Return the participant of `token`, whether its browser is active or superseded."""
    return (
        Participant.objects.filter(token_digest=hash_secret(token)).first()
        or Participant.objects.filter(browser_sessions__token_digest=hash_secret(token)).first()
    )


def is_consenting_browser(token: str) -> bool:
    """Return whether the browser of `token` gave consent, rather than resuming by link."""
    return not BrowserSession.objects.filter(token_digest=hash_secret(token), number__gt=0).exists()


def list_unsaved_positions(participant: Participant) -> list[int]:
    assert participant.trial_list
    saved_positions = set(participant.answers.values_list("position", flat=True))
    return sorted(set(range(len(participant.trial_list.stimulus_ids))) - saved_positions)


def activate_browser(participant: Participant, token: str) -> None:
    """Make `token` the active browser. The caller holds the lock on the study's lists."""
    assert participant.trial_list
    sessions = participant.browser_sessions
    previous_session, _ = sessions.get_or_create(
        token_digest=participant.token_digest,
        defaults={"number": 0, "started": participant.joined},
    )
    sessions.get_or_create(token_digest=hash_secret(token), defaults={"number": sessions.count()})
    participant_query = Participant.objects.filter(pk=participant.pk)
    participant_query.update(token_digest=hash_secret(token))
    if not (unsaved_positions := list_unsaved_positions(participant)):
        return
    participant_query.update(calibration=None)
    if not participant.study.is_timed:
        return
    previous_session.unconfirmed_until = unsaved_positions[:MAX_UNSENT_TRIALS][-1] + 1
    previous_session.save(update_fields=["unconfirmed_until"])
    if participant.answers.exists():
        # The previous browser almost certainly showed this trial. Its answer replaces the mark.
        participant.answers.get_or_create(
            position=unsaved_positions[0],
            defaults={
                "stimulus_id": participant.trial_list.stimulus_ids[unsaved_positions[0]],
                "flag": Answer.Flag.INTERRUPTED,
                "browser_number": previous_session.number,
            },
        )


@transaction.atomic
def save_presentation(
    token: str, position: int, stimulus_id: int, trial_result: TrialResult
) -> None:
    """Store `trial_result` alongside other browsers' results for `position`. Idempotent."""
    participant = _lock_participant(token)
    sessions = {session.number: session for session in participant.browser_sessions.all()}
    current_session = next(
        (session for session in sessions.values() if session.token_digest == hash_secret(token)),
        None,
    )
    if current_session is None:  # One browser only, so this is a retransmission.
        return
    # A browser cannot claim a time from before it started, and so displace earlier answers.
    shown_at = max(
        datetime.fromtimestamp((trial_result.shown_at_ms or 0) / 1000, UTC), current_session.started
    )
    answer = Answer(
        participant=participant,
        position=position,
        stimulus_id=stimulus_id,
        browser_number=current_session.number,
        shown_at=min(shown_at, timezone.now()),
        **trial_result.model_dump(exclude={"shown_at_ms"}),
    )
    if stored_answer := participant.answers.filter(position=position).first():
        if stored_answer.browser_number == current_session.number:
            if (
                stored_answer.flag != Answer.Flag.INTERRUPTED
                or trial_result.flag == Answer.Flag.INTERRUPTED
            ):
                return
        elif _get_presentation_time(stored_answer, sessions) <= _get_presentation_time(
            answer, sessions
        ):
            _save_repeat(answer)
            return
        else:
            _save_repeat(stored_answer)
        stored_answer.delete()
    if trial_result.flag not in UNANSWERED_FLAGS and _may_be_repeat(answer, sessions):
        answer.flag, answer.reported_flag = Answer.Flag.REPEAT, trial_result.flag
    answer.save()


def confirm_all_reported(token: str) -> None:
    """Record that the browser of `token` has sent every trial that it showed, and has stopped."""
    with transaction.atomic():
        participant = _lock_participant(token)
        current_session = participant.browser_sessions.filter(token_digest=hash_secret(token))
        if not current_session.exclude(unconfirmed_until=0).update(unconfirmed_until=0):
            return
        sessions = {session.number: session for session in participant.browser_sessions.all()}
        flagged_answers = participant.answers.filter(flag=Answer.Flag.REPEAT)
        cleared_ids = [
            answer.pk for answer in flagged_answers if not _may_be_repeat(answer, sessions)
        ]
        flagged_answers.filter(pk__in=cleared_ids).update(flag=F("reported_flag"), reported_flag="")
    if participant.state == Participant.State.FINISHED:
        # Their exclusion was decided without the answers that have arrived since.
        assignment.sync_lists_with_exclusions(participant.study)


def _lock_participant(token: str) -> Participant:
    if participant := find_participant(token):
        assignment.lock_lists(participant.study_id)
        if locked_participant := Participant.objects.filter(pk=participant.pk).first():
            return locked_participant
    raise ParticipantAPIError("elsewhere")


def _get_presentation_time(answer: Answer, sessions: dict[int, BrowserSession]) -> datetime:
    return answer.shown_at or sessions[answer.browser_number].started


def _may_be_repeat(answer: Answer, sessions: dict[int, BrowserSession]) -> bool:
    return any(
        answer.position < session.unconfirmed_until
        and session.started < _get_presentation_time(answer, sessions)
        for session in sessions.values()
        if session.number != answer.browser_number
    )


def _save_repeat(answer: Answer) -> None:
    values = {field.name: getattr(answer, field.name) for field in TrialRecord._meta.fields}
    values["stimulus_id"] = answer.stimulus_id
    if answer.flag == Answer.Flag.REPEAT:
        values["flag"] = answer.reported_flag
    repeat_answer, is_new = RepeatAnswer.objects.get_or_create(
        participant_id=answer.participant_id,
        position=answer.position,
        browser_number=answer.browser_number,
        defaults=values,
    )
    repeat_query = RepeatAnswer.objects.filter(pk=repeat_answer.pk)
    # An answer replaces an `interrupted` mark. `auto_now_add` has overwritten `received`.
    if is_new or repeat_answer.flag == Answer.Flag.INTERRUPTED:
        repeat_query.update(**values | {"received": answer.received or repeat_answer.received})
