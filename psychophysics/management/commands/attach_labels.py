from argparse import ArgumentParser
from typing import Any

from psychophysics.management.base import TachistoCommand, get_by_name_or_error
from psychophysics.models import Study


class Command(TachistoCommand):
    help = "Make a labelling study's labels count in a study's answer keys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", metavar="LABELLING", help="The labelling study's name.")
        parser.add_argument("--study", required=True, metavar="SLUG")
        parser.add_argument("--detach", action="store_true", help="Stop counting its labels.")

    def handle(self, *args: Any, **options: Any) -> None:
        study, source = (
            get_by_name_or_error(Study, slug=options["study"]),
            get_by_name_or_error(Study, slug=options["source"]),
        )

        from psychophysics.answer_keys.label_sources import attach_label_source, detach_label_source

        change_source = detach_label_source if options["detach"] else attach_label_source
        self.stdout.write(change_source(study, source))
