"""Each tool's export of the red object in `sources.make_scene`, by command and by upload."""

import json
from io import StringIO

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from psychophysics.datasets.shapes import rotate_box
from psychophysics.models import Annotation
from tests.psychophysics.datasets.sources import (
    BOX,
    SIZE,
    encode_image,
    get_box,
    get_red_mask,
    is_nothing_imported,
    make_coco,
    make_scene,
    make_zip,
    write_files,
)

pytestmark = pytest.mark.django_db
IMAGES = {"export/my desk.jpg": encode_image()}
NAME = "my desk.jpg"
X_PERCENT, Y_PERCENT = 100 / SIZE[0], 100 / SIZE[1]
CORNERS = [(8, 16), (40, 16), (40, 40), (8, 40)]
VIA_RECT = {"name": "rect", "x": 8, "y": 16, "width": 32, "height": 24}
CVAT_RLE = ", ".join(["2, 32"] * 24)
CVAT_BOX = '<box label="cup" xtl="8" ytl="16" xbr="40" ybr="40"/>'


def build_cvat(shapes):
    image = f'<image id="0" name="{NAME}" width="96" height="64">{shapes}</image>'
    return f'<?xml version="1.0" encoding="utf-8"?>\n<annotations>{image}</annotations>'


def build_region(**value):
    return {"original_width": SIZE[0], "original_height": SIZE[1], "value": value}


def build_rectangle(x, y, width, height, **value):
    origin = {"x": x * X_PERCENT, "y": y * Y_PERCENT}
    return build_region(**origin, width=width * X_PERCENT, height=height * Y_PERCENT, **value)


def build_task(*results, image="/data/upload/1/ab12cd34-my_desk.jpg"):
    return {"id": 1, "data": {"image": image}, "annotations": [{"result": list(results)}]}


def encode_brush():
    """Pack the object's RGBA canvas in repeats, with 16 bits for each length."""
    rows = [(0, 16 * 96 + 8), *[(255, 32), (0, 64)] * 24, (0, 24 * 96 - 8)]
    bits = f"{96 * 64 * 4:032b}{7:05b}" + "1111" * 4
    bits += "".join(f"100{4 * length - 1:016b}{value:08b}" for value, length in rows)
    return [int(bits[start : start + 8].ljust(8, "0"), 2) for start in range(0, len(bits), 8)]


def build_via(*shapes, attributes=None):
    attributes = {"kind": "cup"} if attributes is None else attributes
    regions = [{"shape_attributes": shape, "region_attributes": attributes} for shape in shapes]
    return {f"{NAME}123": {"filename": NAME, "regions": regions, "file_attributes": {}}}


def build_coco(file_name=NAME, **image):
    coco_document = make_coco([file_name])
    coco_document["images"][0] |= image
    return coco_document


def serialise_content(content):
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def run_import(directory, content, *options, images=IMAGES):
    write_files(directory / "images", images)
    (directory / "list").write_bytes(serialise_content(content))
    output = StringIO()
    arguments = (str(directory / "list"), f"--images={directory / 'images'}", "--name=d")
    call_command("import_coco", *arguments, *options, stdout=output)
    return output.getvalue()


