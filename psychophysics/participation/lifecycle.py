"""Study state transitions, recruitment settings, and participant and preview links."""

import re
from collections.abc import Mapping

from django.core import signing
from django.urls import reverse

from psychophysics.errors import UserError
from psychophysics.models import Participant, Recruiting, Study
from psychophysics.participation.assignment import set_participant_quota
from psychophysics.participation.recruiters import RECRUITER_FIELDS, RECRUITERS

State = Study.State
NEXT_STATES: dict[str, tuple[Study.State, ...]] = {
    State.BUILDING: (),
    State.DRAFT: (State.OPEN,),
    State.OPEN: (State.PAUSED, State.CLOSED),
    State.PAUSED: (State.OPEN, State.CLOSED),
    State.CLOSED: (State.OPEN,),
}
PREVIEW_PREFIX = "preview:"
PREVIEW_MAX_AGE_DAYS = 30
SONA_EXIT_PATTERN = re.compile(r"/webstudy_credit\.aspx\?(.*&)?survey_code=")


def build_participant_link(study: Study) -> str:
    """Return the participant URL path, with the placeholders that the recruiter substitutes."""
    parameters = RECRUITERS[Recruiting.get_for_study(study).recruiter].parameters
    query = "&".join(f"{name}={value}" for name, value in parameters.items() if value)
    return f"{reverse('participate', args=[study.slug])}?{query}".removesuffix("?")


def build_preview_link(study: Study) -> str:
    """Return a signed URL path that runs `study` in any state and stores nothing."""
    token = PREVIEW_PREFIX + signing.dumps(study.pk, salt=PREVIEW_PREFIX)
    return f"{reverse('participate', args=[study.slug])}?preview={token}"


def resolve_preview_token(token: str) -> Study | None:
    try:
        pk = signing.loads(
            token.removeprefix(PREVIEW_PREFIX),
            salt=PREVIEW_PREFIX,
            max_age=PREVIEW_MAX_AGE_DAYS * 86_400,
        )
    except signing.BadSignature:
        return None
    return Study.objects.filter(pk=pk).first()


def check_can_credit(recruiting: Recruiting) -> None:
    """Raise a `UserError` if a participant could finish without being credited."""
    recruiter = RECRUITERS[recruiting.recruiter]
    if recruiting.exit_url and not re.fullmatch(r"https?://[^\s/]+\S*", recruiting.exit_url):
        raise UserError("The exit address must begin with https:// and contain no spaces.")
    if recruiting.recruiter == "sona" and not SONA_EXIT_PATTERN.search(recruiting.exit_url):
        raise UserError(
            "SONA needs its client-side completion URL as the exit address: the one with "
            "webstudy_credit.aspx and survey_code=XXXX. Copy it from the study's page in SONA."
        )
    for name in recruiter.required_fields:
        if not getattr(recruiting, name):
            label = getattr(Recruiting, name).field.verbose_name
            raise UserError(
                f"{recruiter.label} cannot credit anyone without the study's {label}. "
                "Enter the one that it gave you."
            )


def select_recruiter(recruiting: Recruiting, recruiter_key: str, values: Mapping[str, str]) -> None:
    """Set the recruiter and `values`. The previous recruiter's other settings are cleared."""
    is_switch = recruiter_key != recruiting.recruiter
    recruiting.recruiter = recruiter_key
    for name in RECRUITER_FIELDS:
        default = "" if is_switch else getattr(recruiting, name)
        is_used = name in RECRUITERS[recruiter_key].fields
        setattr(recruiting, name, values.get(name, default) if is_used else "")


def save_recruiting(recruiting: Recruiting) -> None:
    """Save `recruiting`, unless a participant would be left unpaid or unable to resume."""
    check_can_credit(recruiting)
    active_participants = recruiting.study.participants.filter(state=Participant.State.WORKING)
    if active_participants.exclude(recruiter=recruiting.recruiter).exists():
        raise UserError(
            "Participants from this recruiter are still working. Pause the study, and change "
            "the recruiter once they have finished or left."
        )
    recruiting.save()


def check_accepts_participants(study: Study) -> None:
    if study.is_rehearsal:
        raise UserError(
            f"{study} is a rehearsal and cannot recruit. Use {study.source_study} instead."
        )
    if study.is_imported:
        raise UserError(f"{study} holds imported trials, so participants cannot join it.")
    if study.state == State.BUILDING:
        raise UserError(f"{study} is not built yet. Wait for its build to finish.")


def set_state(study: Study, state: str) -> None:
    """Open, pause or close `study`. Participants who have started can always finish."""
    check_accepts_participants(study)
    if state == study.state:
        return
    if state not in NEXT_STATES[study.state]:
        allowed_states = " or ".join(NEXT_STATES[study.state])
        raise UserError(
            f"{study} is {study.state}, so it can become {allowed_states}, not {state}."
        )
    if state == State.OPEN:
        check_can_credit(Recruiting.get_for_study(study))
    if study.state == State.DRAFT and study.is_labelling:
        required_list_count = study.design.scoring.labellers * study.lists_per_rotation
        set_participant_quota(study, max(required_list_count, study.trial_lists.count()))
    study.state = state
    study.save(update_fields=["state"])
