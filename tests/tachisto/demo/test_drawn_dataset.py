import json
import math
from itertools import combinations
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from tachisto.demo.scenes import draw_dataset
from tachisto.demo.scenes.dataset import SCENES
from tachisto.demo.scenes.scene import HEIGHT, WIDTH, compose_scene
from tachisto.demo.scenes.sketch import Sketch

SIZE_RANGES_PX = {1: (16, 32), 2: (56, 72), 4: (112, 144), 8: (224, 288)}


def get_size_level(width, height):
    size = math.sqrt(width * height) * min(1280 / WIDTH, 1024 / HEIGHT)
    (level,) = (name for name, (low, high) in SIZE_RANGES_PX.items() if low <= size <= high)
    return level


@pytest.fixture(scope="module")
def coco_path(tmp_path_factory):
    return draw_dataset(tmp_path_factory.mktemp("scenes"), photo_count=24, seed=1)


def test_24_photos_show_every_category_at_every_size(coco_path):
    coco = COCO(coco_path)
    category_sizes = {
        (entry["category_id"], get_size_level(*entry["bbox"][2:])) for entry in coco.anns.values()
    }
    assert len(coco.cats) == 24
    assert category_sizes == {(category, size) for category in coco.cats for size in SIZE_RANGES_PX}


def test_the_file_describes_the_photos_and_says_who_drew_them(coco_path):
    document = json.loads(coco_path.read_text())
    assert "drawn by Tachisto" in document["info"]["description"]
    assert len(document["images"]) == 24
    for entry in document["images"]:
        with Image.open(coco_path.parent / "images" / entry["file_name"]) as photo:
            assert (photo.format, photo.size) == ("JPEG", (entry["width"], entry["height"]))


def test_boxes_fit_their_segmentations_exactly(coco_path):
    for entry in COCO(coco_path).anns.values():
        assert coco_mask.toBbox(entry["segmentation"]).tolist() == entry["bbox"]


def test_a_photo_holds_the_objects_of_one_scene(coco_path):
    coco = COCO(coco_path)
    for entries in coco.imgToAnns.values():
        assert len({coco.cats[entry["category_id"]]["supercategory"] for entry in entries}) == 1


def test_the_seed_determines_the_photos(coco_path, tmp_path):
    def read_photo_bytes(file):
        return {photo.read_bytes() for photo in (file.parent / "images").iterdir()}

    assert len(read_photo_bytes(coco_path)) == 24
    assert read_photo_bytes(
        draw_dataset(tmp_path / "same", photo_count=6, seed=1)
    ) < read_photo_bytes(coco_path)
    assert not read_photo_bytes(
        draw_dataset(tmp_path / "other", photo_count=6, seed=2)
    ) & read_photo_bytes(coco_path)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.sampled_from(SCENES), st.permutations(list(SIZE_RANGES_PX)), st.integers(0, 2**32))
def test_objects_are_complete_disjoint_and_match_their_silhouettes(scene, sizes, seed):
    requested_objects = list(zip(scene.categories, sizes, strict=True))
    photo, objects = compose_scene(scene, requested_objects, Random(seed))

    assert {
        (placed_object.category, get_size_level(*placed_object.sprite.size))
        for placed_object in objects
    } == set(requested_objects)
    boxes = [
        [placed_object.x, placed_object.y, *placed_object.sprite.size] for placed_object in objects
    ]
    for first, second in combinations(boxes, 2):
        assert coco_mask.iou([first], [second], [0]).item() == 0
    for placed_object in objects:
        drawing, silhouette = np.asarray(placed_object.sprite), placed_object.compute_mask() == 1
        drawing = drawing[drawing[..., 3] >= 128]
        opaque = drawing[:, 3] == 255
        assert np.array_equal(np.asarray(photo)[silhouette][opaque], drawing[opaque, :3])


def test_a_tint_darkens_a_drawing_without_adding_to_its_silhouette():
    sketch = Sketch()
    sketch.draw_ellipse("#ffffff", 0, 0, 50)
    untinted_image = sketch.render_sprite(40)
    sketch.draw_box("#00000080", 0, -100, 100, 200)
    tinted_image = sketch.render_sprite(40)

    assert tinted_image.getchannel("A").tobytes() == untinted_image.getchannel("A").tobytes()
    assert tinted_image.getpixel((10, 20)) == (255, 255, 255, 255)
    assert tinted_image.getpixel((30, 20)) == (127, 127, 127, 255)
