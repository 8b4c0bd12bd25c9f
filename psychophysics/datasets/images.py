"""Import a researcher's images, from one directory per category or from a manifest."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from psychophysics.datasets import limits
from psychophysics.datasets.jobs import ImportJob
from psychophysics.datasets.manifest import (
    IMAGE_SUFFIX,
    AnnotationRecord,
    ImageRecord,
    ImportNotes,
    Manifest,
)
from psychophysics.datasets.sources import DirectorySource, ImageSource, read_file
from psychophysics.errors import UserError
from psychophysics.jobs.definition import ProgressCallback

# Directories that hold a data set's images or one of its splits, and so name no category.
CONTAINER_NAME = re.compile(
    r"((jpeg)?images?|imgs?|photos|pictures|pics|data(set)?|default|coco|stimuli|obj_train_data"
    r"|train(ing)?|val(id(ation)?)?|test|unlabeled)[ _-]?\d*",
    re.IGNORECASE,
)
COCO_FILE_NAME = re.compile(r"(COCO_[a-z]+\d{4}_)?000000\d{6}\.jpg")
ANNOTATION_HINT = "import the images with their annotation file (COCO JSON, for example)"


@dataclass(frozen=True, kw_only=True)
class ImportImages(ImportJob):
    folder: str
    manifest: str | None = None

    @contextmanager
    def open_source(self, progress: ProgressCallback) -> Iterator[tuple[Manifest, ImageSource]]:
        source = DirectorySource(Path(self.folder))
        if self.manifest:
            data = read_file(Path(self.manifest), limits.MAX_COCO_FILE_BYTES)
            yield self.parse_manifest(data, self.manifest), source
        else:
            yield build_manifest_from_directories(source), source


def build_manifest_from_directories(source: ImageSource) -> Manifest:
    """Return one whole-image annotation per image, with its directory's name as the category."""
    notes = ImportNotes()
    paths = {}
    for name in source.names:
        if IMAGE_SUFFIX.search(name):
            paths[name] = name.split("/")
        else:
            notes["Not a supported image format, left out"].append(name)
    if not paths:
        raise UserError(f"{source.label} contains no images. Add JPEG or PNG files to it.")
    # Zipping a directory adds a common top-level directory to every path.
    while max(map(len, paths.values())) > 2 and len({path[0] for path in paths.values()}) == 1:
        paths = {name: path[1:] for name, path in paths.items()}
    hint = f"Use one directory per category, list the images in a manifest, or {ANNOTATION_HINT}."
    if nested_name := next((name for name, path in paths.items() if len(path) > 2), None):
        raise UserError(f"{source.label} has nested directories, as in {nested_name!r}. {hint}")
    photos = []
    for name, path in paths.items():
        if len(path) == 2:
            photos.append(ImageRecord(name, [AnnotationRecord(path[0])]))
        else:
            notes["Not in a category directory, left out"].append(name)
    if not photos:
        raise UserError(f"The images in {source.label} have no categories. {hint}")
    _check_categories([paths[photo.name] for photo in photos], source.label, notes)
    return Manifest(photos, notes=notes)


def _check_categories(paths: list[list[str]], source_label: str, notes: ImportNotes) -> None:
    """Reject directories that only contain images whose categories are in an annotation file."""
    directories = sorted({directory for directory, _ in paths})
    is_coco = len(directories) == 1 and all(COCO_FILE_NAME.fullmatch(name) for _, name in paths)
    if is_coco or all(map(CONTAINER_NAME.fullmatch, directories)):
        raise UserError(
            f"The images in {source_label} are all in {', '.join(map(repr, directories[:5]))}, "
            f"which names no category. Use one directory per category, or {ANNOTATION_HINT}."
        )
    if len(directories) == 1:
        notes[f"The only category; if it is none, {ANNOTATION_HINT}"] += directories
