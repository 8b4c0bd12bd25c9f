"""A farm: cow, sheep, horse and carrot."""

import math
from random import Random

from tachisto.demo.scenes import scenery
from tachisto.demo.scenes.scene import HEIGHT, WIDTH, DrawableCategory, PlacementZone, SceneTemplate
from tachisto.demo.scenes.sketch import (
    NEAR_BLACK,
    SHADOW_TINT,
    WHITE,
    Sketch,
    darken_colour,
    lighten_colour,
)

PINK = "#f2aaa8"


def draw_background(sketch: Sketch, rng: Random) -> dict[str, PlacementZone]:
    horizon_y = rng.randint(290, 350)
    scenery.draw_meadow(sketch, rng, horizon_y)
    sketch.draw_gradient("#ecd27c", "#e2bc58", 0, horizon_y, WIDTH, 34)
    barn_x, *tree_positions = rng.sample(scenery.sample_x_positions(rng, 4), 4)
    for x in tree_positions:
        scenery.draw_tree(sketch.transform(x, horizon_y + 8, rng.uniform(0.45, 0.7)), rng)
        _draw_haystack(sketch.transform(x + rng.choice((-60, 60)), horizon_y + 38))
    _draw_barn(sketch.transform(barn_x, horizon_y + 40, rng.uniform(0.85, 1.15)), rng)
    scenery.draw_fence(sketch, rng.choice((WHITE, "#a5764c")), horizon_y + 62, 40, 58)
    soil_y = HEIGHT - 96
    sketch.draw_shape(
        "#8a6244",
        f"0,{soil_y} ~{WIDTH / 2},{soil_y - 22} {WIDTH},{soil_y} {WIDTH},{HEIGHT} 0,{HEIGHT}",
    )
    for y in range(soil_y + 20, HEIGHT, 26):
        sketch.draw_line(SHADOW_TINT, 7, f"0,{y} ~{WIDTH / 2},{y - 22} {WIDTH},{y}")
    return {
        "ground": PlacementZone(horizon_y + 96, soil_y - 26),
        "bed": PlacementZone(soil_y + 26, HEIGHT - 12),
    }


def _draw_haystack(sketch: Sketch) -> None:
    sketch.draw_shape("#d9a63c", "-28,0 ~-26,-44 ~26,-44 28,0")
    sketch.draw_shape(SHADOW_TINT, "8,-42 ~27,-34 28,0 14,0 ~18,-24")


def _draw_barn(sketch: Sketch, rng: Random) -> None:
    wall_colour = rng.choice(("#c4443c", "#b5503c", "#a83a44"))
    sketch.draw_ellipse("#8a94a6", 104, -140, 27)
    sketch.draw_box("#cfd4dc", 77, -140, 54, 140)
    for y in range(-120, 0, 24):
        sketch.draw_box(SHADOW_TINT, 77, y, 54, 2)
    sketch.draw_shape(wall_colour, "-84,0 -84,-84 -56,-134 0,-162 56,-134 84,-84 84,0")
    sketch.draw_line("#54424a", 9, "-91,-76 -57,-136 0,-164 57,-136 91,-76")
    sketch.draw_box(darken_colour(wall_colour), -36, -70, 72, 70)
    sketch.draw_line(WHITE, 4, "-36,-2 -36,-70 36,-70 36,-2 -36,-70 36,-70 -36,-2")
    sketch.draw_box(WHITE, -15, -124, 30, 30)
    sketch.draw_box("#54424a", -11, -120, 22, 22)


def _draw_legs(
    sketch: Sketch, colour: str, width: float, hip_positions: tuple[int, int], length: float
) -> None:
    """Draw four legs with hooves, extending `length` down from y = 0."""
    for coat_colour, offset_x in ((darken_colour(colour, 0.2), width + 1.5), (colour, 0)):
        for hip_x in hip_positions:
            leg = sketch.transform(hip_x + offset_x, 0)
            leg.draw_shape(coat_colour, f"{-width},-6 {width},-6 0,{length}")
            leg.draw_box(coat_colour, -width / 2, 0, width, length)
            leg.draw_box(NEAR_BLACK, -width / 2 - 0.4, length - 3, width + 1.2, 4.5, 1)


def draw_cow(sketch: Sketch, rng: Random) -> None:
    patch_colour = rng.choice((NEAR_BLACK, NEAR_BLACK, "#7a4628"))
    sketch.draw_line(darken_colour(WHITE, 0.15), 2.4, "8,22 ~-2,26 0,46")
    sketch.draw_ellipse(patch_colour, 0, 48, 2.8, 1.8)
    sketch.draw_ellipse(PINK, 35, 54, 8, 0.8)
    for x in (32, 38):
        sketch.draw_line(PINK, 2.2, f"{x},58 {x},63")
    _draw_legs(sketch.transform(0, 50), WHITE, 7, (14, 60), 24)
    sketch.draw_box(WHITE, 5, 16, 74, 40, 13)
    sketch.draw_shape(patch_colour + "ff", "14,14 ~10,36 ~26,42 ~36,30 38,14")
    sketch.draw_shape(patch_colour + "ff", "~42,34 ~54,24 ~66,38 ~58,52 ~42,50")
    sketch.draw_ellipse(patch_colour + "ff", 16, 48, 5)
    head = sketch.transform(82, 20)
    for side in (-1, 1):
        head.draw_line("#d9bd84", 3.4, f"{side * 6},-10 ~{side * 13},-12 {side * 12},-20")
        head.draw_ellipse(patch_colour, side * 16, -5, 7, 0.55)
    head.draw_box("#efece4", -12, -14, 24, 30, 10)
    head.draw_shape(patch_colour, "-2,-14 ~-12,-14 -12,-3 -12,3 ~-1,3")
    head.draw_box(PINK, -13.5, 5, 27, 16, 8)
    for side in (-1, 1):
        head.draw_ellipse(WHITE, side * 6, -3, 2.8)
        head.draw_ellipse(NEAR_BLACK, side * 6, -3, 1.8)
        head.draw_ellipse("#a85c60", side * 5.5, 12, 2)


