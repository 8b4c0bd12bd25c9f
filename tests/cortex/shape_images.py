"""Synthetic shape classes, and reduced versions of both presets."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from cortex import PRESETS, Window

SHAPE_NAMES = ("disc", "square", "triangle")
SMALL_PRESETS = {
    "default": replace(
        PRESETS["default"],
        sides_px=(48, 32),
        windows=(Window(4, 2, 32, 12, 1.0, 0.5), Window(3, 1, 16, 12, 0.7, 0.5)),
    ),
    "paper": replace(PRESETS["paper"], sides_px=(64, 32), features_per_image=16, known_features=96),
}


def draw_shape(shape_name, rng):
    image = Image.new("L", (64, 64), int(rng.integers(180, 240)))
    circle, fill_level = rng.integers((28, 28, 17), (36, 36, 25)).tolist(), int(rng.integers(60))
    side_count = {"disc": 40, "square": 4, "triangle": 3}[shape_name]
    ImageDraw.Draw(image).regular_polygon(circle, side_count, int(rng.integers(-6, 7)), fill_level)
    return image


def generate_shapes(count_per_class, shape_names=SHAPE_NAMES, seed=0):
    """Return `count_per_class` images of each of `shape_names`, and their labels."""
    rng, labels = np.random.default_rng(seed), list(shape_names) * count_per_class
    return [draw_shape(shape_name, rng) for shape_name in labels], labels
