from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from psychophysics.csv_io import MAX_TABLE_BYTES
from psychophysics.datasets.sources import read_file
from psychophysics.management.base import TachistoCommand, get_by_name_or_error
from psychophysics.models import Study


class Command(TachistoCommand):
    help = "Add a list of synonyms to a study's answer keys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, metavar="FILE", help="A CSV table with `category` and `word`."
        )
        parser.add_argument("--study", required=True, metavar="SLUG")
        parser.add_argument("--replace", action="store_true", help="Remove earlier lists first.")

    def handle(self, *args: Any, **options: Any) -> None:
        study = get_by_name_or_error(Study, slug=options["study"])
        data = read_file(options["file"], MAX_TABLE_BYTES)

        from psychophysics.answer_keys.synonym_lists import import_synonyms

        self.stdout.write(import_synonyms(study, data, options["file"].name, options["replace"]))
