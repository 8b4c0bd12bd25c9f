"""Generate a COCO data set of synthetic scenes."""

import json
from pathlib import Path
from random import Random
from typing import Any

from pycocotools import mask as coco_mask

from psychophysics.atomic_write import write_atomically
from tachisto.demo.scenes import beach, desk, farm, kitchen, park, street
from tachisto.demo.scenes.scene import (
    HEIGHT,
    SIZES_PX,
    WIDTH,
    DrawableCategory,
    SceneObject,
    SceneTemplate,
    compose_scene,
)

SCENES = (kitchen.SCENE, street.SCENE, beach.SCENE, park.SCENE, desk.SCENE, farm.SCENE)
CATEGORIES = [(scene, category) for scene in SCENES for category in scene.categories]
CATEGORY_IDS = {category.name: index for index, (_, category) in enumerate(CATEGORIES, 1)}


def draw_dataset(directory: Path, photo_count: int, seed: int) -> Path:
    """Draw `photo_count` images into `directory/images`, and return the COCO file's path.

    The COCO file is written last. Any 24 consecutive images show each of the 24 categories at each
    of the four target sizes.
    """
    (directory / "images").mkdir(parents=True, exist_ok=True)
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for index in range(photo_count):
        rng = Random(f"{seed}/{index}")
        cycle_index, scene_index = divmod(index, len(SCENES))
        photo, objects = compose_scene(
            SCENES[scene_index], _select_objects(SCENES[scene_index], cycle_index, rng), rng
        )
        file_name = f"drawn-{seed}-{index + 1:04}.jpg"
        photo.save(directory / "images" / file_name, quality=92, subsampling=0)
        images.append({"id": index + 1, "file_name": file_name, "width": WIDTH, "height": HEIGHT})
        for scene_object in objects:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": index + 1,
                    **_build_annotation(scene_object),
                }
            )
    document = {
        "info": {"description": f"Illustrated scenes drawn by Tachisto, with seed {seed}"},
        "images": images,
        "annotations": annotations,
        "categories": [
            {"id": CATEGORY_IDS[category.name], "name": category.name, "supercategory": scene.name}
            for scene, category in CATEGORIES
        ],
    }
    path = directory / "scenes.json"
    with write_atomically(path, directory / "scenes.json.partial") as temporary_path:
        temporary_path.write_text(json.dumps(document), encoding="utf-8")
    return path


def _select_objects(
    scene: SceneTemplate, cycle_index: int, rng: Random
) -> list[tuple[DrawableCategory, int]]:
    """Select each category once, with sizes rotated by `cycle_index`, and two more at random."""
    sizes = list(SIZES_PX)
    cycled_objects = [
        (category, sizes[(index + cycle_index) % len(sizes)])
        for index, category in enumerate(scene.categories)
    ]
    extra_categories = rng.sample(scene.categories, 2)
    return cycled_objects + [(category, rng.choice((1, 2, 4))) for category in extra_categories]


def _build_annotation(scene_object: SceneObject) -> dict[str, Any]:
    rle = coco_mask.encode(scene_object.compute_mask())
    return {
        "category_id": CATEGORY_IDS[scene_object.category.name],
        "bbox": [scene_object.x, scene_object.y, *scene_object.sprite.size],
        "area": int(coco_mask.area(rle)),
        "iscrowd": 0,
        "segmentation": {"size": rle["size"], "counts": rle["counts"].decode()},
    }
