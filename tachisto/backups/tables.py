"""Dump and load table rows as JSON lines, using the schema of the applied migrations."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import batched
from typing import IO, Any

from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.loader import MigrationLoader

MigrationKey = tuple[str, str]
TableModel = type[models.Model]

# Sessions and task queues are not backed up. Workers enqueue pending tasks again.
TRANSIENT_APPS = {"sessions", "django_tasks_db", "django_rq"}
ROWS_PER_BATCH = 2000


def list_applied_migrations() -> list[MigrationKey]:
    loader = MigrationLoader(connection)
    applied_keys = loader.applied_migrations.keys() & loader.graph.nodes.keys()
    return sorted(key for key in applied_keys if key[0] not in TRANSIENT_APPS)


def list_historical_tables(migrations: list[MigrationKey]) -> list[TableModel]:
    """Return the historical models of the schema that results from applying `migrations`."""
    state = MigrationLoader(connection).project_state(migrations)  # type: ignore[arg-type]
    all_tables = state.apps.get_models(include_auto_created=True)
    return [table for table in all_tables if table._meta.managed and not table._meta.proxy]


@contextmanager
def open_read_snapshot() -> Iterator[None]:
    """Open a read-only transaction that sees a consistent snapshot and blocks no writer."""
    if connection.vendor == "sqlite":
        begin_statement = "BEGIN DEFERRED"
    else:
        begin_statement = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin_statement)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump_table(table: TableModel, output_file: IO[bytes]) -> None:
    """Write the column names of `table` to `output_file`, then one batch of rows per line."""
    columns = [field.attname for field in table._meta.concrete_fields]
    output_file.write(_encode_json_line(columns))
    rows = table._base_manager.order_by("pk").values_list(*columns).iterator(ROWS_PER_BATCH)
    for batch in batched(rows, ROWS_PER_BATCH, strict=False):
        output_file.write(_encode_json_line(batch))


def load_table(table: TableModel, lines: Iterable[bytes]) -> None:
    batches = map(json.loads, lines)
    fields: list[Any] = [table._meta.get_field(column) for column in next(batches)]
    for field in fields:
        field.auto_now = field.auto_now_add = False
    for batch in batches:
        table._base_manager.bulk_create(
            table(
                **{
                    field.attname: field.to_python(value)
                    for field, value in zip(fields, row, strict=True)
                }
            )
            for row in batch
        )


@contextmanager
def replace_table_contents(tables: list[TableModel]) -> Iterator[None]:
    """Empty `tables`, let the block fill them, and reset their id sequences, in one transaction."""
    table_names = [table._meta.db_table for table in tables]
    with transaction.atomic(), connection.cursor() as cursor:
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), table_names))
        yield
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _encode_json_line(value: object) -> bytes:
    return json.dumps(value, default=_convert_to_text, separators=(",", ":")).encode() + b"\n"


def _convert_to_text(value: object) -> str:
    """Convert `value` to the string that its field's `to_python` parses without loss."""
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
