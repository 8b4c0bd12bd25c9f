"""Read Label Studio's JSON and JSON-MIN exports. Their coordinates are percentages of the image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psychophysics.datasets import shapes
from psychophysics.datasets.manifest import (
    IMAGE_SUFFIX,
    AnnotationRecord,
    ImageRecord,
    ImportNotes,
    Manifest,
)
from psychophysics.stimuli.canvas import Size

Json = dict[str, Any]

LABEL_KEYS = ("rectanglelabels", "polygonlabels", "ellipselabels", "brushlabels", "labels")
SIZE_KEYS = ("original_width", "original_height")
RGBA_CHANNEL_COUNT = 4

NO_IMAGE = "A task without exactly one image, left out"
NOT_ANNOTATED = "A task that was skipped or has no submitted annotation, left out"
SUPERSEDED = "Another annotation of a task, left out for its ground truth or else its latest"
SEVERAL_LABELS = "An object with several labels, which takes the first"
UNUSED_CHOICE = "A choice in a file that also has regions, left out"


def parse_label_studio(tasks: list[Json]) -> Manifest:
    notes = ImportNotes()
    results_by_image: dict[str, list[Json]] = {}
    for task_number, task in enumerate(tasks, 1):
        if not (image_name := _find_image(task.get("data", task))):
            notes[NO_IMAGE].append(f"task {task.get('id', task_number)}")
            continue
        results = (
            _select_results(task, image_name, notes) if "data" in task else _expand_minimal(task)
        )
        if results is None:
            notes[NOT_ANNOTATED].append(image_name)
            continue
        if image_name in results_by_image:
            notes[SUPERSEDED].append(
                f"{image_name} (task {task.get('id', task_number)}, entry {task_number})"
            )
        results_by_image[image_name] = results
    has_regions = any(
        _is_region(result.get("value", {}))
        for results in results_by_image.values()
        for result in results
    )
    photos = [
        _parse_results(results, image_name, has_regions, notes)
        for image_name, results in results_by_image.items()
    ]
    return Manifest(photos, notes=notes)


def _find_image(data: Json) -> str | None:
    string_fields = {key: value for key, value in data.items() if isinstance(value, str)}
    paths = {
        path
        for path in string_fields.values()
        if IMAGE_SUFFIX.search(path) or IMAGE_SUFFIX.search(path.partition("?")[0])
    }
    return string_fields.get("image") or (paths.pop() if len(paths) == 1 else None)


def _select_results(task: Json, image_name: str, notes: ImportNotes) -> list[Json] | None:
    """Return the results of one annotation: several annotators would double every object."""
    annotations = task.get("annotations") or task.get("completions") or []
    submitted_annotations = [
        annotation for annotation in annotations if not annotation.get("was_cancelled")
    ]
    if not submitted_annotations:
        return None
    submitted_annotations.sort(
        key=lambda annotation: (
            bool(annotation.get("ground_truth")),
            str(annotation.get("updated_at", "")),
        )
    )
    for annotation_number, annotation in enumerate(submitted_annotations[:-1], 1):
        notes[SUPERSEDED].append(
            f"{image_name} (annotation {annotation.get('id', annotation_number)})"
        )
    return submitted_annotations[-1].get("result") or []


def _expand_minimal(task: Json) -> list[Json] | None:
    """Return a JSON-MIN task's results in the shape of the full export."""
    results = [
        {**region, "value": region}
        for regions in task.values()
        if isinstance(regions, list)
        for region in regions
        if isinstance(region, dict) and SIZE_KEYS[0] in region
    ]
    # JSON-MIN stores a choice under its control's name, which the image templates call `choice`.
    if choice := task.get("choice"):
        results.append({"value": choice if isinstance(choice, dict) else {"choices": [choice]}})
    return results or None


