"""In any mode or EXIF orientation, a photo decodes as in a viewer, with its box on its object."""

import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco_mask

from psychophysics import files
from psychophysics.datasets.coco import ImportCoco
from psychophysics.datasets.geometry import CoordinateTransform
from psychophysics.datasets.manifest import UnusableItemError
from psychophysics.datasets.probe import apply_orientation, probe_image
from psychophysics.models import Annotation, Photo
from psychophysics.stimuli.photos import open_photo
from tests.psychophysics.datasets.sources import (
    BOX,
    encode_image,
    get_box,
    get_red_mask,
    make_coco,
    make_scene,
    write_coco,
)
from tests.support.factories import import_coco, run_import_job

GREY = make_scene().convert("L")
GREY_16_BIT = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)
PARTLY_TRANSPARENT = make_scene().convert("RGBA")
PARTLY_TRANSPARENT.paste((0, 0, 0, 0), (64, 0, 96, 64))


def encode_with_orientation(orientation, kind="JPEG"):
    """Encode the scene's pixels unchanged, with the EXIF tag `orientation`."""
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode_image(kind=kind, exif=exif, **({"subsampling": 0} if kind == "JPEG" else {}))


def assert_on_the_object(annotation):
    red_mask = get_red_mask(annotation.photo)
    red_rle = coco_mask.encode(np.asfortranarray(red_mask, np.uint8))
    assert get_box(annotation) == pytest.approx(coco_mask.toBbox(red_rle), abs=0.01)
    if isinstance(outline := annotation.segmentation, list):
        outline = coco_mask.frPyObjects(outline, *red_mask.shape)[0]
    assert outline is None or (coco_mask.decode(outline) == red_mask).all()


@pytest.mark.parametrize(
    ("data", "inside", "outside"),
    [
        (encode_image(GREY), 76, 94),
        (encode_image(make_scene().convert("CMYK")), (255, 0, 0), (0, 160, 0)),
        (encode_image(make_scene().quantize(), "PNG"), (255, 0, 0), (0, 160, 0)),
        (encode_image(PARTLY_TRANSPARENT, "PNG"), (255, 0, 0), 255),
        (encode_image(GREY_16_BIT, "PNG"), 76, 94),
    ],
    ids=["greyscale", "CMYK", "palette", "alpha", "16-bit"],
)
def test_every_mode_shows_as_in_a_viewer(db, tmp_path, data, inside, outside):
    import_coco(*write_coco(tmp_path, make_coco(["a.JPG"]), {"a.JPG": data}), "d")
    pixels = np.asarray(open_photo(files.read_stored_file(Photo.objects.get().file))).astype(int)
    assert np.abs(pixels[28, 24] - inside).max() <= 3
    assert np.abs(pixels[28, 80] - outside).max() <= 3
    assert get_box(Annotation.objects.get()) == BOX


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_the_size_of_a_rotated_photo_is_its_upright_size(kind):
    image_info = probe_image(encode_with_orientation(6, kind))
    assert image_info.size == open_photo(encode_with_orientation(6, kind)).size == (64, 96)
    assert image_info.stored_size == (96, 64)


@pytest.mark.parametrize("as_runs", [False, True])
def test_boxes_on_the_stored_pixels_rotate_with_the_photo(db, tmp_path, as_runs):
    photos = {
        f"{orientation}.jpg": encode_with_orientation(orientation) for orientation in range(1, 9)
    }
    run_lengths = coco_mask.encode(
        np.asfortranarray(np.asarray(make_scene())[..., 0] > 0, np.uint8)
    )
    outline = (
        {"segmentation": run_lengths | {"counts": run_lengths["counts"].decode()}}
        if as_runs
        else {}
    )
    summary = import_coco(*write_coco(tmp_path, make_coco(photos, **outline), photos), "d")
    assert (summary.object_count, summary.notes) == (8, {})
    for annotation in Annotation.objects.all():
        assert_on_the_object(annotation)


def test_boxes_on_the_upright_photo_stay(db, tmp_path):
    coco_document = make_coco(["a.jpg"], size=(64, 96), bbox=[24, 8, 24, 32], segmentation=[])
    assert not import_coco(
        *write_coco(tmp_path, coco_document, {"a.jpg": encode_with_orientation(6)}), "d"
    ).notes
    assert_on_the_object(Annotation.objects.get())


def test_an_ambiguous_orientation_is_reported_and_resolved_by_boxes_on(db, tmp_path):
    file, images = write_coco(tmp_path, make_coco(["a.jpg"]), {"a.jpg": encode_with_orientation(3)})
    assert "taken to be on the upright photo" in str(import_coco(file, images, "assumed"))
    assert not run_import_job(
        ImportCoco(file=str(file), images=str(images), name="told", boxes_on="stored")
    ).notes
    assert_on_the_object(Annotation.objects.get(photo__dataset__name="told"))


def test_boxes_shrink_with_a_photo_that_was_resized(db, tmp_path):
    double_size_document = make_coco(
        ["a.jpg"], (192, 128), bbox=[2 * side for side in BOX], segmentation=[]
    )
    summary = import_coco(
        *write_coco(tmp_path, double_size_document, {"a.jpg": encode_image(kind="PNG")}), "d"
    )
    assert "Resized" in str(summary)
    assert_on_the_object(Annotation.objects.get())


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_an_image_over_the_pixel_limit_is_rejected_from_its_header(side):
    data = encode_image(kind="PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(UnusableItemError, match="80 megapixels"):
        probe_image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


side_lengths = st.integers(1, 500)
coordinates = st.floats(-600, 600)


@given(
    st.tuples(side_lengths, side_lengths),
    st.integers(1, 8),
    st.tuples(coordinates, coordinates, coordinates, coordinates),
)
def test_a_placed_box_is_always_on_the_photo(size, orientation, box):
    width, height = apply_orientation(size, orientation)
    transformed_box = CoordinateTransform(size, orientation, (width, height)).transform_box(box)
    if transformed_box:
        x, y, box_width, box_height = transformed_box
        assert 0 <= x <= x + box_width <= width + 1e-9 and box_width > 0
        assert 0 <= y <= y + box_height <= height + 1e-9 and box_height > 0
    else:
        x, y, box_width, box_height = box
        assert (
            min(box_width, box_height, x + box_width, y + box_height, size[0] - x, size[1] - y)
            < 0.01
        )
