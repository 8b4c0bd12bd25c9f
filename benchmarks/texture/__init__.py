"""Textures per second, against plenoptic run until its own loss is as low as ours.

Both sides get the same 512 x 512 colour photos: a drawn scene and, where TACHISTO_TEST_DATA is set,
two real ones. Ours uses one thread, and plenoptic every core.
"""

import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

from PIL import Image

from psychophysics.stimuli.texture import synthesise_texture
from psychophysics.stimuli.texture.synthesis import TEXTURE_SIDE_PX
from tachisto.demo.scenes import draw_dataset
from tests.support.plenoptic_runner import run_plenoptic


def run() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as directory:
        files = _list_first_photos(draw_dataset(Path(directory), photo_count=1, seed=0), 1)
        if data_directory := os.environ.get("TACHISTO_TEST_DATA"):
            files += _list_first_photos(Path(data_directory) / "coco" / "study.json", 2)
        photos = [
            Image.open(file)
            .convert("RGB")
            .resize((TEXTURE_SIDE_PX, TEXTURE_SIDE_PX), Image.Resampling.BICUBIC)
            for file in files
        ]
    pairs, seconds = [], []
    for seed, photo in enumerate(photos):
        start = time.perf_counter()
        pairs.append((photo, synthesise_texture(photo, seed)))
        seconds.append(time.perf_counter() - start)
    peer_results = run_plenoptic("race", pairs)
    peer_seconds = sum(peer_result["peer_seconds"] for peer_result in peer_results)
    return {
        "measure": "textures per second, at equal error",
        "ours": len(photos) / sum(seconds),
        "peer": len(photos) / peer_seconds,
        "ratio": peer_seconds / sum(seconds),
        "photos": [
            {"photo": file.name, "our_seconds": our_seconds, **peer_result}
            for file, our_seconds, peer_result in zip(files, seconds, peer_results, strict=True)
        ],
    }


def _list_first_photos(coco_file: Path, count: int) -> list[Path]:
    entries = json.loads(coco_file.read_bytes())["images"][:count]
    return [coco_file.parent / "images" / entry["file_name"] for entry in entries]
