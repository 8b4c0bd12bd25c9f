"""The base class and shared options of `import_coco` and `import_images`."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from psychophysics.datasets.jobs import ImportJob
from psychophysics.datasets.staging import check_dataset_name
from psychophysics.management.base import JobCommand


def resolve_absolute_path(argument: str) -> str:
    """Return `argument` as an absolute path, because a worker has another working directory."""
    return str(Path(argument).expanduser().absolute())


class ImportCommand(JobCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--name", required=True, help="The new data set's name.")
        parser.add_argument("--credit", default="", help="Source and terms, repeated in exports.")
        parser.add_argument(
            "--boxes-on",
            choices=["upright", "stored"],
            help="For EXIF-rotated photos: whether boxes were drawn on the upright photo or on "
            "the stored pixels. By default the listed sizes and boxes decide.",
        )
        parser.add_argument(
            "--category-attribute",
            default="",
            metavar="NAME",
            help="For a VIA file with several attributes: the one that holds the category.",
        )
        super().add_arguments(parser)

    def start_import(
        self, job_class: type[ImportJob], options: dict[str, Any], **source_arguments: Any
    ) -> None:
        check_dataset_name(options["name"])
        option_names = ("name", "credit", "boxes_on", "category_attribute")
        import_job = job_class(**{key: options[key] for key in option_names}, **source_arguments)
        if self.start_job(import_job, options["queue"]):
            self.stdout.write(str(import_job.get_summary()))
