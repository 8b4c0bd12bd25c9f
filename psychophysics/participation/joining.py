"""Enrol a new participant, or resume a returning participant's session."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from psychophysics.models import Consent, Participant, Recruiting, Study
from psychophysics.participation import assignment, browsers
from psychophysics.participation.errors import ParticipantAPIError
from psychophysics.participation.frames import has_all_frames
from psychophysics.participation.identity import Identity, check_is_new, hash_secret, parse_identity
from psychophysics.participation.schemas import JoinRequest, ResumeRequest
from psychophysics.participation.sessions import count_practice_trials
from psychophysics.participation.texts import get_current_consent


def find_study(slug: str) -> Study:
    studies = Study.objects.exclude(kind=Study.Kind.IMPORTED).select_related("recruiting")
    if study := studies.filter(slug=slug).first():
        return study
    raise ParticipantAPIError("unknown")


def check_has_opened(study: Study) -> None:
    if study.is_rehearsal:
        raise ParticipantAPIError("rehearsal")
    if study.state in (Study.State.BUILDING, Study.State.DRAFT):
        raise ParticipantAPIError("draft")


def resume_or_check_eligibility(
    study: Study, token: str, resume_request: ResumeRequest
) -> Participant | None:
    """Return the returning participant, or None if a new one may join. No list is assigned."""
    check_has_opened(study)
    identity = parse_identity(
        Recruiting.get_for_study(study), resume_request.parameters, resume_request.browser
    )
    if participant := _find_returning_participant(study, token, identity):
        is_active = participant.token_digest == hash_secret(token)
        # With every trial stored there is nothing to take over, and any device may show the code.
        if (
            is_active
            or resume_request.take_over
            or not browsers.list_unsaved_positions(participant)
        ):
            return _resume_participant(participant, token)
        return participant
    assignment.release_timed_out_lists(study)
    _check_may_join(study, identity, has_all_frames(study))
    return None


def join_study(study: Study, token: str, join_request: JoinRequest) -> Participant:
    """Create a participant and assign a trial list. Idempotent for the same `token`."""
    check_has_opened(study)
    identity = parse_identity(
        Recruiting.get_for_study(study), join_request.parameters, join_request.browser
    )
    consent = get_current_consent(study)
    assignment.release_timed_out_lists(study)
    has_frames = has_all_frames(study)  # It may read the storage, so it precedes the lock.
    with transaction.atomic():
        assignment.lock_lists(study.pk)
        if participant := _find_returning_participant(study, token, identity):
            # A request that timed out can arrive after its retry, and must not stop that page.
            is_retry = participant.token_digest == hash_secret(token)
            return participant if is_retry else _resume_participant(participant, token)
        _check_may_join(study, identity, has_frames)
        if join_request.consent != consent.version:
            raise ParticipantAPIError("consent-changed")
        trial_list = assignment.get_unassigned_lists(study)[0]
        trial_list.holder = participant = Participant.objects.create(
            study=study,
            trial_list=trial_list,
            token_digest=hash_secret(token),
            recruiter=identity.recruiter,
            recruiter_id=identity.recruiter_id,
            recruiter_details=identity.details,
            person_digest=identity.person_digest,
            browser_digest=identity.browser_digest,
            practice_trials=count_practice_trials(trial_list),
            display=join_request.device.model_dump(),
            consent=Consent.objects.get_or_create(
                study=study, version=consent.version, defaults={"text": consent.text}
            )[0],
        )
        trial_list.save(update_fields=["holder"])
    return participant


def _check_may_join(study: Study, identity: Identity, has_frames: bool) -> None:
    check_is_new(study, identity)
    if study.state != Study.State.OPEN:
        raise ParticipantAPIError(study.state)
    if not has_frames:
        raise ParticipantAPIError("unavailable")
    if not assignment.get_unassigned_lists(study).exists():
        raise ParticipantAPIError("full")


def _find_returning_participant(study: Study, token: str, identity: Identity) -> Participant | None:
    if participant := browsers.find_participant(token):
        if participant.study_id != study.pk:
            raise ParticipantAPIError(
                "malformed", "This token belongs to another study. Use a new one."
            )
        return participant
    if not identity.recruiter_id:
        return None
    matching_participants = study.participants.filter(
        recruiter_id=identity.recruiter_id, is_simulated=False
    )
    if (participant := matching_participants.first()) and not identity.can_resume(participant):
        raise ParticipantAPIError("repeat")
    return participant


@transaction.atomic
def _resume_participant(participant: Participant, token: str) -> Participant:
    assignment.lock_lists(participant.study_id)
    participant_query = Participant.objects.filter(pk=participant.pk)
    if not participant_query.update(visits=F("visits") + 1, last_visit=timezone.now()):
        raise ParticipantAPIError("withdrawn")
    participant.refresh_from_db()
    if participant.token_digest != hash_secret(token):
        browsers.activate_browser(participant, token)
    if participant.state == Participant.State.LEFT:
        assignment.reclaim_trial_list(participant)
    participant.refresh_from_db()
    return participant
