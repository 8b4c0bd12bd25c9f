"""Parse COCO's JSON format, as written by COCO and by annotation tools."""

import math
import re
from typing import Any

import msgspec

from psychophysics.datasets import shapes
from psychophysics.datasets.manifest import AnnotationRecord, ImageRecord, ImportNotes, Manifest
from psychophysics.errors import UserError

Id = int | float | str
FORMAT_HINT = (
    "A COCO file has `images`, `annotations` and `categories`. "
    "CVAT's XML, Label Studio's JSON and VIA's JSON and CSV are read too."
)
DIGIT_PATTERN = re.compile(rb"\d")
# Normalised coordinates can exceed 1 through rounding.
MAX_FRACTION = 1.05


class CocoCategory(msgspec.Struct):
    id: Id
    name: str | int | None = None


class CocoImage(msgspec.Struct, gc=False):
    id: Id
    file_name: str | None = None
    width: float | None = None
    height: float | None = None
    license: Id | None = None
    flickr_url: str | None = None
    coco_url: str | None = None


class CocoAttributes(msgspec.Struct, gc=False):
    rotation: Any = None


class CocoAnnotation(msgspec.Struct, gc=False):
    id: Any = None
    image_id: Id | None = None
    category_id: Id | None = None
    bbox: tuple[float | None, ...] | None = None
    attributes: CocoAttributes | list[Any] | str | None = None
    segmentation: msgspec.Raw = msgspec.Raw()
    iscrowd: int | bool | None = False


class CocoFile(msgspec.Struct):
    images: list[CocoImage]
    annotations: list[CocoAnnotation]
    categories: list[CocoCategory]
    licenses: Any = None
    info: Any = None


def parse_coco(json_text: str, file_name: str) -> Manifest:
    try:
        coco = msgspec.json.decode(json_text, type=CocoFile, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"{file_name} does not list COCO objects: {error}. {FORMAT_HINT}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(
            f"{file_name} is not valid JSON: {error}. Export it again, with no NaN or comments."
        ) from None

    licences = _parse_licences(coco.licenses)
    categories = {
        _normalise_id(entry.id): str(entry.name).strip()
        for entry in coco.categories
        if entry.name is not None
    }
    _reject_duplicate_ids(
        file_name,
        "categories",
        {(_normalise_id(entry.id), entry.name) for entry in coco.categories},
    )
    # Only `coco_url` is known to end in the file name; LVIS has no `file_name`.
    image_names = [
        image.file_name or (image.coco_url or "").rpartition("/")[2] for image in coco.images
    ]
    image_ids = [_normalise_id(image.id) for image in coco.images]
    _reject_duplicate_ids(file_name, "images", set(zip(image_ids, image_names, strict=True)))

    notes = ImportNotes()
    photos_by_id: dict[Id | None, ImageRecord] = {}
    for image, image_id, image_name in zip(coco.images, image_ids, image_names, strict=True):
        size = (_parse_length_px(image.width), _parse_length_px(image.height))
        photos_by_id[image_id] = ImageRecord(
            name=image_name or f"image {image_id}",
            objects=[],
            size=size if all(size) else None,
            licence=licences.get(_normalise_id(image.license), ""),
            source_url=image.flickr_url or image.coco_url or "",
            alternative_name=image.coco_url or "",
        )

    for index, entry in enumerate(coco.annotations):
        photo = photos_by_id.get(entry.image_id) or photos_by_id.get(_normalise_id(entry.image_id))
        category = categories.get(entry.category_id) or categories.get(
            _normalise_id(entry.category_id)
        )
        if not photo:
            note = "An object on an image id that is not listed, left out"
        elif not category:
            note = "An object whose category is null or not listed, left out"
        else:
            note = _add_annotation(photo, entry, category)
        if note:
            photo_name = photo.name if photo else f"image {entry.image_id}"
            notes.add_object(
                note, photo_name, f"at index {index}" if entry.id is None else entry.id
            )
    return Manifest(list(photos_by_id.values()), _format_credit(coco.info), notes)


def _add_annotation(photo: ImageRecord, entry: CocoAnnotation, category: str) -> str:
    """Add `entry` to `photo` if it is usable. Return its import note, or an empty string."""
    box: Any = entry.bbox or None
    segmentation = entry.segmentation or b"null"
    note = ""
    if box and (None in box or not math.isfinite(sum(box))):
        return shapes.INVALID_SHAPE
    if box and len(box) != 4:
        if not DIGIT_PATTERN.search(segmentation):
            return (
                f"A bbox of {len(box)} numbers, left out; it must be x, y, width, height, "
                "so export rotated boxes as polygons"
            )
        box = None
    if box and max(box) <= MAX_FRACTION and min(box[2:]) > 0:
        return "A bbox in fractions of the photo, left out; it must be in pixels"
    # CVAT gives a rotated box as it was before its rotation.
    if box and isinstance(entry.attributes, CocoAttributes) and entry.attributes.rotation:
        try:
            degrees = shapes.parse_coordinate(entry.attributes.rotation)
        except shapes.SHAPE_ERRORS:
            degrees = 0  # A user-defined attribute named `rotation`.
        if degrees:
            box = None if DIGIT_PATTERN.search(segmentation) else shapes.rotate_box(box, degrees)
            note = shapes.ROTATED_BOX
    photo.objects.append(AnnotationRecord(category, box, segmentation, bool(entry.iscrowd)))
    return note


def _normalise_id(value: Id | None) -> Id | None:
    """Normalise an id so that 7, 7.0 and "7" compare equal."""
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 99 else value


def _reject_duplicate_ids(file_name: str, section: str, entries: set[tuple[Any, Any]]) -> None:
    existing_ids = set()
    for key, _ in entries:
        if key in existing_ids:
            raise UserError(f"{file_name} gives two {section} the id {key!r}. Use unique ids.")
        existing_ids.add(key)


def _parse_length_px(length: float | None) -> int:
    return round(length) if length and 1 <= length < 2**31 else 0


def _parse_licences(entries: Any) -> dict[Id | None, str]:
    return {
        _normalise_id(entry["id"]): _join_values(entry, "name", "url")
        for entry in (entries if isinstance(entries, list) else [])
        if isinstance(entry, dict) and isinstance(entry.get("id"), Id)
    }


def _format_credit(info: Any) -> str:
    return _join_values(info, "description", "contributor", "url") if isinstance(info, dict) else ""


def _join_values(entry: dict[str, Any], *keys: str) -> str:
    return ", ".join(str(entry[key]) for key in keys if entry.get(key))
