"""A kitchen table: apple, cup, bottle and donut."""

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
    table_edge_y = rng.randint(400, 450)
    wall_colour, cabinet_colour = (
        rng.choice(scenery.WALL_COLOURS),
        lighten_colour(rng.choice(OBJECT_COLOURS), 0.5),
    )
    counter_y = table_edge_y - 120
    sketch.draw_gradient(lighten_colour(wall_colour), wall_colour, 0, 0, WIDTH, counter_y)
    for y in range(counter_y, 110, -34):
        sketch.draw_box("#ffffff90", 0, y, WIDTH, 2)
    for x in range(0, WIDTH, 40):
        sketch.draw_box("#ffffff90", x, 110, 2, counter_y - 110)
    window_x, stove_x = rng.sample((0, 320, 640), 2)
    sketch.draw_box(
        darken_colour(cabinet_colour, 0.2), 0, counter_y, WIDTH, table_edge_y - counter_y
    )
    for x in range(0, WIDTH, 160):
        _draw_door(sketch.transform(x, counter_y + 16), cabinet_colour, 24)
        if not window_x <= x < window_x + 320:
            _draw_door(sketch.transform(x, -6), cabinet_colour, 100)
    sketch.draw_box("#565b6b", 0, counter_y, WIDTH, 14)
    scenery.draw_window(sketch.transform(window_x + 60, 40, 0.9), rng)
    _draw_stove(sketch.transform(stove_x + 80, counter_y), rng)
    scenery.draw_table_top(sketch, rng, table_edge_y)
    if rng.random() < 0.6:
        _draw_tablecloth(sketch, rng.choice(OBJECT_COLOURS), table_edge_y)
    return {"ground": PlacementZone(table_edge_y + 36, HEIGHT - 20)}


def _draw_door(sketch: Sketch, colour: str, handle_y: float) -> None:
    sketch.draw_box(darken_colour(colour, 0.15), 0, 0, 160, 124)
    sketch.draw_box(colour, 3, 2, 154, 118, 4)
    sketch.draw_box(lighten_colour(colour, 0.2), 16, 14, 128, 94, 3)
    sketch.draw_box("#6a6f80", 60, handle_y - 4, 40, 5, 2)


def _draw_stove(sketch: Sketch, rng: Random) -> None:
    sketch.draw_box("#dfe3ea", -10, 0, 180, 130, 4)
    sketch.draw_box(NEAR_BLACK, -10, -4, 180, 9, 3)
    sketch.draw_box("#3c4254", 10, 48, 140, 80, 8)
    sketch.draw_box("#9aa1b0", 14, 36, 132, 5, 2)
    for x in range(20, 150, 30):
        sketch.draw_ellipse("#565b6b", x, 20, 6)
    pot_colour = darken_colour(rng.choice(OBJECT_COLOURS), 0.1)
    sketch.draw_line(NEAR_BLACK, 5, "34,-40 126,-40")
    sketch.draw_box(pot_colour, 44, -50, 72, 46, 7)
    sketch.draw_ellipse(NEAR_BLACK, 80, -63, 5)
    sketch.draw_shape("#b9c0cc", "41,-48 ~50,-62 ~110,-62 119,-48")


def _draw_tablecloth(sketch: Sketch, colour: str, table_edge_y: float) -> None:
    sketch.draw_gradient("#efe9df", WHITE, 0, table_edge_y, WIDTH, HEIGHT - table_edge_y)
    centre_x, stripe_colour = WIDTH / 2, colour + "26"
    for left in range(-500, 500, 80):
        right = left + 40
        far_edge = f"{centre_x + left},{table_edge_y} {centre_x + right},{table_edge_y}"
        near_edge = f"{centre_x + right * 1.7},{HEIGHT} {centre_x + left * 1.7},{HEIGHT}"
        sketch.draw_shape(stripe_colour, f"{far_edge} {near_edge}")
    for row in range(7):
        sketch.draw_box(stripe_colour, 0, table_edge_y + 34 * row + 4 * row**2, WIDTH, 17 + 4 * row)


