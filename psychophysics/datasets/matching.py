"""Match the image paths in a manifest to the files of a source, one file per image."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from urllib.parse import parse_qs, unquote, urlsplit

from psychophysics.datasets.manifest import ImageRecord, ImportNotes, Manifest, UnusableItemError
from psychophysics.datasets.sources import ImageSource, have_common_suffix, split_path

# Label Studio prefixes an uploaded or exported file with a hash, and sanitises its name.
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")
UNSAFE_CHARACTERS = re.compile(r"[^\w.-]")

FOUND_BY_NAME = "Not at its listed path, and matched to the only file of its name"
AMBIGUOUS_MATCH = "Another listed image fits the same file, left out"
DUPLICATE_IMAGE = "Listed more than once, so its objects are combined"
DUPLICATE_OBJECT = "A repeat of another object, left out"


def match_photos(manifest: Manifest, source: ImageSource) -> list[ImageRecord]:
    """Return the manifest's photos that have a file, named so that `source.find_file` finds it."""
    notes = manifest.notes
    records_by_file: dict[str, list[ImageRecord]] = defaultdict(list)
    unmatched_records: list[tuple[ImageRecord, str]] = []
    for photo in manifest.photos:
        try:
            records_by_file[source.find_file(photo.name)].append(photo)
        except UnusableItemError as error:
            unmatched_records.append((photo, str(error)))

    photos = []
    for file, records in records_by_file.items():
        longest_name = max((photo.name for photo in records), key=len)
        if len(records) > 1 and not all(
            have_common_suffix(record.name, longest_name) for record in records
        ):
            notes[AMBIGUOUS_MATCH] += [photo.name for photo in records if photo.name != file]
            records = [photo for photo in records if photo.name == file]
        if records:
            photo = records[0] if len(records) == 1 else _merge_photos(records, notes)
            photos.append(photo if manifest.keeps_listed_names else replace(photo, name=file))

    fallback_records: dict[str, list[ImageRecord]] = defaultdict(list)
    name_index = _NameIndex(source if unmatched_records else None)
    for photo, reason in unmatched_records:
        if (fallback_file := name_index.find_file(photo)) and fallback_file not in records_by_file:
            fallback_records[fallback_file].append(photo)
        else:
            notes[reason].append(photo.name)
    for file, records in fallback_records.items():
        if len(records) == 1:
            notes[FOUND_BY_NAME].append(file)
            photos.append(replace(records[0], name=file))
        else:
            notes[AMBIGUOUS_MATCH] += [photo.name for photo in records]
    return photos


def _merge_photos(photos: list[ImageRecord], notes: ImportNotes) -> ImageRecord:
    name = photos[0].name
    notes[DUPLICATE_IMAGE].append(name)
    annotations = {}
    for object_number, annotation in enumerate(
        (record for photo in photos for record in photo.objects), 1
    ):
        key = replace(annotation, segmentation=bytes(annotation.segmentation or b""))
        if key in annotations:
            notes.add_object(DUPLICATE_OBJECT, name, object_number)
        annotations[key] = annotation
    return replace(photos[0], objects=list(annotations.values()))


class _NameIndex:
    """Finds a file whose listed path is a URL, or names directories that the source lacks."""

    def __init__(self, source: ImageSource | None) -> None:
        self._files: dict[str, list[str]] = defaultdict(list)
        self._directories: set[str] = set()
        for file in source.names if source else ():
            *directories, name = split_path(file)
            self._files[_sanitise_name(name)].append(file)
            self._directories.update(directories[-1:])

    def find_file(self, photo: ImageRecord) -> str | None:
        for path in filter(None, (photo.name, _get_url_path(photo.name), photo.alternative_name)):
            *directories, name = split_path(path)
            for key in (name, UPLOAD_PREFIX.sub("", name)):
                files = self._files.get(_sanitise_name(key), [])
                # Where the listed directory exists, a file elsewhere is another image.
                if directories and directories[-1] in self._directories:
                    files = [file for file in files if split_path(file)[-2:-1] == directories[-1:]]
                if len(files) == 1:
                    return files[0]
        return None


def _get_url_path(url: str) -> str:
    """Label Studio serves local files as `/data/local-files/?d=PATH`."""
    with suppress(ValueError):
        url_parts = urlsplit(url)
        return parse_qs(url_parts.query).get("d", [unquote(url_parts.path)])[0]
    return ""


def _sanitise_name(name: str) -> str:
    return UNSAFE_CHARACTERS.sub("", name.replace(" ", "_"))