def draw_sheep(sketch: Sketch, rng: Random) -> None:
    wool_colour, face_colour = rng.choice((WHITE, "#f3ead6")), rng.choice(("#3c3a44", "#54463e"))
    _draw_legs(sketch.transform(0, 16), face_colour, 5, (-22, 13), 24)
    for colour, offset_y in ((darken_colour(wool_colour, 0.12), 0), (wool_colour, 2.5)):
        for curl_index in range(11):
            angle = curl_index * math.tau / 11
            sketch.draw_ellipse(
                colour, 30 * math.cos(angle) - 3, 18 * math.sin(angle) - 2 - offset_y, 11.5
            )
    sketch.draw_ellipse(wool_colour, -3, -3, 30, 0.6)
    for x, y in ((-22, -6), (-4, -12), (-8, 6), (10, 0)):
        sketch.transform(x, y).draw_line(SHADOW_TINT, 1.3, "-4,0 ~0,5 4,0")
    head = sketch.transform(38, -13, degrees=-12)
    head.draw_shape(face_colour, "~-12,-14 ~12,-14 ~10,6 ~5,18 ~-5,18 ~-10,6")
    for side in (-1, 1):
        head.transform(side * 14, -4, degrees=side * 25).draw_ellipse(face_colour, 0, 0, 7.5, 0.42)
        head.draw_ellipse(WHITE, side * 4.6, -1, 2.5)
        head.draw_ellipse(NEAR_BLACK, side * 4.6, -0.6, 1.3)
    for x, y in ((-7, -12), (0, -15), (7, -12)):
        head.draw_ellipse(wool_colour, x, y, 5.6)
    head.draw_ellipse(PINK, 0, 11, 2.4, 0.7)


def draw_horse(sketch: Sketch, rng: Random) -> None:
    coat_colour = rng.choice(("#9a5a30", "#7a4628", "#c08848", "#a5683a"))
    mane_colour = darken_colour(coat_colour, 0.65)
    sketch.draw_shape(mane_colour, "14,35 ~-2,30 ~0,56 -4,72 ~12,66 10,44")
    _draw_legs(sketch.transform(0, 57), coat_colour, 5.4, (18, 58), 35)
    sketch.draw_shape(mane_colour, "80,2 ~62,2 ~58,22 46,35 64,36")
    sketch.draw_shape(
        coat_colour, "~7,30 ~38,36 54,34 ~64,26 ~69,8 80,5 84,24 ~76,34 ~76,62 ~44,62 ~9,62"
    )
    sketch.draw_shape(coat_colour, "75,8 76,-4 82,5 ~88,8 101,25 ~103,34 94,33 ~86,26 ~74,24")
    sketch.draw_shape(lighten_colour(coat_colour, 0.75) + "ff", "86,8 99,22 97,24 85,12")
    sketch.draw_ellipse(mane_colour + "60", 99, 30, 6.5)
    sketch.draw_shape(mane_colour, "77,4 ~86,1 87,11 ~81,9")
    sketch.draw_ellipse(NEAR_BLACK, 84, 15, 1.7)
    sketch.draw_ellipse(NEAR_BLACK, 98, 28, 1.1)
    sketch.draw_shape(SHADOW_TINT, "24,56 ~42,60 54,55 54,64 24,64")


def draw_carrot(sketch: Sketch, rng: Random) -> None:
    root = sketch.transform(0, 0, degrees=rng.uniform(48, 66))
    for degrees, leaf_colour in ((-26, "#3f9c48"), (26, "#3f9c48"), (0, "#62bc50")):
        frond = root.transform(0, 2, degrees=degrees)
        frond.draw_shape(
            leaf_colour, "-2,0 -2,-12 ~-10,-18 -5,-23 ~-9,-32 0,-39 ~9,-32 5,-23 ~10,-18 2,-12 2,0"
        )
    root.draw_shape(
        rng.choice(("#f58420", "#f07426")), "~-15,-3 ~15,-3 ~12,36 ~3,82 ~-3,82 ~-12,36"
    )
    root.draw_shape(SHADOW_TINT, "8,0 ~8,40 0,80 18,80 18,0")
    for y, start_x in ((14, -14), (27, 2), (39, -12), (53, 0)):
        root.draw_line("#a8481080", 1.6, f"{start_x},{y} {start_x + 12},{y + 1}")


SCENE = SceneTemplate(
    "farm",
    draw_background,
    (
        DrawableCategory("cow", draw_cow),
        DrawableCategory("sheep", draw_sheep),
        DrawableCategory("horse", draw_horse),
        DrawableCategory("carrot", draw_carrot, "bed"),
    ),
)
