"""Misses and false positives of the near-duplicate check, on the photos in TACHISTO_TEST_DATA."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from PIL import Image, ImageEnhance

from models_app.observers.fingerprints import FingerprintIndex, compute_fingerprint
from psychophysics.stimuli.photos import open_photo
from tachisto.demo.scenes.dataset import draw_dataset

SCENE_COUNT = 300


def resave_photo(
    photo: Image.Image,
    quality: int,
    scale: float = 1,
    resampling: Image.Resampling = Image.Resampling.LANCZOS,
) -> Image.Image:
    file, size = BytesIO(), (round(photo.width * scale), round(photo.height * scale))
    photo.resize(size, resampling).save(file, "JPEG", quality=quality)
    return open_photo(file.getvalue())


TRANSFORMS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "quality 75": lambda photo: resave_photo(photo, 75),
    "quality 30": lambda photo: resave_photo(photo, 30),
    "half size": lambda photo: resave_photo(photo, 75, 0.5),
    "quarter size": lambda photo: resave_photo(photo, 75, 0.25),
    "quarter size, quality 30": lambda photo: resave_photo(photo, 30, 0.25),
    "half size, nearest": lambda photo: resave_photo(photo, 75, 0.5, Image.Resampling.NEAREST),
    "224 × 224": lambda photo: photo.resize((224, 224), Image.Resampling.BILINEAR),
    "grey": lambda photo: photo.convert("L").convert("RGB"),
    "10% darker": lambda photo: ImageEnhance.Brightness(photo).enhance(0.9),
    "2% cropped": lambda photo: photo.crop((photo.width // 50, 0, *photo.size)),
}


def list_coco_paths(coco_file: Path) -> list[Path]:
    paths = {path.name: path for path in (coco_file.parent / "images").rglob("*.jpg")}
    images = json.loads(coco_file.read_text())["images"]
    return [paths[Path(image["file_name"]).name] for image in images]


def compute_fingerprints(paths: Iterable[Path]) -> list[str]:
    return [compute_fingerprint(open_photo(path.read_bytes())) for path in paths]


def count_matching_pairs(paths: Iterable[Path]) -> str:
    fingerprints = compute_fingerprints(paths)
    matches = FingerprintIndex(fingerprints).find_matches(fingerprints)
    return f"{sum(first < second for first, second in matches)} pairs among {len(fingerprints)}"


def run() -> dict[str, str]:
    data_directory = Path(os.environ["TACHISTO_TEST_DATA"])
    originals, copies = [], defaultdict(list)
    for path in list_coco_paths(data_directory / "coco" / "study.json"):
        photo = open_photo(path.read_bytes())
        originals.append(compute_fingerprint(photo))
        for name, transform in TRANSFORMS.items():
            copies[name].append(compute_fingerprint(transform(photo)))
    index, results = FingerprintIndex(originals), {}
    for name, fingerprints in copies.items():
        match_count = sum(copy == original for copy, original in index.find_matches(fingerprints))
        results[name] = f"{match_count} of {len(originals)}"
    start_s = process_time()
    other_fingerprints = compute_fingerprints(
        list_coco_paths(data_directory / "coco" / "train.json")
    )
    decoded_s = process_time()
    results["other photos"] = (
        f"{len(index.find_matches(other_fingerprints))} of {len(other_fingerprints)}"
    )
    results["CPU time"] = (
        f"{(decoded_s - start_s) / len(other_fingerprints) * 1000:.1f} ms to decode each, "
        f"{process_time() - decoded_s:.2f} s to match all"
    )
    for name in ("edge", "silhouette"):
        paths = (data_directory / "human" / "stimuli" / name).rglob("*.png")
        results[name] = count_matching_pairs(paths)
    with TemporaryDirectory() as directory:
        draw_dataset(Path(directory), SCENE_COUNT, seed=0)
        results["drawn scenes"] = count_matching_pairs(Path(directory, "images").iterdir())
    return results
