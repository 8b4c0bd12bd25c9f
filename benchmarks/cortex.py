"""The `default` preset from image file to label, beside pytorch_hmax, and then each layer.

PYTORCH_HMAX names a checkout of wmvanvliet/pytorch_hmax. Both sides read its example images.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.cortex_layers import measure_layers, measure_min_time_s
from cortex import PRESETS, CortexClassifier
from cortex.class_directories import list_image_files
from tests.support.peers import ensure_peer_python

CLASS_COUNT = 101
IMAGE_COUNT = 160


def run() -> dict[str, Any]:
    directory = Path(os.environ.get("PYTORCH_HMAX", ""))
    if not (directory / "universal_patch_set.mat").is_file():
        sys.exit("Set PYTORCH_HMAX to a whole checkout of wmvanvliet/pytorch_hmax.")
    files = list_image_files(directory / "example_images")
    script = Path(__file__).with_name("cortex_peer.py")
    command: list[str | Path]
    command = [ensure_peer_python("hmax", share_packages=True), "-P", script, directory, *files]
    peer_rate = float(subprocess.check_output(command))

    image_paths = (files * IMAGE_COUNT)[:IMAGE_COUNT]
    # Time depends on the number of classes, not on what they mean.
    labels = [index % CLASS_COUNT for index in range(IMAGE_COUNT)]
    models = {preset: CortexClassifier(preset).fit(image_paths, labels) for preset in PRESETS}

    def measure_images_per_second(preset: str) -> float:
        return IMAGE_COUNT / measure_min_time_s(
            lambda: models[preset].predict(image_paths), repeats=2
        )

    our_rate = measure_images_per_second("default")
    return {
        "measure": "images per second",
        "backend": models["default"].backend,
        "ours": our_rate,
        "peer": peer_rate,
        "ratio": our_rate / peer_rate,
        "paper_preset": measure_images_per_second("paper"),
        "one_image_ms": 1000 * measure_min_time_s(lambda: models["default"].predict(files[:1])),
        **measure_layers(models["default"].pathway_, models["paper"].pathway_, image_paths),
    }
