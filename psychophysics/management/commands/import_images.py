from argparse import ArgumentParser
from typing import Any

from psychophysics.datasets.images import ImportImages
from psychophysics.management.importing import ImportCommand, resolve_absolute_path


class Command(ImportCommand):
    help = "Create a data set from one directory per category, or from a CSV manifest of images."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=resolve_absolute_path, help="The directory of images.")
        parser.add_argument(
            "--manifest",
            type=resolve_absolute_path,
            metavar="CSV",
            help="A table with file and category, and optionally a box, condition and target.",
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.start_import(
            ImportImages, options, folder=options["folder"], manifest=options["manifest"]
        )
