import json
import shutil
from io import StringIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from pycocotools import mask as coco_mask

from psychophysics.datasets import limits
from psychophysics.models import Annotation, Dataset, Photo
from tests.psychophysics.datasets.sources import (
    BOX,
    POLYGON,
    encode_image,
    get_box,
    get_red_mask,
    is_nothing_imported,
    make_coco,
    make_scene,
    write_coco,
)
from tests.support.factories import import_coco

pytestmark = pytest.mark.django_db


def import_single_photo(directory, **changes):
    summary = import_coco(
        *write_coco(directory, make_coco(["a.jpg"], **changes), {"a.jpg": encode_image()}), "d"
    )
    return Annotation.objects.get(), summary


def test_real_photos_come_with_their_boxes_and_credit(test_data):
    summary = import_coco(test_data / "coco/study.json", test_data / "coco/images", "study")
    coco_document = json.loads((test_data / "coco/study.json").read_text())
    assert (summary.photo_count, summary.object_count) == (
        len(coco_document["images"]),
        len(coco_document["annotations"]),
    )
    assert not summary.notes
    boxes = [get_box(annotation) for annotation in Annotation.objects.all()]
    assert np.allclose(
        np.sort(boxes, 0),
        np.sort([entry["bbox"] for entry in coco_document["annotations"]], 0),
        atol=0.1,
    )
    assert "COCO Consortium" in Dataset.objects.get().credit
    assert not Photo.objects.filter(licence="").exists()
    assert not Photo.objects.exclude(source_url__contains="flickr").exists()


def test_photos_remain_after_their_source_directory_is_deleted(tmp_path):
    annotation, _ = import_single_photo(tmp_path / "source")
    shutil.rmtree(tmp_path / "source")
    assert get_red_mask(annotation.photo)[28, 24]


@pytest.mark.parametrize(
    ("segmentation", "expected"),
    [
        ([[8, 16, 9, 17], POLYGON], [POLYGON]),
        ([[8, 16, 9, 17]], None),
        (POLYGON, [POLYGON]),
        ([], None),
        ([[]], None),
        (None, None),
    ],
)
def test_degenerate_and_empty_polygons_keep_their_object(tmp_path, segmentation, expected):
    annotation, summary = import_single_photo(tmp_path, segmentation=segmentation)
    assert (annotation.segmentation, get_box(annotation), summary.notes) == (expected, BOX, {})


@pytest.mark.parametrize("compressed", [False, True])
def test_run_lengths_keep_their_pixels(tmp_path, compressed):
    run_lengths = {"size": [64, 96], "counts": [8 * 64 + 16, *[24, 40] * 31, 24, 56 * 64 + 24]}
    if compressed:
        run_lengths["counts"] = coco_mask.frPyObjects(run_lengths, 64, 96)["counts"].decode()
    annotation, _ = import_single_photo(tmp_path, segmentation=run_lengths, iscrowd=1, bbox=None)
    assert (coco_mask.decode(annotation.segmentation) == get_red_mask(annotation.photo)).all()
    assert annotation.is_crowd
    assert get_box(annotation) == BOX


@pytest.mark.parametrize(
    "segmentation",
    [
        {"size": [64, 96], "counts": [5, 5]},
        {"size": [64, 96], "counts": "oooo"},
        {"size": [64, 96], "counts": "ooo?"},
        {"size": [10**6, 10**6], "counts": "0"},
        [[0, 0, 1e12, 0, 5, 5]],
        [POLYGON[:-1]],
        [POLYGON, 3],
        "mask.png",
    ],
)
def test_an_invalid_segmentation_is_reported_and_replaced_by_the_box(tmp_path, segmentation):
    annotation, summary = import_single_photo(tmp_path, segmentation=segmentation)
    assert (annotation.segmentation, get_box(annotation)) == (None, BOX)
    assert "outline that cannot be read" in str(summary)


def test_ids_and_numbers_may_be_strings(tmp_path):
    annotation, _ = import_single_photo(
        tmp_path, image_id="0", category_id="1", bbox=list(map(str, BOX))
    )
    assert (annotation.category, get_box(annotation)) == ("cup", BOX)


@pytest.mark.parametrize("flag", [0, 0.0, "0", False, None])
def test_any_spelling_of_no_crowd_is_no_crowd(tmp_path, flag):
    assert not import_single_photo(tmp_path, iscrowd=flag)[0].is_crowd


