"""Identify a participant from the link and browser, and detect repeat participation."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256

from django.db.models import Q

from psychophysics.models import Participant, Recruiting, Study, Target, Withdrawal
from psychophysics.participation.errors import ParticipantAPIError
from psychophysics.participation.recruiters import PLACEHOLDER_PATTERN, RECRUITERS

KNOWN_PARAMETERS = [name for recruiter in RECRUITERS.values() for name in recruiter.parameters]
# Participants from these recruiters do not share computers.
REMOTE_RECRUITERS = ("prolific",)


def hash_secret(secret: str) -> str:
    """Return the SHA-256 of `secret`, which is stored so that a database copy grants no access."""
    return secret and sha256(secret.encode()).hexdigest()


@dataclass(frozen=True)
class Identity:
    recruiter: str
    recruiter_id: str
    details: Mapping[str, str]
    browser_digest: str

    @property
    def person_digest(self) -> str:
        return self.recruiter_id and hash_secret(f"{self.recruiter}:{self.recruiter_id}")

    def build_match_filter(self) -> Q:
        """Return a filter that matches by ID, and by browser only where IDs are not comparable.

        Lab computers are shared, so there a session without an ID does not block a participant with
        one.
        """
        match_filter = Q(pk__in=[])
        if self.browser_digest:
            match_filter = Q(browser_digest=self.browser_digest)
        if self.recruiter_id:
            match_filter &= ~Q(recruiter=self.recruiter)
            if self.recruiter not in REMOTE_RECRUITERS:
                match_filter &= ~Q(person_digest="")
            match_filter |= Q(person_digest=self.person_digest)
        return match_filter

    def can_resume(self, participant: Participant) -> bool:
        """Return whether the link has the secret of `participant`. It never permits erasure."""
        secret_parameter = RECRUITERS[self.recruiter].secret_parameter
        secret_value = self.details.get(secret_parameter)
        return bool(secret_value) and secret_value == participant.recruiter_details.get(
            secret_parameter
        )


def parse_identity(
    recruiting: Recruiting, parameters: Mapping[str, str], browser_id: str = ""
) -> Identity:
    details = {name: parameters[name].strip() for name in KNOWN_PARAMETERS if name in parameters}
    if any(PLACEHOLDER_PATTERN.search(value) for value in details.values()):
        raise ParticipantAPIError("placeholder")
    recruiter = RECRUITERS[recruiting.recruiter]
    recruiter_id = details.get(recruiter.id_parameter, "")
    if not recruiter_id and not recruiter.id_required:
        # A plain link may have been posted on a panel, whose ID is still needed for payment.
        candidate_ids = (
            details.get(other_recruiter.id_parameter) for other_recruiter in RECRUITERS.values()
        )
        recruiter_id = next(filter(None, candidate_ids), "")
    must_validate_id = recruiter_id or recruiter.id_required
    if must_validate_id and not re.fullmatch(recruiter.id_pattern, recruiter_id):
        raise ParticipantAPIError("no-id")
    return Identity(recruiting.recruiter, recruiter_id, details, hash_secret(browser_id))


def check_is_new(study: Study, identity: Identity) -> None:
    """Raise if `identity` has participated in `study`, or in a study that conflicts with it."""
    match_filter = identity.build_match_filter()
    joined_study_ids = set(Participant.objects.filter(match_filter).values_list("study", flat=True))
    withdrawn_study_ids = set(
        Withdrawal.objects.filter(match_filter).values_list("study", flat=True)
    )
    if study.pk in joined_study_ids:
        raise ParticipantAPIError("repeat")
    if study.pk in withdrawn_study_ids:
        raise ParticipantAPIError("withdrawn")
    if (previous_study_ids := joined_study_ids | withdrawn_study_ids) and _has_conflicting_study(
        study, previous_study_ids
    ):
        raise ParticipantAPIError("related")


def _has_conflicting_study(study: Study, study_ids: set[int]) -> bool:
    exclusion_filter = Q(excluded_by__study=study) | Q(recruiting__excludes=study)
    if Study.objects.filter(exclusion_filter, pk__in=study_ids).exists():
        return True
    # A labeller has viewed these photos untimed, and a timed participant was primed by them.
    photo_hashes = study.targets.values("annotation__photo__sha256")
    overlapping_targets = Target.objects.filter(
        study__in=study_ids, annotation__photo__sha256__in=photo_hashes
    )
    return overlapping_targets.exclude(study__kind=study.kind).exists()
