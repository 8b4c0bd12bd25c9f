"""Write rows with raw SQL: building ORM instances would dominate the time under the lock."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Model

from psychophysics.models.participants import Participant
from psychophysics.models.studies import TrialList


def insert_rows(model: type[Model], columns: Sequence[str], rows: list[tuple[Any, ...]]) -> None:
    column_names = ", ".join(map(connection.ops.quote_name, columns))
    placeholders = ", ".join(["%s"] * len(columns))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table} ({column_names}) VALUES ({placeholders})", rows
        )


def delete_unreferenced_lists(study_id: int) -> None:
    """Delete, in one statement, the study's trial lists that no participant references."""
    list_table, participant_table = TrialList._meta.db_table, Participant._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {list_table} WHERE study_id = %s AND NOT EXISTS "
            f"(SELECT 1 FROM {participant_table} WHERE trial_list_id = {list_table}.id)",
            [study_id],
        )
