"""Remove deleted rows from SQLite's write-ahead log, which retains old versions of pages."""

import sqlite3
from contextlib import closing, suppress

from django.db import connection


def truncate_write_ahead_log() -> None:
    """Checkpoint and truncate the log. It stays if another connection is using it.

    `wal_checkpoint(TRUNCATE)` is unsafe here. If the write lock is busy it checkpoints without
    that lock, which allows the WAL-reset race of SQLite before 3.51.3.
    """
    if connection.vendor != "sqlite":
        return
    parameters = connection.get_connection_params() | {"timeout": 0}
    with (
        suppress(sqlite3.OperationalError),
        closing(connection.get_new_connection(parameters)) as writer,
        closing(connection.get_new_connection(parameters)) as checkpointer,
    ):
        writer.execute("BEGIN IMMEDIATE")
        checkpointer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        writer.execute("ROLLBACK")
        # The first write after a complete checkpoint resets the log, and truncates it to this
        # limit. This one rewrites the database header unchanged.
        writer.execute("PRAGMA journal_size_limit=0").fetchall()
        writer.execute("BEGIN IMMEDIATE")
        [(user_version,)] = writer.execute("PRAGMA user_version").fetchall()
        writer.execute(f"PRAGMA user_version={user_version}")
        writer.execute("COMMIT")
