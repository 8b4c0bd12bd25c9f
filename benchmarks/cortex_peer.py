"""Time pytorch_hmax from image files to its C2 features. This runs in the peer's environment.

Arguments: the peer's directory, then the images. It prints the best images per second.
"""

import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import torch
from PIL import Image

checkout_directory, *files = sys.argv[1:]
sys.path.insert(0, checkout_directory)
device = "cuda" if torch.cuda.is_available() else "cpu"
model = (
    import_module("hmax").HMAX(str(Path(checkout_directory, "universal_patch_set.mat"))).to(device)
)
# By default, its large Gabors miss oneDNN's fast path on AVX2, and take 50 times as long.
for unit in model.s1_units:
    unit.to(memory_format=torch.channels_last)


def measure_images_per_second(batch: list[str]) -> float:
    start = time.perf_counter()
    pixels = np.array([Image.open(file).convert("L") for file in batch])
    with torch.inference_mode():
        model(torch.from_numpy(pixels)[:, None].float().to(device)).cpu()
    return len(batch) / (time.perf_counter() - start)


# Report the faster of single images and, as in its example, one batch.
print(max(map(measure_images_per_second, [*([file] for file in files[:4]), files])))
