"""The records that describe an import before any photo is opened, and its result summary."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from psychophysics.text_formatting import format_count, format_names

if TYPE_CHECKING:
    from psychophysics.stimuli.canvas import Size

Rectangle = tuple[float, float, float, float]
IMAGE_SUFFIX = re.compile(r"\.(jpe?g|jfif|png|webp|tiff?|bmp|gif|avif|p[pg]m)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class AnnotationRecord:
    category: str
    box: Rectangle | None = None
    # Raw JSON until its photo is saved: train2017's parsed segmentations take gigabytes.
    segmentation: Any = None
    is_crowd: bool = False
    condition: str = ""
    target_name: str = ""


@dataclass(frozen=True, slots=True)
class ImageRecord:
    name: str
    objects: list[AnnotationRecord]
    size: Size | None = None
    licence: str = ""
    source_url: str = ""
    # Tried when no file has `name`: LVIS names photos as in 2014, and gives their URLs of 2017.
    alternative_name: str = ""


class ImportNotes(defaultdict[str, list[str]]):
    """Maps each import note, about a skipped or modified item, to the names of those items."""

    def __init__(self) -> None:
        super().__init__(list)

    def add_object(self, note: str, photo_name: str, object_id: object) -> None:
        """Record `note` for one object, so that the note counts objects and not photos."""
        self[note].append(f"{photo_name} (object {object_id})")

    def format_all(self) -> str:
        return "; ".join(format_note(note, names) for note, names in self.items())


@dataclass(frozen=True)
class Manifest:
    photos: list[ImageRecord]
    credit: str = ""
    notes: ImportNotes = field(default_factory=ImportNotes)
    # Whether a photo is stored under its listed path, or else under its file's.
    keeps_listed_names: bool = True


@dataclass(frozen=True)
class DatasetImportSummary:
    name: str
    photo_count: int
    object_count: int
    categories: dict[str, int]
    notes: dict[str, list[str]]

    def __str__(self) -> str:
        counts = (
            format_count(self.photo_count, "photo"),
            format_count(self.object_count, "object"),
            format_count(len(self.categories), "category", "categories"),
        )
        notes = [format_note(note, names) for note, names in sorted(self.notes.items())]
        return "\n".join([f"Imported {self.name}: {', '.join(counts)}.", *notes])


def format_note(note: str, names: list[str]) -> str:
    printable_names = (name if name.isprintable() else repr(name) for name in names)
    return f"{note} ({len(names):,}): {format_names(printable_names)}"


class UnusableItemError(Exception):
    """A photo or segmentation is unusable. The message becomes a note, and the import continues."""
