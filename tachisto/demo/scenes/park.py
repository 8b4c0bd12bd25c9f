"""A park: bench, dog, kite and sports ball."""

from random import Random

from tachisto.demo.scenes import scenery
from tachisto.demo.scenes.scene import HEIGHT, WIDTH, DrawableCategory, PlacementZone, SceneTemplate
from tachisto.demo.scenes.scenery import OBJECT_COLOURS
from tachisto.demo.scenes.sketch import (
    HIGHLIGHT_TINT,
    NEAR_BLACK,
    SHADOW_TINT,
    WHITE,
    Sketch,
    darken_colour,
    lighten_colour,
)


def draw_background(sketch: Sketch, rng: Random) -> dict[str, PlacementZone]:
    horizon_y = rng.randint(390, 440)
    grass_colour = scenery.draw_meadow(sketch, rng, horizon_y)
    far_x, bend_x, near_x = (rng.randint(200, WIDTH - 200) for _ in range(3))
    middle_y, bottom_y = horizon_y + 110, HEIGHT + 4
    sketch.draw_shape(
        "#ecdcb4",
        f"{far_x - 14},{horizon_y} ~{bend_x - 70},{middle_y} {near_x - 170},{bottom_y}"
        f" {near_x + 170},{bottom_y} ~{bend_x + 70},{middle_y} {far_x + 14},{horizon_y}",
    )
    scenery.draw_fence(sketch, "#48565c", horizon_y + 2, 34, 12)
    for x in scenery.sample_x_positions(rng, 12):
        _draw_bush(
            sketch.transform(x, horizon_y + 6, rng.uniform(0.6, 1)),
            darken_colour(grass_colour, 0.25),
            rng,
        )
    for x in scenery.sample_x_positions(rng, rng.randint(4, 6)):
        scenery.draw_tree(sketch.transform(x, horizon_y + 14, rng.uniform(0.7, 1.15)), rng)
    lamp = sketch.transform(far_x + rng.choice((-60, 60)), horizon_y + 18)
    lamp.draw_line("#38444c", 4, "0,0 0,-104")
    lamp.draw_shape("#fff0b8", "-6,-104 -10,-124 10,-124 6,-104")
    lamp.draw_shape("#38444c", "-14,-123 0,-135 14,-123")
    return {
        "ground": PlacementZone(horizon_y + 52, HEIGHT - 20),
        "sky": PlacementZone(16, horizon_y - 130, is_suspended=True),
    }


def _draw_bush(sketch: Sketch, leaf_colour: str, rng: Random) -> None:
    sketch.draw_shape(leaf_colour, "-40,0 ~-46,-26 -22,-26 ~-10,-50 14,-30 ~46,-34 40,0")
    blossom_colour = lighten_colour(rng.choice(OBJECT_COLOURS), 0.5)
    for x in (-26, -10, 8, 24):
        sketch.draw_ellipse(blossom_colour, x, rng.uniform(-24, -6), 3)


def draw_bench(sketch: Sketch, rng: Random) -> None:
    wood_colour = rng.choice(("#b5703c", "#9a5a34", "#c9853f", "#b8483c", "#3a6fa8"))
    for x, leg_offset_x in ((14, -7), (86, 7)):
        sketch.draw_line(NEAR_BLACK, 3.2, f"{x},0 {x},54")
        sketch.draw_line(
            NEAR_BLACK,
            3.6,
            f"{x + leg_offset_x},40 {x + leg_offset_x},56 {x + leg_offset_x * 1.3},61",
        )
    for y in (2, 12, 22):
        sketch.draw_box(wood_colour, 6, y, 88, 7.5, 2)
        sketch.draw_box(HIGHLIGHT_TINT, 6, y, 88, 1.4)
    sketch.draw_shape(lighten_colour(wood_colour, 0.2), "8,34 92,34 100,41 0,41")
    sketch.draw_box(darken_colour(wood_colour, 0.15), 0, 41, 100, 4.5, 1.5)
    sketch.draw_line(NEAR_BLACK, 2.6, "12,23 ~2,22 4,40")
    sketch.draw_line(NEAR_BLACK, 2.6, "88,23 ~98,22 96,40")


