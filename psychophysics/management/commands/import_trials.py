from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from psychophysics.csv_io import MAX_TABLE_BYTES
from psychophysics.datasets.sources import read_file
from psychophysics.management.base import TachistoCommand


class Command(TachistoCommand):
    help = "Import trials that were collected elsewhere, into a new study or an existing one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files",
            nargs="+",
            type=Path,
            metavar="FILE",
            help="An export of jsPsych, PsychoPy, Pavlovia, Gorilla, OpenSesame, lab.js or "
            "model-vs-human; or a table with `observer`, and `correct` or else `answer` and "
            "`category`.",
        )
        parser.add_argument("--name", required=True, metavar="SLUG", help="The study.")
        for option, help_text in (("--model", "is a model"), ("--skip", "is skipped")):
            parser.add_argument(
                option,
                action="append",
                default=[],
                metavar="OBSERVER",
                help=f"This observer {help_text}. Repeat it for several.",
            )
        parser.add_argument(
            "--language", choices=["en", "de"], default="", help="Answer language (default: en)."
        )
        parser.add_argument(
            "--condition", default="", metavar="NAME", help="Override every trial's condition."
        )
        parser.add_argument(
            "--group", default="", metavar="NAME", help="The group in which results count them."
        )
        for option, metavar, help_text in (
            ("--map", "COLUMN=THEIRS", "Read the file's column THEIRS as COLUMN."),
            (
                "--where",
                "COLUMN=VALUE",
                "Keep these rows. Also VALUE,VALUE and COLUMN!=VALUE.",
            ),
        ):
            parser.add_argument(
                option,
                action="append",
                default=[],
                metavar=metavar,
                help=f"{help_text} Repeatable.",
            )
        overlap_group = parser.add_mutually_exclusive_group()
        for action, help_text in (
            ("replace", "Replace these observers' earlier trials."),
            ("add", "Add a further session, even if it is much like an earlier one."),
            ("separate", "These are other observers, though their names are taken."),
        ):
            overlap_group.add_argument(
                f"--{action}", dest="overlap", action="store_const", const=action, help=help_text
            )

    def handle(self, *args: Any, **options: Any) -> None:
        files = [(path.as_posix(), read_file(path, MAX_TABLE_BYTES)) for path in options["files"]]

        from psychophysics.trial_import.importer import import_trials

        summary = import_trials(
            files,
            options["name"],
            models=options["model"],
            skip=options["skip"],
            language=options["language"],
            condition=options["condition"],
            group=options["group"],
            mapping=options["map"],
            where=options["where"],
            overlap=options["overlap"] or "refuse",
        )
        self.stdout.write("\n".join(summary.format_lines()))
