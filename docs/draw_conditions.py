"""Redraw images/conditions.jpg: `python -m docs.draw_conditions`."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageFont

from psychophysics.designs.loader import BUILT_IN_DESIGNS, parse_design, read_built_in_design
from psychophysics.designs.schema import FrameSpec
from psychophysics.stimuli.canvas import (
    Canvas,
    compute_photo_extent,
    compute_size_px,
    map_box_to_canvas,
)
from psychophysics.stimuli.layout import compute_context_window, list_movable_tiles
from psychophysics.stimuli.photos import open_photo
from psychophysics.stimuli.render import render_frame_image
from psychophysics.stimuli.scene import DonorKind, Scene
from tachisto.demo.scenes import draw_dataset
from tachisto.demo.scenes.dataset import SCENES

COLUMN_COUNT, TILE_WIDTH_PX, TILE_HEIGHT_PX, GAP_PX, CAPTION_HEIGHT_PX = 5, 360, 288, 10, 34


def build_example_scene(directory: Path) -> Scene:
    """Return the scene of the largest synthetic object that supports every condition."""
    coco = json.loads(draw_dataset(directory, photo_count=6 * len(SCENES), seed=0).read_text())
    photos = [
        open_photo((directory / "images" / record["file_name"]).read_bytes())
        for record in coco["images"]
    ]
    canvas, scenes = Canvas(), []
    for record in coco["annotations"]:
        index = record["image_id"] - 1
        box = map_box_to_canvas(record["bbox"], photos[index].size, canvas)
        extent = compute_photo_extent(photos[index].size, canvas)
        if compute_context_window(box, extent, 128) and list_movable_tiles(box, extent, 8):
            # The scene templates are used in rotation, and share no category.
            donors: dict[DonorKind, Image.Image] = {
                "congruent": photos[index - len(SCENES)],
                "incongruent": photos[index - 1],
            }
            scenes.append(Scene(photos[index], canvas, box, record["segmentation"], donors=donors))
    return max(scenes, key=lambda scene: compute_size_px(scene.box))


def list_distinct_frames() -> list[tuple[str, FrameSpec]]:
    frames: dict[str, tuple[str, FrameSpec]] = {}
    for design_name in BUILT_IN_DESIGNS:
        for condition in parse_design(read_built_in_design(design_name)).conditions:
            for frame in condition.frames:
                caption = (
                    f"{design_name}  {condition.name if frame.role == 'image' else frame.show}"
                )
                frames.setdefault(f"{frame.show} {frame.parameters}", (caption, frame))
    return list(frames.values())


def main() -> None:
    with TemporaryDirectory() as directory:
        scene = build_example_scene(Path(directory))
    frames = list_distinct_frames()
    step_x, step_y = TILE_WIDTH_PX + GAP_PX, TILE_HEIGHT_PX + CAPTION_HEIGHT_PX + GAP_PX
    montage = Image.new(
        "RGB", (COLUMN_COUNT * step_x + GAP_PX, -(-len(frames) // COLUMN_COUNT) * step_y), "white"
    )
    for index, (caption, frame) in enumerate(frames):
        x, y = GAP_PX + index % COLUMN_COUNT * step_x, index // COLUMN_COUNT * step_y
        ImageDraw.Draw(montage).text((x, y + 8), caption, "black", ImageFont.load_default(20))
        if image := render_frame_image(scene, frame.show, frame.parameters, frame.role != "mask"):
            montage.paste(
                image.resize((TILE_WIDTH_PX, TILE_HEIGHT_PX), Image.Resampling.LANCZOS),
                (x, y + CAPTION_HEIGHT_PX),
            )
    montage.save(Path(__file__).parent / "images/conditions.jpg", quality=88, subsampling=0)


if __name__ == "__main__":
    main()