def draw_apple(sketch: Sketch, rng: Random) -> None:
    skin_colour = rng.choice(("#dc3434", "#e2482f", "#c92c3c", "#8cc43c"))
    sketch.draw_line("#6b4226", 4.5, "50,28 ~49,12 43,3")
    sketch.draw_shape("#3f9c48", "51,16 ~56,-2 79,2 ~74,20")
    sketch.draw_shape(
        skin_colour, "50,26 ~28,12 ~2,32 ~6,74 ~32,104 50,96 ~68,104 ~94,74 ~98,32 ~72,12"
    )
    sketch.draw_shape(SHADOW_TINT, "88,26 ~90,84 24,94 40,110 104,104 104,30")
    sketch.draw_shape(HIGHLIGHT_TINT, "16,60 ~10,32 34,29 ~20,40")


def draw_cup(sketch: Sketch, rng: Random) -> None:
    glaze_colour = rng.choice(OBJECT_COLOURS)
    if rng.random() < 0.5:
        sketch.draw_ellipse(darken_colour(glaze_colour, 0.15), 38, 78, 54, 0.2)
        sketch.draw_ellipse(lighten_colour(glaze_colour, 0.4), 38, 75, 52, 0.17)
        body_path = "0,10 76,10 ~78,64 54,78 22,78 ~-2,64"
    else:
        body_path = "0,10 76,10 76,76 ~74,90 ~2,90 0,76"
    sketch.draw_ring(darken_colour(glaze_colour, 0.12), 79, 41, 17, 9)
    sketch.draw_shape(glaze_colour, body_path)
    sketch.draw_box(HIGHLIGHT_TINT, 11, 26, 6, 32, 3)
    sketch.draw_shape(SHADOW_TINT, "62,10 ~64,60 48,90 76,90 76,10")
    sketch.draw_ellipse(lighten_colour(glaze_colour, 0.75), 38, 10, 38, 0.27)
    sketch.draw_ellipse("#5a3420", 38, 12, 32, 0.21)


def draw_bottle(sketch: Sketch, rng: Random) -> None:
    glass_colour = rng.choice(("#2e8b57", "#8a4a20", "#4aa8d8", "#7a2440"))
    accent_colour = rng.choice(OBJECT_COLOURS)
    sketch.draw_shape(
        glass_colour, "12,6 24,6 24,26 ~25,35 ~36,41 36,54 36,70 0,70 0,54 ~0,41 ~11,35 12,26"
    )
    sketch.draw_box(glass_colour, 0, 60, 36, 42, 6)
    sketch.draw_box(accent_colour, 11, 0, 14, 10, 2)
    sketch.draw_box("#f8efd8", 0, 58, 36, 29)
    sketch.draw_ellipse(accent_colour, 18, 72, 8)
    sketch.draw_line(HIGHLIGHT_TINT, 3, "6,55 ~6,45 14,38")
    sketch.draw_box(SHADOW_TINT, 28, 30, 10, 74)


def draw_donut(sketch: Sketch, rng: Random) -> None:
    icing_colour = rng.choice(("#f58ab5", "#6b3d26", "#f06e9c", "#b993e6"))
    sketch.draw_ring("#dda05a", 0, 0, 32, 36)
    sketch.draw_ring(icing_colour, 0, 0, 29, 22)
    for index in range(10):
        sketch.transform(0, 0, degrees=36 * index).draw_ellipse(
            icing_colour, 33, 0, rng.uniform(10, 13)
        )
    for index in range(16):
        sprinkle_sketch = sketch.transform(0, 0, degrees=22.5 * index).transform(
            25 + index % 2 * 11, 0
        )
        sprinkle_colour = rng.choice((WHITE, "#ffe066", "#6fd6f0", "#8fe08a"))
        sprinkle_sketch.transform(0, 0, degrees=rng.uniform(0, 180)).draw_line(
            sprinkle_colour, 2.6, "-3,0 3,0"
        )
    sketch.draw_shape(SHADOW_TINT, "46,-22 ~52,50 -26,44 0,60 60,60")


SCENE = SceneTemplate(
    "kitchen",
    draw_background,
    (
        DrawableCategory("apple", draw_apple, tilt_degrees=10),
        DrawableCategory("cup", draw_cup),
        DrawableCategory("bottle", draw_bottle),
        DrawableCategory("donut", draw_donut, tilt_degrees=20),
    ),
)
