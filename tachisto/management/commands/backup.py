from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from psychophysics.management.base import TachistoCommand
from tachisto.backups.archive import write_backup


class Command(TachistoCommand):
    help = "Write the database and every stored file to one zip. Safe while a study runs."
    needs_tables = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file",
            nargs="?",
            type=Path,
            help="Default: a timestamped file in TACHISTO_HOME/backups/.",
        )
        parser.add_argument("--no-files", action="store_true", help="Back up only the database.")

    def handle(self, *, file: Path | None, no_files: bool, **_: Any) -> None:
        file = file or settings.HOME / "backups" / f"{timezone.now():%Y-%m-%d-%H%M%S}.zip"
        write_backup(file, include_files=not no_files)
        self.stdout.write(f"Backed up to {file} ({file.stat().st_size / 1e6:.1f} MB).")
