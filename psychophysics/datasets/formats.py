"""Identify an annotation file or manifest by its content, and parse it."""

import re
from typing import Any, Literal

import msgspec

from psychophysics.csv_io import decode_text
from psychophysics.datasets import limits
from psychophysics.datasets.coco_file import parse_coco
from psychophysics.datasets.cvat_file import parse_cvat
from psychophysics.datasets.label_studio_file import parse_label_studio
from psychophysics.datasets.manifest import Manifest
from psychophysics.datasets.manifest_file import parse_csv_manifest, read_manifest_table
from psychophysics.datasets.via_file import parse_via, parse_via_csv
from psychophysics.errors import UserError

Format = Literal["COCO", "CVAT", "Label Studio", "VIA", "VIA CSV", "VIA 3"]

FIRST_CHARACTER = re.compile(r"\s*(\S?)")
# For each first character of a file, the formats to try in order and the text that marks them.
MARKERS: dict[str, list[tuple[Format, tuple[str, ...]]]] = {
    "<": [("CVAT", ("<annotations",))],
    "[": [("Label Studio", ('"annotations"', '"completions"', '"annotation_id"'))],
    "{": [
        ("COCO", ('"image_id"',)),
        ("VIA", ('"file_attributes"', '"shape_attributes"')),
        ("VIA 3", ('"vid_list"',)),
        ("COCO", ('"images"', '"annotations"')),
    ],
}
TABLE_MARKERS: list[tuple[Format, tuple[str, ...]]] = [("VIA CSV", ("region_shape_attributes",))]


def is_manifest(data: bytes, name: str) -> bool:
    """Return whether the archive member `name` is an annotation file or a CSV manifest."""
    try:
        if _detect_format(decode_text(data, name)):
            return True
        if name.lower().endswith((".json", ".xml")):
            return False
        read_manifest_table(data, name)
    except UserError:
        return "manifest" in name.lower() or name.lower().endswith(".json")
    return True


def parse_manifest(data: bytes, name: str, category_attribute: str = "") -> Manifest:
    text = decode_text(data, name)
    file_format = _detect_format(text)
    if category_attribute and file_format not in ("VIA", "VIA CSV"):
        raise UserError(f"{name} is not a VIA file, so it takes no category attribute. Omit it.")
    is_json = name.lower().endswith(".json") or _get_first_character(text) == "{"
    if file_format == "COCO" or (is_json and not file_format):
        manifest = parse_coco(text, name)
    elif len(data) > limits.MAX_NATIVE_FILE_BYTES:
        raise UserError(
            f"{name} is over the limit of {limits.MAX_NATIVE_FILE_BYTES // limits.MIB} MiB. "
            "Split it, or export it as COCO."
        )
    elif file_format == "CVAT" or name.lower().endswith(".xml"):
        manifest = parse_cvat(text, name)
    elif file_format == "VIA 3":
        raise UserError(f"{name} is a VIA 3 project. Files of VIA 1 and 2 are supported.")
    elif file_format:
        try:
            manifest = _parse_records(file_format, data, text, name, category_attribute)
        except (msgspec.DecodeError, RecursionError, AttributeError, KeyError, TypeError) as error:
            raise UserError(
                f"{name} is not a valid {file_format} export: {error}. Export it again."
            ) from None
    else:
        manifest = parse_csv_manifest(data, name)
    if not any(photo.objects for photo in manifest.photos):
        hint = manifest.notes.format_all() or "Choose a file with boxes, outlines or image labels"
        raise UserError(f"{name} marks no object that can be used. {hint}.")
    return manifest


def _parse_records(
    file_format: Format, data: bytes, text: str, name: str, category_attribute: str
) -> Manifest:
    if file_format == "VIA CSV":
        return parse_via_csv(data, name, category_attribute)
    if file_format == "VIA":
        return parse_via(msgspec.json.decode(text, type=dict[str, Any]), name, category_attribute)
    return parse_label_studio(msgspec.json.decode(text, type=list[dict[str, Any]]))


def _detect_format(text: str) -> Format | None:
    for file_format, markers in MARKERS.get(_get_first_character(text), TABLE_MARKERS):
        if any(marker in text for marker in markers):
            return file_format
    return None


def _get_first_character(text: str) -> str:
    match = FIRST_CHARACTER.match(text)
    return match[1] if match else ""
