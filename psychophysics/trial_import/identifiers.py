"""Recognise the columns and names in imported files that can identify a participant."""

import re
from collections.abc import Iterable

from django.utils.crypto import salted_hmac

# Matches a normalised header without its underscores.
IDENTIFYING_HEADER = re.compile(
    r"prolific|mturk|^sona|workerid|assignmentid|submissionid|sessionid|sessiontoken|publicid"
    r"|external\w*id|recruiter|(completion|survey|confirmation)code|email|phone(number)?$"
    r"|^(client|remote|user|participant)?ip(addr|address|v4|v6)?$|remoteaddr|studentid"
    r"|(first|last|full|sur|user|participant|subject)name$|birth|^dob$|postcode|zipcode"
    r"|latitude|longitude|urlqueryparameters|^(url|meta|logfile|experimentpath|originalobserver)$"
)
RECRUITER_ID = re.compile(
    r"(?<![0-9A-Za-z])[0-9a-fA-F]{24}(?![0-9A-Za-z])"  # Prolific
    r"|(?<![0-9A-Za-z])A(?=[A-Z]{0,19}\d)[0-9A-Z]{11,20}(?![0-9A-Za-z])"  # Mechanical Turk
    r"|(?<![\w.+-])[\w.+-]{1,64}@(?!\dx\.)[\w-]{1,63}(\.[A-Za-z][\w-]{1,62})+"  # email address
    r"|(?<![^\"'=,])\d{1,3}(\.\d{1,3}){3}(?![\d.])"  # IPv4, but not "Chrome 129.0.0.0"
    r"|(?<![\w:])([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|(?<![\w:])([0-9a-f]{1,4}:){1,6}:[0-9a-f]"  # IPv6
)


def is_identifying_header(column: str) -> bool:
    return bool(IDENTIFYING_HEADER.search(column.replace("_", "")))


def contains_identifier(cells: Iterable[str]) -> bool:
    return any(map(RECRUITER_ID.search, cells))


def make_pseudonym(identifier: str) -> str:
    """Return a keyed hash of `identifier`, stable for this installation's secret key."""
    return "id-" + salted_hmac("imported observer", identifier, algorithm="sha256").hexdigest()[:10]


def replace_identifiers(text: str) -> str:
    return RECRUITER_ID.sub(lambda match: make_pseudonym(match[0]), text)
