"""Read the JSON, project and CSV files of the VGG Image Annotator (VIA), versions 1 and 2."""

import math
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from psychophysics.csv_io import read_table
from psychophysics.datasets import shapes
from psychophysics.datasets.manifest import AnnotationRecord, ImageRecord, ImportNotes, Manifest
from psychophysics.errors import UserError

Json = dict[str, Any]

CSV_COLUMNS = ("filename", "file_attributes", "region_shape_attributes", "region_attributes")
CATEGORY_ATTRIBUTES = {"category", "class", "label", "name", "object", "type"}
# VIA's CSV export writes an unset attribute as JavaScript's `undefined`, which is not JSON.
UNDEFINED_VALUE = re.compile(r'(?<!\\)":undefined(?=[,}])')
DEFAULT_CATEGORY = "object"
UNNAMED = f"Has regions without attributes, so their category is {DEFAULT_CATEGORY!r}; rename it"


def parse_via_csv(data: bytes, name: str, category_attribute: str) -> Manifest:
    """Parse VIA's CSV export: one row per region, with the JSON export's values in its cells."""
    table = read_table(data, name, CSV_COLUMNS)
    images: dict[str, Json] = {}
    for line, file, *cells in table[list(CSV_COLUMNS)].itertuples(name=None):
        try:
            file_attributes, shape, attributes = map(_decode_cell, cells)
        except msgspec.DecodeError as error:
            raise UserError(f"{name}, line {line}: {error}. Export it again from VIA.") from None
        image = images.setdefault(
            file, {"filename": file, "file_attributes": file_attributes, "regions": []}
        )
        if shape:
            image["regions"].append({"shape_attributes": shape, "region_attributes": attributes})
    return parse_via(images, name, category_attribute)


def _decode_cell(cell: str) -> Any:
    return msgspec.json.decode(UNDEFINED_VALUE.sub('":null', cell) or "{}")


def parse_via(project: Json, name: str, category_attribute: str) -> Manifest:
    images = list(project.get("_via_img_metadata", project).values())
    regions = [region for image in images for region in _list_regions(image)]
    if not regions:
        return _parse_whole_images(images, name, category_attribute)
    attribute = _select_attribute(
        (region.get("region_attributes") for region in regions), name, category_attribute
    )
    notes = ImportNotes()
    photos = []
    for image in images:
        photo = ImageRecord(str(image["filename"]), [])
        for region_number, region in enumerate(_list_regions(image), 1):
            category = DEFAULT_CATEGORY
            if attribute is None:
                notes[UNNAMED].append(photo.name)
            else:
                category = _get_value(region.get("region_attributes"), attribute)
            try:
                if not category:
                    notes.add_object(shapes.NO_CATEGORY, photo.name, region_number)
                elif annotation := _parse_shape(region["shape_attributes"], category):
                    photo.objects.append(annotation)
                else:
                    notes.add_object(shapes.NO_AREA, photo.name, region_number)
            except shapes.SHAPE_ERRORS:
                notes.add_object(shapes.INVALID_SHAPE, photo.name, region_number)
        photos.append(photo)
    return Manifest(photos, notes=notes)


def _parse_whole_images(images: list[Json], name: str, category_attribute: str) -> Manifest:
    attribute = _select_attribute(
        (image.get("file_attributes") for image in images), name, category_attribute
    )
    notes = ImportNotes()
    photos = []
    for image in images:
        if attribute and (category := _get_value(image.get("file_attributes"), attribute)):
            photos.append(ImageRecord(str(image["filename"]), [AnnotationRecord(category)]))
        else:
            notes["No region and no category, left out"].append(str(image["filename"]))
    return Manifest(photos, notes=notes)


def _list_regions(image: Json) -> list[Json]:
    """Return the regions of `image`: an object by index in VIA 1, and an array in VIA 2."""
    regions = image.get("regions") or []
    return [
        region for region in (regions.values() if isinstance(regions, dict) else regions) if region
    ]


def _select_attribute(
    attribute_maps: Iterable[Json | None], name: str, requested_attribute: str
) -> str | None:
    """Return the attribute that holds categories, or None if no attribute has any value."""
    used_attributes = sorted(
        {
            key
            for attributes in attribute_maps
            for key in attributes or ()
            if _get_value(attributes, key)
        }
    )
    if requested_attribute:
        candidates = [
            key for key in used_attributes if key.casefold() == requested_attribute.casefold()
        ]
    elif len(used_attributes) > 1:
        candidates = [key for key in used_attributes if key.casefold() in CATEGORY_ATTRIBUTES]
    else:
        return used_attributes[0] if used_attributes else None
    if len(candidates) != 1:
        raise UserError(
            f"{name} has the attributes {', '.join(used_attributes)[:200] or '(none)'}. "
            "Name the one that holds the category with --category-attribute, "
            "or in the upload form."
        )
    return candidates[0]


def _get_value(attributes: Json | None, attribute: str) -> str:
    """Return the value of `attribute` as text. A checkbox gives its checked options."""
    value = (attributes or {}).get(attribute)
    if isinstance(value, dict):
        return ", ".join(sorted(option for option, is_checked in value.items() if is_checked))
    return "" if value is None else str(value).strip()


def _parse_shape(shape: Json, category: str) -> AnnotationRecord | None:
    def get_pair(x_key: str, y_key: str) -> shapes.Point:
        return shapes.parse_coordinate(shape[x_key]), shapes.parse_coordinate(shape[y_key])

    match shape["name"]:
        case "rect":
            return AnnotationRecord(category, (*get_pair("x", "y"), *get_pair("width", "height")))
        case "circle":
            return shapes.build_ellipse(category, get_pair("cx", "cy"), get_pair("r", "r"), 0)
        case "ellipse":
            degrees = math.degrees(shapes.parse_coordinate(shape.get("theta", 0)))
            radii = get_pair("rx", "ry")
            return shapes.build_ellipse(category, get_pair("cx", "cy"), radii, degrees)
        case "polygon":
            xs, ys = (map(shapes.parse_coordinate, shape[f"all_points_{axis}"]) for axis in "xy")
            return shapes.build_polygon(category, list(zip(xs, ys, strict=True)))
    return None
