from argparse import ArgumentParser
from typing import Any

from psychophysics.datasets.renaming import rename_category
from psychophysics.management.base import TachistoCommand, get_by_name_or_error
from psychophysics.models import Dataset


class Command(TachistoCommand):
    help = "Rename a category of a data set. Studies that are already built keep the old name."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset", help="The data set's name.")
        parser.add_argument("old_name", help="The category's current name.")
        parser.add_argument("new_name", help="Its new name.")
        parser.add_argument(
            "--merge", action="store_true", help="Combine it with a category of the new name."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        dataset = get_by_name_or_error(Dataset, name=options["dataset"])
        self.stdout.write(
            rename_category(dataset, options["old_name"], options["new_name"], options["merge"])
        )
