"""A desk: book, clock, cell phone and potted plant."""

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
    table_edge_y, wall_colour = rng.randint(420, 470), rng.choice(scenery.WALL_COLOURS)
    sketch.draw_gradient(wall_colour, darken_colour(wall_colour, 0.1), 0, 0, WIDTH, table_edge_y)
    if rng.random() < 0.5:
        for x in range(0, WIDTH, 56):
            sketch.draw_box("#ffffff30", x, 0, 28, table_edge_y)
    empty_wall_x, window_x, pinboard_x = rng.sample((0, 320, 640), 3)
    scenery.draw_window(sketch.transform(window_x + 50, rng.randint(36, 70)), rng)
    _draw_pinboard(sketch.transform(pinboard_x + 45, rng.randint(36, 70)), rng)
    scenery.draw_table_top(sketch, rng, table_edge_y)
    _draw_monitor(sketch.transform(pinboard_x + 160, table_edge_y + 16), rng)
    _draw_lamp(
        sketch.transform(window_x + rng.randint(60, 160), table_edge_y + 16),
        rng.choice(OBJECT_COLOURS),
    )
    return {
        "ground": PlacementZone(table_edge_y + 66, HEIGHT - 20),
        "wall": PlacementZone(
            24, table_edge_y - 50, empty_wall_x, empty_wall_x + 320, is_suspended=True
        ),
    }


def _draw_pinboard(sketch: Sketch, rng: Random) -> None:
    sketch.draw_box("#9a6a44", 0, 0, 230, 140, 5)
    sketch.draw_box("#d8b080", 7, 7, 216, 126, 2)
    for x in (40, 92, 142, 192):
        note = sketch.transform(x, rng.uniform(20, 76), degrees=rng.uniform(-10, 10))
        note.draw_box(lighten_colour(rng.choice(OBJECT_COLOURS), 0.65), -19, 0, 38, 42)
        note.draw_ellipse("#c23c3c", 0, 5, 3)
        for y in (16, 24, 32):
            note.draw_box(SHADOW_TINT, -12, y, 24, 2)


def _draw_monitor(sketch: Sketch, rng: Random) -> None:
    sketch.draw_shape("#a9b0be", "-14,-44 14,-44 18,-7 48,0 -48,0 -18,-7")
    sketch.draw_box("#3c4254", -116, -186, 232, 148, 8)
    sketch.draw_box("#eaf2fa", -108, -178, 216, 128, 2)
    accent_colour = lighten_colour(rng.choice(OBJECT_COLOURS), 0.3)
    sketch.draw_box(accent_colour, -108, -178, 216, 14)
    for x in range(-92, 92, 24):
        height = rng.uniform(20, 88)
        sketch.draw_box(accent_colour, x, -62 - height, 15, height)


def _draw_lamp(sketch: Sketch, colour: str) -> None:
    sketch.draw_shape("#fff6c848", "60,-126 106,-146 190,0 50,0")
    sketch.draw_line("#4a5060", 6, "0,-6 -26,-96 56,-160")
    sketch.draw_shape(darken_colour(colour, 0.1), "-38,0 ~-34,-18 ~34,-18 38,0")
    sketch.draw_shape(colour, "52,-120 ~36,-176 ~84,-184 112,-148")


def draw_book(sketch: Sketch, rng: Random) -> None:
    cover_colour = darken_colour(rng.choice(OBJECT_COLOURS), 0.12)
    if rng.random() < 0.5:
        sketch.draw_shape(cover_colour, "-54,8 54,8 58,68 8,68 ~0,73 -8,68 -58,68")
        for side, paper_colour in ((-1, "#f0e9d8"), (1, WHITE)):
            page_path = f"0,7 ~{side * 20},-5 {side * 49},2 {side * 53},62 ~{side * 20},55 0,66"
            sketch.draw_shape(paper_colour, page_path)
            for y in range(14, 54, 8):
                sketch.draw_line(
                    "#8c8c9c", 1.5, f"{side * 7},{y + 1} ~{side * 22},{y - 6} {side * 43},{y - 2}"
                )
        sketch.draw_line(SHADOW_TINT, 1.4, "0,7 0,66")
        return
    sketch.draw_box(darken_colour(cover_colour), 0, 4, 72, 94, 6)
    sketch.draw_box("#f6efdc", 6, 80, 66, 14, 4)
    for page_y in (87, 90.5):
        sketch.draw_box(SHADOW_TINT, 9, page_y, 63, 1)
    sketch.draw_shape("#f2b632", "18,84 28,84 28,104 23,99 18,104")
    sketch.draw_box(cover_colour, 0, 0, 72, 84, 5)
    sketch.draw_box(SHADOW_TINT, 0, 0, 10, 84)
    sketch.draw_box("#f6efdc", 20, 16, 42, 24, 2)
    sketch.draw_box(cover_colour, 25, 22, 32, 4)
    sketch.draw_box(cover_colour, 30, 30, 22, 3)
    sketch.draw_box(HIGHLIGHT_TINT, 27, 64, 28, 3)


