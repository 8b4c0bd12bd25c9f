"""Convert environment variables to Django's database, storage and secret key settings."""

import os
import secrets
import sqlite3
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from environ import Env
from filelock import FileLock

SQLITE_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",  # Every commit is on disk before it returns.
    "fullfsync=ON",  # On macOS, a plain fsync leaves the data in the drive's cache.
    "secure_delete=ON",  # An erased participant is overwritten, not only unlinked.
)
# A larger download from S3 is buffered on disk. The library's default is to keep it all in memory.
MAX_S3_BUFFER_BYTES = 16 * 2**20


def require_module(module_name: str, extra: str, variable_name: str) -> None:
    if find_spec(module_name) is None:
        raise SystemExit(
            f"{variable_name} is set, but {module_name} is missing. Install the [{extra}] extra."
        )


def parse_public_url(raw_url: str) -> str:
    url = raw_url.strip().rstrip("/").lower()
    url_parts = urlsplit(url)
    if url and (
        url_parts.scheme not in ("http", "https") or not url_parts.netloc or url_parts.path
    ):
        raise SystemExit(f"TACHISTO_URL is {raw_url!r}. Write it like https://study.example.org")
    return url


def has_wal_reset_race(version: tuple[int, int, int]) -> bool:
    """Return whether SQLite `version` lacks the fix of 3.51.3, backported to 3.44.6 and 3.50.7."""
    first_fixed_version = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get(version[:2], (3, 51, 3))
    return version < first_fixed_version


def build_database_settings(url: str, home: Path) -> dict[str, Any]:
    if not url:
        has_race = has_wal_reset_race(sqlite3.sqlite_version_info)
        return {
            "ENGINE": "tachisto.sqlite" if has_race else "django.db.backends.sqlite3",
            "NAME": home / "tachisto.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": ";".join(f"PRAGMA {pragma}" for pragma in SQLITE_PRAGMAS),
            },
            "TEST": {"NAME": home / "test.sqlite3"},
        }
    if urlsplit(url).scheme not in ("postgres", "postgresql"):
        raise SystemExit("DATABASE_URL must begin with postgresql://. Unset it to use SQLite.")
    require_module("psycopg", "postgres", "DATABASE_URL")
    config = Env.db_url_config(url)
    options = {"connect_timeout": 5, **config.get("OPTIONS", {})}
    return {**config, "OPTIONS": options, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def build_storage_settings(bucket: str, home: Path) -> dict[str, Any]:
    if not bucket:
        return {
            "BACKEND": "tachisto.storage.AtomicFileSystemStorage",
            "OPTIONS": {"location": home / "files"},
        }
    require_module("storages", "s3", "TACHISTO_S3_BUCKET")
    options = {"bucket_name": bucket, "max_memory_size": MAX_S3_BUFFER_BYTES}
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


def get_or_create_secret_key(home: Path) -> str:
    if key := os.environ.get("TACHISTO_SECRET_KEY"):
        return key
    path = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        if not path.exists() or not path.read_text():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(64))
        return path.read_text()