RECTANGLE = build_rectangle(*BOX, rectanglelabels=["cup"])
VIA_CSV = (
    "#filename,file_size,file_attributes,region_count,region_id,region_shape_attributes,"
    f'region_attributes\n{NAME},1,"{{}}",1,0,'
    '"{""name"":""rect"",""x"":8,""y"":16,""width"":32,""height"":24}","{""kind"":""cup"",""b"":undefined}"'
)
UPLOADS = {
    "annotations.xml": build_cvat(CVAT_BOX),
    "project-1.json": [build_task(RECTANGLE)],
    "via.json": build_via(VIA_RECT),
    "via.csv": VIA_CSV,
    "result.json": build_coco("images\\1/my desk.jpg"),
}
EXPORTS = UPLOADS | {
    "CVAT rotated": build_cvat(
        '<box label="cup" xtl="12" ytl="12" xbr="36" ybr="44" rotation="90"/>'
    ),
    "CVAT polygon": build_cvat('<polygon label="cup" points="8,16;40,16;40,40;8,40"/>'),
    "CVAT ellipse": build_cvat(
        '<ellipse label="cup" cx="24" cy="28" rx="12" ry="16" rotation="90"/>'
    ),
    "CVAT COCO rotated": make_coco(
        [NAME], bbox=[12, 12, 24, 32], segmentation=[], attributes={"rotation": 90.0}
    ),
    "Label Studio rotated": [
        build_task(build_rectangle(40, 16, 24, 32, rotation=90, rectanglelabels=["cup"]))
    ],
    "Label Studio polygon": [
        build_task(
            build_region(
                points=[[x * X_PERCENT, y * Y_PERCENT] for x, y in CORNERS], polygonlabels=["cup"]
            )
        )
    ],
    "Label Studio separate labels": [
        build_task(
            build_rectangle(*BOX) | {"id": "a"}, build_rectangle(*BOX, labels=["cup"]) | {"id": "a"}
        )
    ],
    "Label Studio minimal": [
        {"image": NAME, "annotation_id": 1, "label": [RECTANGLE | RECTANGLE["value"]]}
    ],
    "Label Studio local files": build_coco("/data/local-files/?d=lab/my%20desk.jpg"),
    "Label Studio cloud": [build_task(RECTANGLE, image="https://example.org/b/my%20desk.jpg?X=1")],
    "LVIS": build_coco("COCO_val2014_1.jpg", coco_url=f"http://example.org/val2017/{NAME}"),
    "VIA project": {"_via_settings": {}, "_via_img_metadata": build_via(VIA_RECT)},
    "VIA checkbox": build_via(VIA_RECT, attributes={"Label": {"cup": True}, "blurred": "no"}),
    "VIA ellipse": build_via(
        {"name": "ellipse", "cx": 24, "cy": 28, "rx": 12, "ry": 16, "theta": np.pi / 2}
    ),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_export_imports_by_command(tmp_path, export):
    run_import(tmp_path, EXPORTS[export])
    annotation = Annotation.objects.get()
    assert (annotation.category, get_box(annotation)) == ("cup", BOX)


@pytest.mark.parametrize("file_name", UPLOADS)
def test_export_imports_by_upload(admin_client, run_jobs, file_name):
    archive = SimpleUploadedFile(
        "a.zip", make_zip(IMAGES | {file_name: serialise_content(UPLOADS[file_name])})
    )
    admin_client.post("/admin/psychophysics/dataset/add/", {"name": "d", "archive": archive})
    run_jobs()
    assert get_box(Annotation.objects.get()) == BOX


@pytest.mark.parametrize(
    "content",
    [
        build_cvat(
            f'<mask label="cup" left="6" top="16" width="34" height="24" rle="{CVAT_RLE}"/>'
        ),
        [build_task(build_region(rle=encode_brush(), brushlabels=["cup"]))],
    ],
    ids=["CVAT", "Label Studio"],
)
def test_mask_keeps_its_pixels(tmp_path, content):
    run_import(tmp_path, content)
    annotation = Annotation.objects.get()
    assert (coco_mask.decode(annotation.segmentation) == get_red_mask(annotation.photo)).all()


@pytest.mark.parametrize(
    "content",
    [
        build_cvat('<tag label="cup"/>'),
        [build_task({"value": {"choices": ["cup"]}})],
        {"a": {"filename": NAME, "regions": [], "file_attributes": {"kind": "cup"}}},
    ],
    ids=["CVAT", "Label Studio", "VIA"],
)
def test_image_label_is_a_whole_image_object(tmp_path, content):
    run_import(tmp_path, content)
    annotation = Annotation.objects.get()
    assert (annotation.category, annotation.width) == ("cup", None)


def add_coco_objects(*changes):
    coco_document = make_coco([NAME])
    coco_document["annotations"] += [coco_document["annotations"][0] | change for change in changes]
    return coco_document


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (add_coco_objects({"id": 7, "category_id": None}), f"left out (1): {NAME} (object 7)"),
        (add_coco_objects(*[{"bbox": [1, None, 5, 5]}] * 2), "invalid coordinate, left out (2)"),
        (add_coco_objects({"image_id": None}), "not listed, left out (1)"),
        (make_coco([NAME, NAME]), "another object, left out (1)"),
        (make_coco([NAME, "other/my desk.jpg"]), "Missing, left out (1): other/"),
        (build_cvat(CVAT_BOX + '<points label="cup" points="1,1"/>' * 2), "area, left out (2)"),
        (build_cvat(CVAT_BOX + '<tag label="night"/>'), "has shapes, left out (1)"),
        (build_cvat(CVAT_BOX + '<box label="cup" xtl="1"/>'), "coordinate, left out (1)"),
        (build_via(VIA_RECT, VIA_RECT | {"x": None}), "coordinate, left out (1)"),
        (build_via(VIA_RECT, attributes={}), "their category is 'object'"),
        ([build_task() | {"annotations": [{"result": [RECTANGLE]}] * 3}], "its latest (2)"),
        ([build_task(RECTANGLE), {"data": {"image": "b.jpg"}}], "annotation, left out (1): b.jpg"),
    ],
    ids=range(12),
)
def test_summary_counts_what_is_skipped(tmp_path, content, expected):
    assert expected in run_import(tmp_path, content)
    assert get_box(Annotation.objects.get()) == BOX


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            make_coco([NAME], bbox=[0.4, 0.1, 0.06, 0.67], segmentation=[]),
            "in fractions of the photo",
        ),
        (make_coco([NAME], bbox=[*BOX, 1.57], segmentation=[]), "bbox of 5 numbers"),
        (make_coco(["ab12cd34-my_desk.jpg", "ffffffff-my_desk.jpg"]), "fits the same file"),
        ("<annotations><track/></annotations>", "CVAT for images 1.1"),
        (build_cvat("<box"), "not valid XML"),
        ([{"annotations": 3, "data": 4}], "not a valid Label Studio export"),
        (build_via(VIA_RECT, attributes={"a": "cup", "b": "red"}), "a, b.*--category-attribute"),
    ],
    ids=range(7),
)
def test_error_names_the_cause(tmp_path, content, message):
    with pytest.raises(CommandError, match=message):
        run_import(tmp_path, content)
    assert is_nothing_imported()


