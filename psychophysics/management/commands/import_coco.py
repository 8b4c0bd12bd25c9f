from argparse import ArgumentParser
from typing import Any

from psychophysics.datasets import limits
from psychophysics.datasets.coco import ImportCoco
from psychophysics.datasets.download import SPLITS, DownloadCoco
from psychophysics.errors import UserError
from psychophysics.management.base import make_int_range_parser
from psychophysics.management.importing import ImportCommand, resolve_absolute_path

DOWNLOAD_OPTIONS = ("photos", "categories", "mirror", "sha256")


def parse_category_names(argument: str) -> list[str]:
    return [name.strip().lower() for name in argument.split(",") if name.strip()]


class Command(ImportCommand):
    help = "Make a data set from a COCO, CVAT, Label Studio or VIA file, or download MS-COCO."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=resolve_absolute_path, help="The annotation file."
        )
        parser.add_argument(
            "--images",
            type=resolve_absolute_path,
            metavar="DIR",
            help="The directory of its photos. With --download, a directory to keep them in.",
        )
        super().add_arguments(parser)
        download_group = parser.add_argument_group("downloading")
        download_group.add_argument(
            "--download", choices=SPLITS, help="Download this MS-COCO split."
        )
        download_group.add_argument(
            "--photos",
            type=make_int_range_parser(1, limits.MAX_FILE_COUNT),
            metavar="N",
            help="Download at most N photos, sampled evenly over the categories.",
        )
        download_group.add_argument(
            "--categories",
            type=parse_category_names,
            metavar="A,B",
            help="Download photos of these categories. The default is the paper's 55.",
        )
        download_group.add_argument(
            "--mirror", metavar="URL", help="A server with COCO's URL layout."
        )
        download_group.add_argument("--sha256", help="The checksum of the mirror's annotations.")

    def handle(self, *args: Any, **options: Any) -> None:
        file, image_directory, split = options["file"], options["images"], options["download"]
        download_options = {key: options[key] for key in DOWNLOAD_OPTIONS if options[key]}
        if bool(file) == bool(split):
            raise UserError(
                "Give either an annotation file and --images DIR, or --download val2017."
            )
        if split:
            self.start_import(
                DownloadCoco, options, split=split, images=image_directory, **download_options
            )
        elif download_options:
            raise UserError(
                f"--{next(iter(download_options))} works only with --download. Omit it."
            )
        elif not image_directory:
            raise UserError("An annotation file needs its photos. Add --images DIR.")
        else:
            self.start_import(ImportCoco, options, file=file, images=image_directory)
