"""`import_coco` on a file the size of COCO train2017, beside pycocotools merely loading it.

Every photo is a different 640 × 480 JPEG, but a plain one of 5 kB: train2017's are 19 GB in all,
and copying those would measure the disk.
"""

import json
import random
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from benchmarks.costs import measure_process

PHOTO_COUNT = 118_000
OBJECT_COUNT = 860_000
CATEGORY_COUNT = 80
WIDTH, HEIGHT = 640, 480
CROWD_FRACTION = 0.012
POLYGON_POINTS = 27  # on average, which makes the file as large as train2017's 470 MB


def generate_coco_dataset(
    directory: Path, photos: int, objects: int, image: Image.Image, seed: int = 0
) -> None:
    """Write `instances.json`, and `images/` with copies of `image` that differ in a comment."""
    python_rng, rng = random.Random(seed), np.random.default_rng(seed)
    (directory / "images").mkdir(parents=True)
    jpeg_buffer = BytesIO()
    image.resize((WIDTH, HEIGHT)).save(jpeg_buffer, "JPEG")
    images = []
    for index in range(photos):
        name = f"{index:012}.jpg"
        comment = b"\xff\xfe\x00\x06" + index.to_bytes(4, "big")
        (directory / "images" / name).write_bytes(
            jpeg_buffer.getvalue()[:2] + comment + jpeg_buffer.getvalue()[2:]
        )
        images.append({"id": index, "file_name": name, "width": WIDTH, "height": HEIGHT})
    categories = [{"id": index, "name": f"thing {index}"} for index in range(CATEGORY_COUNT)]
    run_lengths = [200, 280] * WIDTH
    crowd: Any = {"size": [HEIGHT, WIDTH], "counts": run_lengths}
    crowd_box = coco_mask.toBbox(coco_mask.frPyObjects(crowd, HEIGHT, WIDTH)).tolist()

    with (directory / "instances.json").open("w") as file:
        file.write(json.dumps({"images": images, "categories": categories})[:-1])
        file.write(', "annotations": [')
        for index in range(objects):
            box = [round(python_rng.uniform(8, 230), 2) for _ in range(4)]
            vertex_count = python_rng.randint(4, 2 * POLYGON_POINTS - 4)
            polygon = (box[:2] + rng.random((vertex_count, 2)) * box[2:]).round(2).ravel().tolist()
            is_crowd = python_rng.random() < CROWD_FRACTION
            entry = {
                "id": index,
                "image_id": python_rng.randrange(photos),
                "category_id": python_rng.randrange(CATEGORY_COUNT),
                "bbox": crowd_box if is_crowd else box,
                "area": round(box[2] * box[3], 2),
                "iscrowd": int(is_crowd),
                "segmentation": crowd if is_crowd else [polygon],
            }
            file.write(("," if index else "") + json.dumps(entry, separators=(",", ":")))
        file.write("]}")


def run() -> dict[str, Any]:
    with TemporaryDirectory() as temp_directory:
        directory = Path(temp_directory)
        generate_coco_dataset(
            directory, PHOTO_COUNT, OBJECT_COUNT, Image.new("RGB", (1, 1), "olive")
        )
        file = directory / "instances.json"
        command = [
            "import_coco",
            str(file),
            "--images",
            str(directory / "images"),
            "--name",
            "large",
        ]
        our_costs = measure_process(["-m", "tachisto", *command], directory / "home")
        load_script = "import sys; from pycocotools.coco import COCO; COCO(sys.argv[1])"
        peer_costs = measure_process(["-c", load_script, str(file)], directory / "home")
        return {
            "measure": "peak memory in GiB; lower is better",
            "ours": our_costs["peak_gib"],
            "peer": peer_costs["peak_gib"],
            "file_mb": round(file.stat().st_size / 1e6),
            "import_coco": our_costs,
            "pycocotools_loading_only": peer_costs,
        }