def _parse_results(
    results: list[Json], image_name: str, has_regions: bool, notes: ImportNotes
) -> ImageRecord:
    # A region's shape, labels and attributes are separate results with one id.
    values_by_id: dict[Any, Json] = {}
    for index, result in enumerate(results):
        if "value" in result:
            sizes = {key: result[key] for key in SIZE_KEYS if key in result}
            values_by_id.setdefault(result.get("id", index), {}).update(result["value"], **sizes)
    annotations, size = [], None
    for object_number, value in enumerate(values_by_id.values(), 1):
        labels = next((value[key] for key in (*LABEL_KEYS, "choices") if value.get(key)), None)
        try:
            if has_regions and not _is_region(value):
                note = UNUSED_CHOICE
            elif _is_region(value) and not _has_area(value):
                note = shapes.NO_AREA
            elif not isinstance(labels, list):
                note = shapes.NO_CATEGORY
            else:
                if has_regions:
                    size = _get_size(value)
                    annotations.append(_parse_region(value, str(labels[0]), size))
                else:
                    annotations.append(AnnotationRecord(str(labels[0])))
                if len(labels) > 1:
                    notes.add_object(SEVERAL_LABELS, image_name, object_number)
                note = shapes.ROTATED_BOX if "height" in value and value.get("rotation") else ""
        except shapes.SHAPE_ERRORS:
            note = shapes.INVALID_SHAPE
        if note:
            notes.add_object(note, image_name, object_number)
    return ImageRecord(image_name, annotations, size)


def _is_region(value: Json) -> bool:
    return not value.keys().isdisjoint(("x", "points", "rle"))


def _has_area(value: Json) -> bool:
    """Return whether a region has an area. A keypoint's `width` is only that of its marker."""
    return not value.keys().isdisjoint(("height", "radiusX", "points", "rle"))


def _get_size(value: Json) -> Size:
    width, height = (round(float(value[key])) for key in SIZE_KEYS)
    if min(width, height) < 1:
        raise ValueError(f"original size {width} x {height} is empty")
    return width, height


def _parse_region(value: Json, category: str, size: Size) -> AnnotationRecord:
    def scale_point(x: Any, y: Any) -> shapes.Point:
        return (
            shapes.parse_coordinate(x) * size[0] / 100,
            shapes.parse_coordinate(y) * size[1] / 100,
        )

    if "rle" in value:
        return shapes.build_mask(category, _decode_brush(value["rle"], size))
    if "points" in value:
        return shapes.build_polygon(category, [scale_point(x, y) for x, y in value["points"]])
    origin = scale_point(value["x"], value["y"])
    degrees = shapes.parse_coordinate(value.get("rotation") or 0)
    if "radiusX" in value:
        radii = scale_point(value["radiusX"], value["radiusY"])
        return shapes.build_ellipse(category, origin, radii, degrees)
    # A rectangle rotates about its top left corner.
    box = (*origin, *scale_point(value["width"], value["height"]))
    return AnnotationRecord(category, shapes.rotate_box(box, degrees, origin))


def _decode_brush(rle: list[int], size: Size) -> NDArray[np.bool_]:
    """Return where a brush's RGBA canvas, bit-packed by @thi.ng/rle-pack, is mostly opaque."""
    shapes.check_mask_size(size)
    bits = "".join(f"{byte:08b}" for byte in bytes(list(rle)))
    bit_offset = 0

    def read_bits(bit_count: int) -> int:
        nonlocal bit_offset
        bit_offset += bit_count
        return int(bits[bit_offset - bit_count : bit_offset], 2)

    value_count, value_bits = read_bits(32), read_bits(5) + 1
    length_bits = [read_bits(4) + 1 for _ in range(4)]
    if value_count != size[0] * size[1] * RGBA_CHANNEL_COUNT:
        raise ValueError(f"rle has {value_count} values, which does not fit the size {size}")
    canvas = bytearray()
    while len(canvas) < value_count:
        is_repeat = read_bits(1)
        length = read_bits(length_bits[read_bits(2)]) + 1
        if is_repeat:
            canvas += bytes([read_bits(value_bits)]) * length
        else:
            canvas += bytes(read_bits(value_bits) for _ in range(length))
    alpha = np.frombuffer(canvas, np.uint8).reshape(size[1], size[0], RGBA_CHANNEL_COUNT)[..., -1]
    return alpha > alpha.max() // 2
