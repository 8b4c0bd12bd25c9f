from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from psychophysics.management.base import TachistoCommand, get_by_name_or_error
from psychophysics.models import Study
from tachisto.export.packing import write_export_directory


class Command(TachistoCommand):
    help = "Write a study's trials, stimuli, frames, keys, codebook and report to a directory."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        parser.add_argument("--no-frames", action="store_true", help="Omit the image files.")
        parser.add_argument(
            "--recruiter-ids",
            action="store_true",
            help="Add recruiters' ids and completion codes, which identify participants.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        study = get_by_name_or_error(Study, slug=options["slug"])

        from tachisto.export.bundle import ExportBundle

        export = ExportBundle(study, options["recruiter_ids"])
        frames = {} if options["no_frames"] else export.list_frames()
        write_export_directory(export.list_documents() | frames, options["out"], study.slug)
        self.stdout.write(
            f"Exported {study.slug} to {options['out']}, with {len(frames):,} frames. "
            "README.md there describes the files."
        )