def test_a_box_is_clipped_to_the_photo(tmp_path):
    annotation, _ = import_single_photo(tmp_path, bbox=[-4, 50, 20, 30])
    assert get_box(annotation) == [0, 50, 16, 14]


def test_photos_that_cannot_be_used_are_named_and_the_rest_imported(tmp_path):
    photos = {
        "GOOD.JPG": encode_image(),
        "cut.jpg": encode_image()[:-40],
        "cut.png": encode_image(kind="PNG")[:-40],
        "page.jpg": b"<html>Not found</html>",
        "cropped.jpg": encode_image(make_scene((64, 64))),
        ".DS_Store": b"\0",
    }
    names = ["train\\good.jpg", "gone.jpg", "../outside.jpg", *list(photos)[1:5]]
    (tmp_path / "outside.jpg").write_bytes(encode_image())
    file, images = write_coco(tmp_path, make_coco(names), photos)
    output = StringIO()
    call_command("import_coco", str(file), f"--images={images}", "--name=d", stdout=output)
    assert sorted(output.getvalue().splitlines()) == [
        "Imported d: 1 photo, 1 object, 1 category.",
        "Missing, left out (2): gone.jpg, ../outside.jpg",
        "Not a readable image, left out (1): page.jpg",
        "Not the shape that is listed, so its boxes would be wrong; left out (1): cropped.jpg",
        "Truncated or damaged, left out (2): cut.jpg, cut.png",
    ]


def test_objects_with_invalid_references_are_reported(tmp_path):
    coco_document = make_coco(["a.jpg"])
    first_annotation = coco_document["annotations"][0]
    for change in (
        {"image_id": 9},
        {"category_id": 9},
        {"bbox": [200, 0, 9, 9], "segmentation": []},
    ):
        coco_document["annotations"].append(first_annotation | change)
    summary = import_coco(*write_coco(tmp_path, coco_document, {"a.jpg": encode_image()}), "d")
    assert (summary.object_count, len(summary.notes)) == (1, 3)


TWO_PHOTOS_ONE_ID = make_coco(["a.jpg"]) | {
    "images": [{"id": 0, "file_name": name} for name in "ab"]
}


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, [], "Cannot read .*coco.json: No such file"),
        ('{"images": [', [], "not valid JSON"),
        ('{"info":' + "[" * 100_000, [], "not valid JSON"),
        ("[]", [], "does not list COCO objects"),
        (make_coco(["a.jpg"], bbox="wide"), [], r"annotations\[0\].bbox"),
        (make_coco([]), [], "marks no object"),
        (TWO_PHOTOS_ONE_ID, [], "two images the id 0"),
        (make_coco(["b.jpg"]), [], "No photo in .* can be used.*b.jpg"),
        (make_coco(["a.jpg"], bbox=[500, 0, 5, 5], segmentation=[]), [], "No listed box lies"),
        (make_coco(["a.jpg"]), ["--images=nowhere"], "no directory .*nowhere"),
        (make_coco(["a.jpg"]), ["--name=my photos"], "cannot name a data set"),
        (make_coco(["a.jpg"]), ["--download=val2017"], "Give either"),
    ],
    ids=range(12),
)
def test_invalid_input_gives_a_one_line_error_and_leaves_nothing(
    tmp_path, content, arguments, message
):
    file, images = write_coco(tmp_path, content, {"a.jpg": encode_image()})
    if content is None:
        file.unlink()
    elif isinstance(content, str):
        file.write_text(content)
    with pytest.raises(CommandError, match=message) as error:
        call_command("import_coco", str(file), f"--images={images}", "--name=d", *arguments)
    assert "\n" not in str(error.value)
    assert is_nothing_imported()


def test_a_taken_name_is_rejected_and_its_dataset_kept(tmp_path):
    import_single_photo(tmp_path)
    with pytest.raises(CommandError, match="already a data set named 'd'"):
        call_command("import_coco", str(tmp_path / "coco.json"), f"--images={tmp_path}", "--name=d")
    assert Photo.objects.count() == 1


def test_a_file_over_the_size_limit_is_rejected_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(limits.MAX_COCO_FILE_BYTES + 1)
    with pytest.raises(CommandError, match="over the limit of 2,048 MiB"):
        call_command("import_coco", str(tmp_path / "huge.json"), f"--images={tmp_path}", "--name=d")
