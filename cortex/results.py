"""Write a benchmark's results to files."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from cortex.atomic_write import write_atomically

CELL_PX = 14
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def write_results(result: dict[str, Any], output_directory: Path) -> None:
    """Write results.json, confusions.csv and confusions.png to `output_directory`."""
    class_names, counts = result["classes"], np.array(result["confusions"])
    png_buffer = io.BytesIO()
    _render_confusion_matrix(class_names, counts).save(png_buffer, "png")
    for name, content in {
        "confusions.csv": _format_confusion_csv(class_names, counts).encode("utf-8-sig"),
        "confusions.png": png_buffer.getvalue(),
        "results.json": json.dumps(result).encode(),
    }.items():
        with write_atomically(output_directory / name) as temporary_path:
            temporary_path.write_bytes(content)


def _format_confusion_csv(class_names: list[str], counts: np.ndarray) -> str:
    escaped_names = [
        f"'{name}" if name.startswith(FORMULA_PREFIXES) else name for name in class_names
    ]
    table = io.StringIO()
    rows = (
        [escaped_name, *row]
        for escaped_name, row in zip(escaped_names, counts.tolist(), strict=True)
    )
    csv.writer(table).writerows([["class \\ answer", *escaped_names], *rows])
    return table.getvalue()


def _render_confusion_matrix(class_names: list[str], counts: np.ndarray) -> Image.Image:
    """Render one row per true class. Intensity is the square root of the row-normalised count."""
    font, side_px = ImageFont.load_default(11), CELL_PX * len(class_names)
    margin_px = 8 + round(max(map(font.getlength, class_names)))
    labels = Image.new("RGB", (margin_px, side_px), "white")
    for row, name in enumerate(class_names):
        ImageDraw.Draw(labels).text((4, row * CELL_PX), name, "black", font)
    intensities = np.rint(255 * np.sqrt(counts / counts.sum(axis=1, keepdims=True))).astype(
        np.uint8
    )
    matrix = ImageOps.colorize(Image.fromarray(intensities), "#f4f6fb", "#12306b")
    image = Image.new("RGB", (margin_px + side_px, margin_px + side_px), "white")
    image.paste(labels, (0, margin_px))
    image.paste(labels.rotate(90, expand=True), (margin_px, 0))
    image.paste(matrix.resize((side_px, side_px), Image.Resampling.NEAREST), (margin_px, margin_px))
    return image