def draw_clock(sketch: Sketch, rng: Random) -> None:
    sketch.draw_ellipse(rng.choice((*OBJECT_COLOURS, NEAR_BLACK)), 0, 0, 50)
    sketch.draw_ellipse(WHITE, 0, 0, 42)
    for hour in range(12):
        tick = sketch.transform(0, 0, degrees=30 * hour)
        tick.draw_line(NEAR_BLACK, 1.6 if hour % 3 else 3, "0,-38 0,-33")
    hour_hand_degrees = rng.uniform(0, 360)
    sketch.transform(0, 0, degrees=hour_hand_degrees).draw_line(NEAR_BLACK, 5, "0,0 0,-20")
    sketch.transform(0, 0, degrees=hour_hand_degrees + rng.uniform(70, 290)).draw_line(
        NEAR_BLACK, 3.6, "0,0 0,-30"
    )
    sketch.draw_ellipse("#dc3434", 0, 0, 4)


def draw_cell_phone(sketch: Sketch, rng: Random) -> None:
    sketch.draw_box("#8a90a0", 50, 22, 4, 14, 1.5)
    sketch.draw_box(NEAR_BLACK, 0, 0, 52, 100, 9)
    sketch.draw_box(rng.choice(("#4a90e0", "#6a5fd0", "#2a9db0")), 3.5, 9, 45, 78, 2)
    for y in (14, 28, 42, 73):
        for x in (8, 21, 34):
            sketch.draw_box(lighten_colour(rng.choice(OBJECT_COLOURS), 0.45), x, y, 10, 10, 2.6)
    sketch.draw_box("#8a90a0", 19, 4, 14, 2, 1)
    sketch.draw_ring("#8a90a0", 26, 93.4, 3.2, 1.2)
    sketch.draw_shape("#ffffff20", "52,10 52,44 0,84 0,50")


def draw_potted_plant(sketch: Sketch, rng: Random) -> None:
    pot_colour = rng.choice(("#cf6f42", "#c4603c", "#4a86c0", "#ece6da"))
    leaf_colour = rng.choice(("#3a9a52", "#2f8a60", "#58a844"))
    for index, degrees in enumerate((-62, 62, -18, 20, -40, 41, 0)):
        leaf = sketch.transform(0, 2, rng.uniform(0.85, 1.05), degrees + rng.uniform(-4, 4))
        colour = darken_colour(leaf_colour, 0.2) if index < 4 else leaf_colour
        leaf.draw_line(colour, 2.4, "0,0 0,-22")
        leaf.draw_shape(colour, "0,-16 ~-17,-36 0,-62 ~17,-36")
        leaf.draw_line(HIGHLIGHT_TINT, 0.9, "0,-20 0,-52")
    sketch.draw_shape(pot_colour, "-22,4 22,4 16,42 -16,42")
    sketch.draw_shape(SHADOW_TINT, "-22,8 22,8 16,42 8,42 12,13 -22,13")
    sketch.draw_box(lighten_colour(pot_colour, 0.12), -25, -2, 50, 11, 2.5)


SCENE = SceneTemplate(
    "desk",
    draw_background,
    (
        DrawableCategory("book", draw_book, tilt_degrees=8, may_mirror=False),
        DrawableCategory("clock", draw_clock, "wall"),
        DrawableCategory("cell phone", draw_cell_phone, tilt_degrees=16),
        DrawableCategory("potted plant", draw_potted_plant),
    ),
)
