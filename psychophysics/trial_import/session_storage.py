"""Write imported sessions in short transactions, and make them visible in a single one.

SQLite has one writer at a time, so a long transaction would delay every participant's answer.
Sessions are inserted without a study, which hides them, and are hidden before deletion too.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import batched
from typing import Any
from uuid import uuid4

from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from psychophysics.errors import UserError
from psychophysics.models import ImportedSession, ImportedTrial, Study
from psychophysics.models.bulk import insert_rows
from psychophysics.trial_import.trial_files import ExtraCells, ParsedTrial

ROWS_PER_TRANSACTION = 4000
SESSIONS_PER_TRANSACTION = 500
CHARACTERS_PER_TRANSACTION = 2**20
STAGING_TIMEOUT = timedelta(hours=1)
TRIAL_COLUMNS = ("session_id", "position", *ParsedTrial._fields, "extra")

type NewSession = tuple[ImportedSession, Sequence[ParsedTrial], Sequence[ExtraCells]]


@contextmanager
def stage_sessions(sessions: Sequence[NewSession]) -> Iterator[QuerySet[ImportedSession]]:
    """Insert hidden sessions and yield them. Those still hidden afterwards are deleted."""
    token, expiry_time = uuid4().hex, timezone.now() + STAGING_TIMEOUT
    staged_sessions = ImportedSession.objects.filter(import_token=token, study=None)
    try:
        for session, _, _ in sessions:
            session.import_token, session.expires = token, expiry_time
        for batch in batched(sessions, SESSIONS_PER_TRANSACTION, strict=False):
            with _open_short_transaction():
                ImportedSession.objects.bulk_create([session for session, _, _ in batch])
        for rows in _batch_rows(sessions):
            with _open_short_transaction():
                insert_rows(ImportedTrial, TRIAL_COLUMNS, rows)
        yield staged_sessions
    finally:
        # On a full disk this can fail too. The next import then deletes the rows.
        with suppress(DatabaseError):
            discard_sessions(staged_sessions)
            delete_expired_sessions()


def attach_sessions(
    staged_sessions: QuerySet[ImportedSession], study: Study, expected_count: int
) -> None:
    """Attach `staged_sessions` to `study`, which makes them visible. Call it in a transaction."""
    if (
        staged_sessions.filter(expires__gt=timezone.now()).update(study=study, expires=None)
        < expected_count
    ):
        raise UserError("The import took over an hour, and nothing was saved. Import fewer files.")


def discard_sessions(sessions: QuerySet[ImportedSession]) -> None:
    """Hide `sessions` from readers, for `delete_expired_sessions` to delete."""
    sessions.update(study=None, expires=timezone.now())


def delete_expired_sessions() -> None:
    """Delete discarded sessions, and those that a killed import left."""
    expired_sessions = ImportedSession.objects.filter(study=None, expires__lte=timezone.now())
    for session_ids in batched(
        list(expired_sessions.values_list("pk", flat=True)), SESSIONS_PER_TRANSACTION, strict=False
    ):
        trials = ImportedTrial.objects.filter(session__in=session_ids).values_list("pk", flat=True)
        for trial_ids in batched(list(trials), ROWS_PER_TRANSACTION // 4, strict=False):
            with _open_short_transaction():
                ImportedTrial.objects.filter(pk__in=trial_ids).delete()
        with _open_short_transaction():
            ImportedSession.objects.filter(pk__in=session_ids).delete()


@contextmanager
def _open_short_transaction() -> Iterator[None]:
    """Open a transaction, then on SQLite sleep for its duration: waiting writers poll the lock."""
    with transaction.atomic():
        start_s = time.monotonic()
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(time.monotonic() - start_s)


def _batch_rows(sessions: Sequence[NewSession]) -> Iterator[list[tuple[Any, ...]]]:
    rows: list[tuple[Any, ...]] = []
    character_count = 0
    encode = json.JSONEncoder(separators=(",", ":")).encode
    for session, trials, extras in sessions:
        for position, (trial, extra) in enumerate(zip(trials, extras, strict=True)):
            extra_json = encode(extra) if extra else None
            rows.append((session.pk, position, *trial, extra_json))
            character_count += len(extra_json or "") + len(trial.stimulus) + len(trial.answer)
            if len(rows) == ROWS_PER_TRANSACTION or character_count > CHARACTERS_PER_TRANSACTION:
                yield rows
                rows, character_count = [], 0
    if rows:
        yield rows
