"""Read the XML that CVAT exports as "CVAT for images 1.1"."""

from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from psychophysics.datasets import shapes
from psychophysics.datasets.manifest import AnnotationRecord, ImageRecord, ImportNotes, Manifest
from psychophysics.errors import UserError
from psychophysics.stimuli.canvas import Size

UNUSED_TAG = "A tag in a file that also has shapes, left out"


def parse_cvat(xml_text: str, file_name: str) -> Manifest:
    try:
        root = fromstring(xml_text.lstrip())
    except ParseError as error:
        raise UserError(f"{file_name} is not valid XML: {error}. Export it again.") from None
    if root.find("image") is None:
        raise UserError(f"{file_name} has no <image>. In CVAT, export it as 'CVAT for images 1.1'.")
    notes = ImportNotes()
    has_shapes = any(element.tag != "tag" for element in root.iterfind("image/*"))
    photos = [_parse_image(image, has_shapes, notes) for image in root.iterfind("image")]
    return Manifest(photos, notes=notes)


def _parse_image(image: Element, has_shapes: bool, notes: ImportNotes) -> ImageRecord:
    image_name = image.get("name", "")
    try:
        size = (int(image.attrib["width"]), int(image.attrib["height"]))
    except shapes.SHAPE_ERRORS:
        size = (0, 0)
    annotations = []
    for object_number, element in enumerate(image, 1):
        try:
            if element.tag == "tag" and has_shapes:
                note = UNUSED_TAG
            elif not (category := element.get("label", "").strip()):
                note = shapes.NO_CATEGORY
            elif annotation := _parse_shape(element, category, size):
                annotations.append(annotation)
                is_rotated = element.tag == "box" and _get_rotation(element)
                note = shapes.ROTATED_BOX if is_rotated else ""
            else:
                note = shapes.NO_AREA
        except shapes.SHAPE_ERRORS:
            note = shapes.INVALID_SHAPE
        if note:
            notes.add_object(note, image_name, object_number)
    return ImageRecord(image_name, annotations, size if min(size) > 0 else None)


def _parse_shape(element: Element, category: str, size: Size) -> AnnotationRecord | None:
    match element.tag:
        case "tag":
            return AnnotationRecord(category)
        case "box":
            left, top, right, bottom = _get_numbers(element, "xtl", "ytl", "xbr", "ybr")
            box = (left, top, right - left, bottom - top)
            return AnnotationRecord(category, shapes.rotate_box(box, _get_rotation(element)))
        case "ellipse":
            x, y, radius_x, radius_y = _get_numbers(element, "cx", "cy", "rx", "ry")
            radii = (radius_x, radius_y)
            return shapes.build_ellipse(category, (x, y), radii, _get_rotation(element))
        case "polygon":
            pairs = (pair.split(",") for pair in element.attrib["points"].split(";"))
            points = [(shapes.parse_coordinate(x), shapes.parse_coordinate(y)) for x, y in pairs]
            return shapes.build_polygon(category, points)
        case "mask":
            return _parse_mask(element, category, size)
    return None


def _parse_mask(element: Element, category: str, size: Size) -> AnnotationRecord:
    """`rle` alternates background and object runs, row by row within the mask's own box."""
    left, top, width, height = map(int, _get_numbers(element, "left", "top", "width", "height"))
    shapes.check_mask_size(size)
    shapes.check_mask_size((width, height))
    run_lengths = [int(run_length) for run_length in element.attrib["rle"].split(",")]
    if min(left, top, *run_lengths) < 0 or sum(run_lengths) != width * height:
        raise ValueError(f"rle does not cover {width} x {height} pixels at {left}, {top}")
    values = np.repeat(np.arange(len(run_lengths)) % 2 == 1, run_lengths).reshape(height, width)
    mask = np.zeros(size[::-1], np.bool_)
    region = mask[top : top + height, left : left + width]
    region[:] = values[: region.shape[0], : region.shape[1]]
    return shapes.build_mask(category, mask)


def _get_numbers(element: Element, *keys: str) -> list[float]:
    return [shapes.parse_coordinate(element.attrib[key]) for key in keys]


def _get_rotation(element: Element) -> float:
    return shapes.parse_coordinate(element.get("rotation", 0))
