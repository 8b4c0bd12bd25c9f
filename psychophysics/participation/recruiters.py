"""Recruiters, each defined by its link parameters and its exit URL."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from psychophysics.models import Recruiting

# Matches a recruiter's unsubstituted placeholder: {{%X%}}, %X%, ${X}, [X], <X>.
PLACEHOLDER_PATTERN = re.compile(r"[%{}\[\]<>$]")
# The Recruiting fields whose values belong to one recruiter.
RECRUITER_FIELDS = ("done_code", "no_consent_code", "unfit_code", "exit_url")


@dataclass(frozen=True)
class Recruiter:
    label: str
    # The link's parameters, each with the placeholder that the recruiter fills in.
    parameters: Mapping[str, str]
    id_parameter: str
    id_pattern: str = r"[\w.@+-]{1,100}"
    id_required: bool = True
    # An unguessable parameter, which lets a participant resume in another browser.
    secret_parameter: str = ""
    # `{code}` and `{id}` are substituted. If empty, the study's exit URL is used.
    exit_url: str = ""
    # The Recruiting fields that are required to credit participants.
    required_fields: tuple[str, ...] = ()
    # Those of RECRUITER_FIELDS that apply with this recruiter.
    fields: tuple[str, ...] = RECRUITER_FIELDS


RECRUITERS = {
    "link": Recruiter("Plain link", {"id": ""}, "id", id_required=False),
    "prolific": Recruiter(
        "Prolific",
        {name: f"{{{{%{name}%}}}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")},
        "PROLIFIC_PID",
        secret_parameter="SESSION_ID",
        exit_url="https://app.prolific.com/submissions/complete?cc={code}",
        required_fields=("done_code",),
        fields=("done_code", "no_consent_code", "unfit_code"),
    ),
    "sona": Recruiter(
        "SONA",
        {"survey_code": "%SURVEY_CODE%"},
        "survey_code",
        "[0-9]{2,7}",
        required_fields=("exit_url",),
        fields=("exit_url",),
    ),
}


def build_exit_url(recruiting: Recruiting, code: str, recruiter_id: str) -> str:
    """Return the URL that credits a finished participant, or "" if there is none."""
    template = RECRUITERS[recruiting.recruiter].exit_url or recruiting.exit_url
    # SONA shows its URL with `survey_code=XXXX`, and researchers paste it unchanged.
    template = re.sub(r"(?<=[?&]survey_code=)[^&]*", "{id}", template)
    return template.replace("{code}", quote(code, safe="")).replace(
        "{id}", quote(recruiter_id, safe="")
    )


def build_early_exit_url(recruiting: Recruiting, code: str) -> str:
    """Return the URL for an exit before the trials. The study's exit URL would grant credit."""
    template = RECRUITERS[recruiting.recruiter].exit_url if code else ""
    return template.replace("{code}", quote(code, safe=""))
