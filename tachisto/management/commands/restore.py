from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from psychophysics.management.base import TachistoCommand
from tachisto.backups.archive import restore_backup


class Command(TachistoCommand):
    help = "Restore a backup into an empty data directory or database."
    needs_tables = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        restore_backup(file)
        self.stdout.write(f"Restored {file}.")