def draw_dog(sketch: Sketch, rng: Random) -> None:
    coat_colour = rng.choice(("#c98a44", "#a5683a", "#e0b470", "#8a8a94"))
    patch_colour, chest_colour = darken_colour(coat_colour, 0.42), lighten_colour(coat_colour, 0.7)
    sketch.draw_line(coat_colour, 6, "16,38 ~2,32 4,14")
    for colour, offset_x in ((darken_colour(coat_colour, 0.2), 9), (coat_colour, 0)):
        legs = sketch.transform(offset_x, 0)
        legs.draw_line(colour, 8.5, "22,48 19,60 15,66 15,76 19,76")
        legs.draw_line(colour, 8.5, "57,48 58,76 62,76")
    sketch.draw_shape(coat_colour, "~8,30 ~40,33 56,30 64,14 80,24 ~76,60 ~44,58 ~10,58")
    sketch.draw_shape(patch_colour + "ff", "24,28 ~24,48 ~48,48 48,28")
    sketch.draw_shape(chest_colour + "ff", "76,34 ~62,40 68,56 80,54")
    sketch.draw_line(rng.choice(OBJECT_COLOURS), 4.4, "60,27 75,35")
    sketch.draw_ellipse(coat_colour, 75, 16, 15, 0.92)
    sketch.draw_shape("#f0707c", "85,26 92,26 ~94,38 ~85,38")
    sketch.draw_box(chest_colour, 79, 14, 21, 14, 6.5)
    sketch.draw_ellipse(NEAR_BLACK, 98, 17, 3.8, 0.85)
    sketch.draw_ellipse(NEAR_BLACK, 80, 11.5, 2.2)
    sketch.draw_shape(patch_colour, "71,3 ~58,0 ~55,30 ~71,30")


def draw_kite(sketch: Sketch, rng: Random) -> None:
    primary_colour, secondary_colour = rng.sample(OBJECT_COLOURS, 2)
    kite_sketch = sketch.transform(0, 0, degrees=28)
    kite_sketch.draw_line("#4a4458", 1.6, "0,46 ~-8,58 ~14,66 ~4,82 22,84")
    for x, y, degrees in ((0, 59, -30), (8, 72, 10), (20, 84, -70)):
        kite_sketch.transform(x, y, degrees=degrees).draw_shape(
            primary_colour, "-7,-4 7,4 7,-4 -7,4"
        )
    kite_sketch.draw_shape(primary_colour, "0,-28 29,0 0,48 -29,0")
    kite_sketch.draw_shape(secondary_colour, "0,-28 29,0 -29,0 0,48")
    kite_sketch.draw_line(HIGHLIGHT_TINT, 1.4, "0,-28 0,48")
    kite_sketch.draw_line(HIGHLIGHT_TINT, 1.4, "-29,0 29,0")


def draw_sports_ball(sketch: Sketch, rng: Random) -> None:
    base_colour, patch_colour = rng.choice(
        ((WHITE, NEAR_BLACK), (WHITE, NEAR_BLACK), (WHITE, "#c92c3c"), ("#f6d23c", NEAR_BLACK))
    )
    pentagon = "0,-17 16.2,-5.3 10,13.8 -10,13.8 -16.2,-5.3"
    sketch.draw_ellipse(base_colour, 0, 0, 50)
    rotation_degrees = rng.uniform(0, 72)
    for index in range(5):
        panel = sketch.transform(0, 0, degrees=rotation_degrees + 72 * index)
        panel.draw_line("#2a2d3aff", 1.4, "0,-16 0,-33")
        panel.draw_line("#2a2d3aff", 1.4, "15,-43 36,-28")
        panel.transform(0, -47, 0.95, 180).draw_shape(patch_colour + "ff", pentagon)
    sketch.transform(0, 0, degrees=rotation_degrees).draw_shape(patch_colour, pentagon)
    sketch.draw_shape(SHADOW_TINT, "44,-26 ~46,46 -30,42 0,60 60,60")


SCENE = SceneTemplate(
    "park",
    draw_background,
    (
        DrawableCategory("bench", draw_bench),
        DrawableCategory("dog", draw_dog),
        DrawableCategory("kite", draw_kite, "sky", tilt_degrees=12),
        DrawableCategory("sports ball", draw_sports_ball),
    ),
)
