"""How the participants' API reads a request: its token, its body and its rate."""

import re
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.utils.crypto import salted_hmac
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from pydantic import BaseModel, ValidationError
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.throttling import SimpleRateThrottle

from psychophysics.participation.errors import RefusedError
from psychophysics.participation.lifecycle import PREVIEW_PREFIX
from psychophysics.validation import format_validation_error

LARGEST_BODY_BYTES = 65_536
BEARER = re.compile(rf"Bearer ([\w-]{{32,128}}|{PREVIEW_PREFIX}[\w:.-]{{1,200}})", re.ASCII)


class ParticipantToken(BaseAuthentication):
    """The browser makes up its own token, so that a join whose reply is lost can be sent again."""

    def authenticate(self, request: Request) -> tuple[None, str]:
        if found := BEARER.fullmatch(request.META.get("HTTP_AUTHORIZATION", "")):
            return None, found[1]
        raise RefusedError("elsewhere", "Send `Authorization: Bearer` and 32 to 128 characters.")


class ParticipantTokenScheme(OpenApiAuthenticationExtension):
    target_class = ParticipantToken
    name = "participantToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        about = "32 to 128 random letters and digits, made up by the browser before it joins."
        return {"type": "http", "scheme": "bearer", "description": about}


class EntryThrottle(SimpleRateThrottle):
    """Three times what 1,000 people send when they arrive and join from one address in a minute.

    Each web process counts alone, in memory, under a keyed digest of the address.
    """

    rate = "6000/minute"
    cache = LocMemCache("entries", {"OPTIONS": {"MAX_ENTRIES": 10_000}})

    def get_cache_key(self, request: Request, view: Any) -> str:
        address = request.META.get("REMOTE_ADDR", "")
        return salted_hmac("entry", address, algorithm="sha256").hexdigest()


def read_body[Body: BaseModel](request: Request, model: type[Body]) -> Body:
    length = request.META.get("CONTENT_LENGTH") or "0"
    if not re.fullmatch("[0-9]{1,9}", length) or int(length) > LARGEST_BODY_BYTES:
        raise RefusedError("too-large", f"A body may have at most {LARGEST_BODY_BYTES} bytes.")
    try:
        return model.model_validate_json(request._request.body)
    except ValidationError as error:
        raise RefusedError("malformed", format_validation_error(error, root_name="body")) from None
