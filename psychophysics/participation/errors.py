"""Error codes of the participant API, with their HTTP status and participant-facing text."""

from typing import NamedTuple

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from rest_framework.exceptions import APIException


class ErrorDescription(NamedTuple):
    status: int
    title: StrOrPromise
    text: StrOrPromise


ERROR_DESCRIPTIONS = {
    "unknown": ErrorDescription(
        404, _("There is no study here"), _("Please check the link that you were given.")
    ),
    "draft": ErrorDescription(
        409, _("This study has not opened yet"), _("Please come back later.")
    ),
    "rehearsal": ErrorDescription(
        409,
        _("This is a rehearsal copy"),
        _("It takes no real participants. Please ask the researcher for the study's own link."),
    ),
    "paused": ErrorDescription(409, _("This study is paused"), _("Please come back later.")),
    "closed": ErrorDescription(409, _("This study has closed"), _("Thank you for your interest.")),
    "full": ErrorDescription(
        409,
        _("This study is full"),
        _("Thank you for your interest. A place may come free, so you can try again later."),
    ),
    "placeholder": ErrorDescription(
        400,
        _("This link is not filled in"),
        _("It still holds a placeholder where your ID belongs. Please tell the researcher."),
    ),
    "no-id": ErrorDescription(
        400,
        _("This link lacks a valid ID"),
        _("Please open the study from the site that recruited you, or tell the researcher."),
    ),
    "repeat": ErrorDescription(
        409,
        _("You have already started this study"),
        _("Each person can take part once. To go on, use the browser in which you began."),
    ),
    "related": ErrorDescription(
        409,
        _("You have taken part in a related study"),
        _("That would affect your answers, so you cannot take this one. Thank you all the same."),
    ),
    "withdrawn": ErrorDescription(
        409,
        _("You have withdrawn"),
        _("Your answers have been deleted. You can close this page."),
    ),
    "consent-changed": ErrorDescription(
        409, _("The consent text has just changed"), _("Please reload this page to read it.")
    ),
    "elsewhere": ErrorDescription(
        401,
        _("This page has stopped"),
        _("The study may be open in another tab or browser. Go on there, or reload this page."),
    ),
    "preview-expired": ErrorDescription(
        401, _("This preview has expired"), _("Please ask the researcher for a new link.")
    ),
    "unavailable": ErrorDescription(
        409,
        _("This study is not available"),
        _("Its pictures cannot be loaded. Please tell the researcher."),
    ),
    "other-browser": ErrorDescription(
        403,
        _("Nothing has been deleted"),
        _(
            "To withdraw, use the browser in which you began, or ask the researcher to delete "
            "your answers."
        ),
    ),
    "withdrawal-cancelled": ErrorDescription(
        409, _("Nothing has been deleted"), _("Please try again, or tell the researcher.")
    ),
    "invalid-reply": ErrorDescription(
        400, _("Something went wrong"), _("Please reload this page. Your answers are kept.")
    ),
    "unfinished": ErrorDescription(
        409, _("Some answers have not arrived"), _("Please reload this page to go on.")
    ),
    "malformed": ErrorDescription(
        400, _("Something went wrong"), _("Please reload this page. Your answers are kept.")
    ),
    "too-large": ErrorDescription(
        413, _("Something went wrong"), _("Please reload this page. Your answers are kept.")
    ),
}


class ParticipantAPIError(APIException):
    """An error sent as `{code, detail}`. The page has a translated message for each code."""

    def __init__(self, code: str, detail: str = "", **fields: list[str]) -> None:
        description = ERROR_DESCRIPTIONS[code]
        self.code, self.status_code = code, description.status
        super().__init__(
            {"code": code, "detail": detail or f"{description.title}. {description.text}", **fields}
        )