def test_category_attribute_selects_among_via_attributes(tmp_path):
    content = build_via(VIA_RECT, attributes={"a": "cup", "b": "red"})
    run_import(tmp_path, content, "--category-attribute=B")
    assert Annotation.objects.get().category == "red"


def test_file_in_a_sibling_directory_is_not_taken_for_a_missing_one(tmp_path):
    images = {"cat/1.jpg": encode_image(), "dog/2.jpg": encode_image(make_scene(shade=9))}
    output = run_import(tmp_path, make_coco(["dog/1.jpg", "dog/2.jpg"]), images=images)
    assert "Missing, left out (1): dog/1.jpg" in output


def test_one_file_is_not_imported_for_two_listed_images(tmp_path):
    images = {"1.jpg": encode_image(), "2.jpg": encode_image(make_scene(shade=9))}
    output = run_import(tmp_path, make_coco(["a/1.jpg", "b/1.jpg", "2.jpg"]), images=images)
    assert "same file, left out (2): a/1.jpg, b/1.jpg" in output


@given(st.tuples(*[st.integers(1, 500)] * 4), st.floats(-360, 360))
def test_rotated_box_has_the_projected_extent_and_the_same_centre(box, degrees):
    x, y, width, height = rotate_box(box, degrees)
    cosine, sine = np.abs([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    extent = (box[2] * cosine + box[3] * sine, box[2] * sine + box[3] * cosine)
    centre = (box[0] + box[2] / 2, box[1] + box[3] / 2)
    assert (x + width / 2, y + height / 2, width, height) == pytest.approx(
        (*centre, *extent), abs=0.002
    )
