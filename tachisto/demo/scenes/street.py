"""A town street: car, bus, traffic light and fire hydrant."""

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
    mix_colours,
)

GLASS_COLOUR = "#c4e6f5"
FACADE_COLOURS = ("#e3a587", "#f0d3a0", "#a9c4d6", "#cf8f80", "#bcd0b4", "#d8c3dc", "#efe2cf")


def draw_background(sketch: Sketch, rng: Random) -> dict[str, PlacementZone]:
    base_y = rng.randint(350, 410)
    haze_colour = scenery.draw_sky(sketch, rng, base_y)
    for x in scenery.sample_x_positions(rng, 11):
        height = rng.uniform(170, 300)
        sketch.draw_box(
            mix_colours("#8fa3c4", haze_colour, 0.5), x - 45, base_y - height, 90, height
        )
    x = rng.randint(-80, 0)
    while x < WIDTH:
        x += _draw_house(sketch.transform(x, base_y), rng) + rng.choice((0, 0, 26))
    kerb_y, road_colour = base_y + 74, rng.choice(("#6f7586", "#7b7f8a", "#767487"))
    sketch.draw_gradient("#cfcac4", "#e0dbd3", 0, base_y, WIDTH, kerb_y - base_y)
    for x in range(0, WIDTH + 60, 64):
        sketch.draw_line(SHADOW_TINT, 1, f"{x},{base_y} {x + (x - WIDTH / 2) * 0.1},{kerb_y}")
    sketch.draw_gradient(
        lighten_colour(road_colour, 0.14), road_colour, 0, kerb_y, WIDTH, HEIGHT - kerb_y
    )
    sketch.draw_box("#aaa6a4", 0, kerb_y, WIDTH, 8)
    crossing_x = rng.uniform(80, WIDTH - 220)
    for x in range(rng.randint(-90, 0), WIDTH, 150):
        if not crossing_x - 130 < x < crossing_x + 170:
            sketch.draw_box("#f4e6a8", x, (kerb_y + HEIGHT) / 2 - 20, 80, 7, 2)
    for row in range(6):
        y = kerb_y + 22 + 34 * row + 4 * row**2
        sketch.draw_box("#ffffff90", crossing_x - 5 * row, y, 120 + 10 * row, 15 + 3 * row, 2)
    return {
        "pavement": PlacementZone(base_y + 24, kerb_y - 3),
        "road": PlacementZone(kerb_y + 26, HEIGHT - 24),
    }


def _draw_house(sketch: Sketch, rng: Random) -> int:
    """Draw a facade with its bottom left corner at the origin, and return its width."""
    column_count, floor_count, facade_colour = (
        rng.randint(3, 5),
        rng.randint(2, 5),
        rng.choice(FACADE_COLOURS),
    )
    width, height = column_count * 36 + 16, floor_count * 44 + 76
    sketch.draw_box(facade_colour, 0, -height, width, height)
    sketch.draw_box(darken_colour(facade_colour, 0.2), -4, -height - 8, width + 8, 11, 2)
    for floor in range(floor_count):
        for column in range(column_count):
            pane_colour = (
                "#fdf0c0" if rng.random() < 0.15 else mix_colours(facade_colour, "#5f7fa8", 0.6)
            )
            sketch.draw_box(pane_colour, 16 + column * 36, 16 - height + floor * 44, 20, 27)
    sketch.draw_box(darken_colour(facade_colour, 0.4), 16, -46, 24, 46)
    sketch.draw_box(mix_colours(facade_colour, GLASS_COLOUR, 0.7), 52, -48, width - 68, 36)
    awning_colour = lighten_colour(rng.choice(OBJECT_COLOURS), 0.25)
    for stripe_index, x in enumerate(range(48, width - 16, 12)):
        sketch.draw_box(WHITE if stripe_index % 2 else awning_colour, x, -58, 12, 18, 3)
    return width


def _draw_wheel(sketch: Sketch) -> None:
    for colour, radius in ((NEAR_BLACK, 10), ("#c9ced8", 5.5), ("#6a7080", 2)):
        sketch.draw_ellipse(colour, 0, 0, radius)


