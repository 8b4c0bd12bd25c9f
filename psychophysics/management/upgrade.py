"""Back up the database and apply pending migrations."""

import sys

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def _has_pending_migrations(executor: MigrationExecutor) -> bool:
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def upgrade_database() -> None:
    if not _has_pending_migrations(MigrationExecutor(connection)):
        return
    with FileLock(settings.HOME / "upgrade.lock"):
        executor = MigrationExecutor(connection)
        if not _has_pending_migrations(executor):
            return
        if executor.loader.applied_migrations:
            call_command("backup", no_files=True, stdout=sys.stderr)
        call_command("migrate", verbosity=0, skip_checks=True)
