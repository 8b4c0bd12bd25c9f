"""Django's SQLite backend, with checkpoints that never overlap a write.

Before SQLite 3.51.3, a checkpoint that starts while another connection resets the write-ahead log
can make later checkpoints skip committed pages. SQLite's automatic checkpoints take no write lock,
so they are turned off, and the log is checkpointed here while that lock is held. The checkpoint
that SQLite runs when the last connection closes has the database to itself.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

# SQLite's own threshold: 1,000 pages of 4 KiB.
MAX_WAL_BYTES = 4_096_000


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        connection: sqlite3.Connection = super().get_new_connection(conn_params)
        connection.execute("PRAGMA wal_autocheckpoint=0")
        # A reset truncates the log to this size, so a larger file has grown since the last one.
        connection.execute(f"PRAGMA journal_size_limit={MAX_WAL_BYTES}")
        return connection

    def commit(self) -> None:
        super().commit()
        self.checkpoint_if_due()

    def close_if_unusable_or_obsolete(self) -> None:
        """Django calls this around each request, which covers writes outside a transaction."""
        super().close_if_unusable_or_obsolete()
        self.checkpoint_if_due()

    def checkpoint_if_due(self) -> None:
        if self.connection is None or self.connection.in_transaction:
            return
        # The data are committed. After a failure, such as a full disk, the next call tries again.
        with suppress(OSError, sqlite3.OperationalError):
            if Path(f"{self.settings_dict['NAME']}-wal").stat().st_size <= MAX_WAL_BYTES:
                return
            # A connection cannot checkpoint inside its own transaction, so a second holds the lock.
            with closing(self.get_new_connection(self.get_connection_params())) as lock_holder:
                lock_holder.execute("BEGIN IMMEDIATE")
                self.connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
