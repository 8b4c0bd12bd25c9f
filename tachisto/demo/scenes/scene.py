"""Scene templates, and the composition of one image from a template."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from tachisto.demo.scenes.sketch import Sketch

WIDTH, HEIGHT = 960, 768

# Per target size: √(box area) in photo pixels, which the canvas enlarges by 4/3, with room for
# rounding; and its depth range as a fraction of the zone, so that small objects look distant.
SIZES_PX = {1: (14, 20), 2: (45, 51), 4: (88, 104), 8: (174, 208)}
DEPTH_RANGES = {1: (0.0, 0.2), 2: (0.1, 0.45), 4: (0.35, 0.8), 8: (0.7, 1.0)}
GAP_PX = 10
MAX_PLACEMENT_ATTEMPTS = 40


@dataclass(frozen=True)
class PlacementZone:
    """A region for objects, whose bottom edges lie between `min_y` and `max_y`.

    If `is_suspended`, the entire object lies in that range, and it has no shadow.
    """

    min_y: float
    max_y: float
    left: float = 0
    right: float = WIDTH
    is_suspended: bool = False


@dataclass(frozen=True)
class DrawableCategory:
    name: str
    draw: Callable[[Sketch, Random], None]
    zone: str = "ground"
    tilt_degrees: float = 0
    may_mirror: bool = True


@dataclass(frozen=True)
class SceneTemplate:
    name: str
    draw_background: Callable[[Sketch, Random], Mapping[str, PlacementZone]]
    categories: tuple[DrawableCategory, ...]


@dataclass(frozen=True)
class SceneObject:
    """An object in an image. `sprite` is cropped to its mask, so it gives the bounding box."""

    category: DrawableCategory
    sprite: Image.Image
    x: int
    y: int

    def compute_mask(self) -> NDArray[np.uint8]:
        """Return an image-sized mask that is 1 where the object covers at least half a pixel."""
        mask = np.zeros((HEIGHT, WIDTH), np.uint8, order="F")
        width, height = self.sprite.size
        mask[self.y : self.y + height, self.x : self.x + width] = _threshold_alpha(self.sprite)
        return mask

    def is_clear_of(self, other_object: SceneObject) -> bool:
        return any(
            first.x + first.sprite.width + GAP_PX <= second.x
            or first.y + first.sprite.height + GAP_PX <= second.y
            for first, second in ((self, other_object), (other_object, self))
        )


def compose_scene(
    scene: SceneTemplate, requested_objects: Sequence[tuple[DrawableCategory, int]], rng: Random
) -> tuple[Image.Image, list[SceneObject]]:
    """Render `scene` with each (category, size) of `requested_objects`, without overlaps."""
    objects_by_size = sorted(requested_objects, key=lambda pair: -pair[1])
    while True:
        background = Sketch()
        zones = scene.draw_background(background, rng)
        objects: list[SceneObject] = []
        for category, size in objects_by_size:
            scene_object = _position_object(category, size, zones[category.zone], objects, rng)
            if scene_object is None:
                break
            objects.append(scene_object)
        else:
            break
    photo = background.render_image((WIDTH, HEIGHT))
    for scene_object in objects:
        if not zones[scene_object.category.zone].is_suspended:
            _draw_shadow(photo, scene_object)
    for scene_object in objects:
        photo.paste(scene_object.sprite, (scene_object.x, scene_object.y), scene_object.sprite)
    return photo, objects


def _threshold_alpha(sprite: Image.Image) -> NDArray[np.bool_]:
    return np.asarray(sprite.getchannel("A")) >= 128


def _render_sprite(category: DrawableCategory, size: int, rng: Random) -> Image.Image:
    min_size_px, max_size_px = SIZES_PX[size]
    while True:  # Cropping faint parts, such as a kite's tail, can put the size out of range.
        sketch = Sketch()
        category.draw(sketch, rng)
        tilt_degrees = rng.uniform(-1, 1) * category.tilt_degrees
        sprite = sketch.render_sprite(rng.uniform(min_size_px, max_size_px), tilt_degrees)
        sprite = sprite.crop(Image.fromarray(_threshold_alpha(sprite)).getbbox())
        if min_size_px**2 <= sprite.width * sprite.height <= max_size_px**2:
            is_mirrored = category.may_mirror and rng.random() < 0.5
            return ImageOps.mirror(sprite) if is_mirrored else sprite


def _position_object(
    category: DrawableCategory,
    size: int,
    zone: PlacementZone,
    existing_objects: Sequence[SceneObject],
    rng: Random,
) -> SceneObject | None:
    sprite = _render_sprite(category, size, rng)
    for _ in range(MAX_PLACEMENT_ATTEMPTS):
        x = rng.uniform(zone.left + GAP_PX, zone.right - GAP_PX - sprite.width)
        if zone.is_suspended:
            y = rng.uniform(zone.min_y, zone.max_y - sprite.height)
        else:
            y = (
                zone.min_y
                + (zone.max_y - zone.min_y) * rng.uniform(*DEPTH_RANGES[size])
                - sprite.height
            )
        scene_object = SceneObject(category, sprite, round(x), max(GAP_PX, round(y)))
        if all(scene_object.is_clear_of(other_object) for other_object in existing_objects):
            return scene_object
    return None


def _draw_shadow(photo: Image.Image, scene_object: SceneObject) -> None:
    width, height = scene_object.sprite.size
    radius_px = max(2, width // 16)
    shadow = Image.new("L", (width + 4 * radius_px, 6 * radius_px))
    ImageDraw.Draw(shadow).ellipse(
        (2 * radius_px, 2 * radius_px, width + 2 * radius_px, 4 * radius_px), fill=70
    )
    corner = (scene_object.x - 2 * radius_px, scene_object.y + height - round(3.3 * radius_px))
    photo.paste("#1c1830", corner, shadow.filter(ImageFilter.GaussianBlur(radius_px / 2)))
