import sqlite3
from contextlib import closing

import pytest
from django.db.utils import ConnectionHandler

from tachisto import environment
from tachisto.sqlite.base import MAX_WAL_BYTES


@pytest.fixture
def open_database(tmp_path, monkeypatch, django_db_blocker):
    """Call it to connect with the settings that a given SQLite version gets."""
    handlers = []

    def connect(version):
        monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
        handlers.append(
            ConnectionHandler({"default": environment.build_database_settings("", tmp_path)})
        )
        return handlers[-1]["default"]

    with django_db_blocker.unblock():
        yield connect
        for handler in handlers:
            handler.close_all()


@pytest.mark.parametrize(
    ("version", "has_race"),
    [
        *(
            (version, True)
            for version in [(3, 40, 1), (3, 44, 5), (3, 46, 1), (3, 50, 6), (3, 51, 2)]
        ),
        *((version, False) for version in [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 53, 0)]),
    ],
)
def test_only_fixed_versions_checkpoint_automatically(open_database, version, has_race):
    with open_database(version).cursor() as cursor:
        assert cursor.execute("PRAGMA wal_autocheckpoint").fetchone() == (0 if has_race else 1000,)
        assert cursor.execute("PRAGMA fullfsync").fetchone() == (1,)


@pytest.mark.parametrize("hook", ["commit", "close_if_unusable_or_obsolete"])
def test_checkpoints_hold_the_write_lock_and_bound_the_log(open_database, tmp_path, hook):
    database, path = open_database((3, 46, 1)), tmp_path / "tachisto.sqlite3"
    errors_at_checkpoints = []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(path, timeout=0)) as other:
                try:
                    other.execute("BEGIN IMMEDIATE")
                    errors_at_checkpoints.append(None)
                except sqlite3.OperationalError as error:
                    errors_at_checkpoints.append(error.sqlite_errorname)

    with database.cursor() as cursor:
        cursor.execute("CREATE TABLE blobs (data BLOB)")
        database.connection.set_trace_callback(try_to_write)
        for _ in range(20):
            cursor.execute("INSERT INTO blobs VALUES (zeroblob(1000000))")
            getattr(database, hook)()
            assert path.with_suffix(".sqlite3-wal").stat().st_size < 1.5 * MAX_WAL_BYTES
        assert cursor.execute("SELECT count(*) FROM blobs").fetchone() == (20,)
    assert set(errors_at_checkpoints) == {"SQLITE_BUSY"}
