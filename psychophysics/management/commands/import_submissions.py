from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from psychophysics.datasets.sources import read_file
from psychophysics.management.base import TachistoCommand, get_by_name_or_error
from psychophysics.models import Study
from psychophysics.participation.submissions import MAX_FILE_BYTES, import_submissions


class Command(TachistoCommand):
    help = "Import Prolific's statuses, to exclude returned, timed-out and rejected participants."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="Prolific's demographic export, as downloaded."
        )
        parser.add_argument("--study", required=True, metavar="SLUG")

    def handle(self, *, file: Path, study: str, **_: Any) -> None:
        data = read_file(file, MAX_FILE_BYTES)
        self.stdout.write(
            str(import_submissions(get_by_name_or_error(Study, slug=study), data, file.name))
        )
