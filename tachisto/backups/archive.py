"""Write and restore a backup: a zip of a manifest, `tables/` and `files/`."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from psychophysics.atomic_write import write_atomically
from psychophysics.errors import UserError
from psychophysics.staging_directory import create_staging_directory
from tachisto import __version__
from tachisto.backups import tables
from tachisto.backups.references import list_referenced_files

FORMAT_VERSION = 1
RESTORE_THREAD_COUNT = 8  # Restoring is bound by disk or S3 I/O.
MAX_ATTEMPTS = 3
CACHE_DIRECTORY = "cache"
TABLES_FILLED_BY_MIGRATE = {"django_content_type", "auth_permission"}


def write_backup(path: Path, include_files: bool = True) -> None:
    if path.exists():
        raise UserError(f"{path} exists. Choose a new name, so that no backup is overwritten.")
    if not tables.list_applied_migrations():
        raise UserError("There is nothing to back up here. Check TACHISTO_HOME or DATABASE_URL.")
    try:
        with (
            create_staging_directory(path.parent) as directory,
            write_atomically(path, directory / "backup.zip") as staged_path,
        ):
            staged_path.touch(mode=0o600)
            for _ in range(MAX_ATTEMPTS):
                if not (missing_files := _write_archive(staged_path, include_files)):
                    return
                _check_rows_were_deleted(missing_files)
            raise UserError(
                f"No backup was written: data were deleted during each of {MAX_ATTEMPTS} attempts. "
                "Run it again."
            )
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def _write_archive(path: Path, include_files: bool) -> set[str]:
    """Write the zip to `path`, and return the files that its rows refer to but that it lacks."""
    with path.open("wb") as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            with tables.open_read_snapshot():
                written_tables = _write_tables(archive)
                referenced_files = list_referenced_files(written_tables) if include_files else set()
            for name in _iter_stored_files("") if include_files else ():
                _write_file(archive, name)
        file.flush()
        os.fsync(file.fileno())
    return referenced_files - {name.removeprefix("files/") for name in archive.namelist()}


def _check_rows_were_deleted(missing_files: set[str]) -> None:
    """Raise unless the rows that referred to `missing_files` were deleted during the backup."""
    referenced_files = list_referenced_files(
        tables.list_historical_tables(tables.list_applied_migrations())
    )
    lost_files = [
        name for name in missing_files & referenced_files if not default_storage.exists(name)
    ]
    if lost_files:
        raise UserError(
            f"No backup was written: storage lacks {len(lost_files):,} of the files in use, such "
            f"as {min(lost_files)}. Copy them back from an earlier backup, or save the database "
            "alone with --no-files."
        )


def _write_tables(archive: ZipFile) -> list[tables.TableModel]:
    migrations = tables.list_applied_migrations()
    manifest = {"format": FORMAT_VERSION, "tachisto": __version__, "migrations": migrations}
    archive.writestr("manifest.json", json.dumps(manifest))
    written_tables = tables.list_historical_tables(migrations)
    for table in written_tables:
        with archive.open(_get_member_name(table), "w", force_zip64=True) as output_file:
            tables.dump_table(table, output_file)
    return written_tables


def _write_file(archive: ZipFile, name: str) -> None:
    # Photos and weights do not compress, and a file may be deleted while the backup runs.
    with (
        suppress(FileNotFoundError),
        default_storage.open(name) as file,
        archive.open(ZipInfo(f"files/{name}"), "w", force_zip64=True) as output_file,
    ):
        shutil.copyfileobj(file, output_file)


def _iter_stored_files(directory: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        subdirectories, files = default_storage.listdir(directory)
        yield from (directory + name for name in sorted(files) if not name.startswith("."))
        for name in sorted(subdirectories):
            if directory + name != CACHE_DIRECTORY:
                yield from _iter_stored_files(f"{directory}{name}/")


def _get_member_name(table: tables.TableModel) -> str:
    return f"tables/{table._meta.db_table}.jsonl"


def restore_backup(path: Path) -> None:
    """Restore the backup at `path` into an empty database, then apply pending migrations."""
    try:
        with ZipFile(path) as archive:
            migrations = _read_migrations(archive, path)
            _check_database_is_empty()
            _restore_files(path, archive.namelist())
            _migrate_to(migrations)
            historical_tables = tables.list_historical_tables(migrations)
            with tables.replace_table_contents(historical_tables):
                for table in historical_tables:
                    with archive.open(_get_member_name(table)) as lines:
                        tables.load_table(table, lines)
    except OSError as error:
        raise UserError(f"Cannot restore {path}: {error.strerror}. Nothing was lost.") from error
    except (BadZipFile, zlib.error, KeyError) as error:
        raise UserError(f"{path} is not a complete Tachisto backup. Copy it again.") from error
    call_command("migrate", verbosity=0, skip_checks=True)


def _read_migrations(archive: ZipFile, path: Path) -> list[tables.MigrationKey]:
    manifest = json.loads(archive.read("manifest.json"))
    migrations = [(app, name) for app, name in manifest["migrations"]]
    known_migrations = MigrationExecutor(connection).loader.graph.nodes
    if manifest["format"] > FORMAT_VERSION or not all(
        key in known_migrations for key in migrations
    ):
        raise UserError(f"{path} is from Tachisto {manifest['tachisto']}. Upgrade Tachisto first.")
    return migrations


def _check_database_is_empty() -> None:
    migrations = tables.list_applied_migrations()
    for table in tables.list_historical_tables(migrations):
        if table._meta.db_table not in TABLES_FILLED_BY_MIGRATE and table._base_manager.exists():
            raise UserError(
                "This database is in use, and a restore would overwrite it. "
                "Point TACHISTO_HOME or DATABASE_URL at a new one."
            )


def _restore_files(path: Path, member_names: Sequence[str]) -> None:
    def restore_members(names: Sequence[str]) -> None:
        # Threads cannot share a ZipFile: some Python versions seek its file without the lock.
        with ZipFile(path) as archive:
            for name in names:
                with archive.open(name) as file:
                    default_storage.save(name.removeprefix("files/"), File(file))

    names = [name for name in member_names if name.startswith("files/") and name[-1] != "/"]
    shards = [names[index::RESTORE_THREAD_COUNT] for index in range(RESTORE_THREAD_COUNT)]
    with ThreadPoolExecutor(RESTORE_THREAD_COUNT) as pool:
        list(pool.map(restore_members, shards))


def _migrate_to(migrations: list[tables.MigrationKey]) -> None:
    latest_migrations = dict(migrations)
    app_labels = {*latest_migrations, *dict(tables.list_applied_migrations())}
    for app in sorted(app_labels, key=latest_migrations.__contains__):
        MigrationExecutor(connection).migrate([(app, latest_migrations.get(app))])
