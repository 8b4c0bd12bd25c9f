"""Run each submission once, and return the first response to its duplicates.

Records are rows of the session table: they expire, all web processes share them, and backups omit
them. None contains a login, and their keys cannot be computed without SECRET_KEY.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

RETENTION = timedelta(days=14)
RESPONSE_TIMEOUT_S = 60
# A lock that a killed process left behind expires after this time.
LOCK_TIMEOUT = timedelta(seconds=10)
POLL_INTERVAL_S = 0.1


class SubmissionPendingError(Exception):
    """The first of two identical requests has not finished within RESPONSE_TIMEOUT_S."""


def is_html_page(response: HttpResponseBase) -> bool:
    return (
        isinstance(response, HttpResponse)
        and response.get("Content-Type", "").startswith("text/html")
        and "Content-Disposition" not in response
    )


def run_once(
    request: HttpRequest, get_response: Callable[[], HttpResponseBase]
) -> HttpResponseBase:
    """Return `get_response()`, or the stored response if an identical request had an effect."""
    files = [(file.name, file.size) for _, uploads in request.FILES.lists() for file in uploads]
    key = _derive_key("submission", request.get_full_path(), list(request.POST.lists()), files)
    record = Session.objects.filter(pk=key)
    deadline = time.monotonic() + RESPONSE_TIMEOUT_S
    SessionStore.clear_expired()
    while not _insert_record(key, RETENTION):
        if (row := record.first()) and row.session_data:
            return HttpResponse(**row.get_decoded())
        if time.monotonic() > deadline:
            raise SubmissionPendingError
        time.sleep(POLL_INTERVAL_S)

    write_detector = _WriteDetector()
    with connection.execute_wrapper(write_detector):
        response = get_response()
    if response.status_code in (302, 303):
        response_arguments = {
            "status": response.status_code,
            "headers": {"Location": response["Location"]},
        }
    elif response.status_code == 200 and write_detector.has_written and is_html_page(response):
        response_arguments = {"content": response.text}  # type: ignore[attr-defined]
    else:
        # Downloads, validation errors and failures can run again.
        record.delete()
        return response
    record.update(session_data=SessionStore().encode(response_arguments))
    return response


@contextmanager
def lock_page(path: str) -> Iterator[None]:
    """Serialise saves to one page without a transaction, which would block participants' saves."""
    key = _derive_key("lock", path)
    while not _insert_record(key, LOCK_TIMEOUT):
        time.sleep(POLL_INTERVAL_S)
        Session.objects.filter(pk=key, expire_date__lt=timezone.now()).delete()
    try:
        yield
    finally:
        Session.objects.filter(pk=key).delete()


def _derive_key(*components: object) -> str:
    return salted_hmac(__name__, repr(components), algorithm="sha256").hexdigest()[:40]


def _insert_record(key: str, lifetime: timedelta) -> bool:
    defaults = {"session_data": "", "expire_date": timezone.now() + lifetime}
    return Session.objects.get_or_create(pk=key, defaults=defaults)[1]


class _WriteDetector:
    """A database execute wrapper that notes writes to any table but the session table."""

    has_written = False

    def __call__(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and Session._meta.db_table not in sql:
            self.has_written = True
        return execute(sql, *arguments)