def draw_car(sketch: Sketch, rng: Random) -> None:
    body_colour, rear_x = rng.choice(OBJECT_COLOURS), rng.choice((4, 16))
    roof_path = f"{rear_x},17 ~{rear_x + 8},0 {rear_x + 20},0 54,0 ~64,0 75,16"
    sketch.draw_shape(
        body_colour, f"0,36 0,24 ~0,18 {roof_path} ~100,18 100,28 100,36 ~100,39 96,39 4,39 ~0,39"
    )
    sketch.draw_shape(GLASS_COLOUR, f"{rear_x + 6},17 ~{rear_x + 12},4 {rear_x + 21},4 43,4 43,17")
    sketch.draw_shape(GLASS_COLOUR, "46,4 54,4 ~62,4 69,17 46,17")
    sketch.draw_box(SHADOW_TINT, 0, 32, 100, 8)
    sketch.draw_line(SHADOW_TINT, 0.8, "44.5,17 44.5,38")
    sketch.draw_box(darken_colour(body_colour, 0.4), 48, 21, 6, 1.8, 0.9)
    sketch.draw_ellipse("#fff0a8", 95, 25, 3.4, 0.75)
    sketch.draw_box("#a82030", 0, 23, 4, 5, 1)
    for x in (22, 78):
        _draw_wheel(sketch.transform(x, 38))


def draw_bus(sketch: Sketch, rng: Random) -> None:
    body_colour = rng.choice(("#f4b81e", "#dc3c3c", "#2f7fd6", "#2aa889"))
    sketch.draw_box(body_colour, 0, 0, 124, 48, 6)
    sketch.draw_box("#ffffffb0", 0, 0, 124, 5)
    for x in range(5, 86, 17):
        sketch.draw_box(GLASS_COLOUR, x, 9, 14, 15, 2)
    sketch.draw_box(SHADOW_TINT, 0, 41, 124, 8)
    sketch.draw_box("#ffffffb0", 0, 28, 124, 3)
    sketch.draw_box(darken_colour(body_colour, 0.45), 91, 8, 17, 38, 2)
    for door_x in (92.5, 100):
        sketch.draw_box(GLASS_COLOUR, door_x, 10, 6.3, 33, 1)
    sketch.draw_box(GLASS_COLOUR, 111, 9, 13, 19, 2)
    sketch.draw_ellipse("#fff0a8", 120, 37, 2.8)
    for x in (24, 76):
        _draw_wheel(sketch.transform(x, 47, 0.95))


def draw_traffic_light(sketch: Sketch, rng: Random) -> None:
    housing_colour, lit_index = rng.choice((NEAR_BLACK, "#33413c", "#d9a520")), rng.randrange(3)
    sketch.draw_box("#4a5060", 14, 70, 8, 44)
    sketch.draw_box("#3c4150", 9, 110, 18, 6, 2)
    for y in (7, 30, 53):
        sketch.draw_shape(darken_colour(housing_colour), f"-7,{y} 43,{y} 34,{y + 14} 2,{y + 14}")
    sketch.draw_box(housing_colour, 2, 0, 32, 76, 7)
    for lamp_index, colour in enumerate(("#ff4038", "#ffc42e", "#30dc6c")):
        sketch.draw_ellipse("#181a24", 18, 15 + 23 * lamp_index, 10.6)
        sketch.draw_ellipse(
            colour if lamp_index == lit_index else darken_colour(colour, 0.25),
            18,
            15 + 23 * lamp_index,
            9,
        )
    sketch.draw_ellipse(HIGHLIGHT_TINT, 16, 13 + 23 * lit_index, 4.5)


def draw_fire_hydrant(sketch: Sketch, rng: Random) -> None:
    body_colour = rng.choice(("#dc3434", "#e2482f", "#c92c3c", "#f2b632"))
    trim_colour = darken_colour(body_colour, 0.22)
    sketch.draw_box(trim_colour, -5, 0, 10, 10, 2)
    sketch.draw_ellipse(body_colour, 0, 26, 19)
    sketch.draw_box(trim_colour, -33, 46, 66, 8, 2)
    sketch.draw_box(body_colour, -28, 40, 56, 20, 3)
    sketch.draw_box(body_colour, -18, 28, 36, 66)
    sketch.draw_box(SHADOW_TINT, 9, 8, 9, 86)
    sketch.draw_box(HIGHLIGHT_TINT, -14, 34, 4, 52)
    sketch.draw_box(trim_colour, -24, 25, 48, 7, 3)
    sketch.draw_box(trim_colour, -26, 91, 52, 9, 3)
    for colour, radius in ((trim_colour, 12), ("#dfe3ea", 8.5), ("#6a7080", 3.5)):
        sketch.draw_ellipse(colour, 0, 51, radius)


SCENE = SceneTemplate(
    "street",
    draw_background,
    (
        DrawableCategory("car", draw_car, "road"),
        DrawableCategory("traffic light", draw_traffic_light, "pavement"),
        DrawableCategory("bus", draw_bus, "road"),
        DrawableCategory("fire hydrant", draw_fire_hydrant, "pavement"),
    ),
)
