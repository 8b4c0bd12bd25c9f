"""Background elements that several scenes share. None of them is a target category."""

from random import Random

from tachisto.demo.scenes.scene import HEIGHT, WIDTH
from tachisto.demo.scenes.sketch import (
    SHADOW_TINT,
    WHITE,
    Sketch,
    darken_colour,
    lighten_colour,
    mix_colours,
)

OBJECT_COLOURS = ("#e04848", "#2f7fd6", "#f2b632", "#2aa889", "#ef7b3a", "#8a5fd0", "#e8629a")
WOOD_COLOURS = ("#c98f5a", "#b5774a", "#dcae78", "#a56a45", "#d39c6b")
WALL_COLOURS = ("#f3e3c8", "#cfe5dc", "#d5e2f0", "#f4d9cf", "#e6dff0", "#e9ecd2")
GRASS_COLOURS = ("#7cc262", "#8fc95c", "#6cb870", "#a2c85e")
SKY_GRADIENTS = (
    ("#58aeea", "#d9f1fb"),
    ("#6fc0e8", "#f4f6e0"),
    ("#7f9fe0", "#ffd9b0"),
    ("#8ec5e6", "#fde6dc"),
    ("#4f9be0", "#bfe6f7"),
)


def draw_sky(sketch: Sketch, rng: Random, horizon_y: float) -> str:
    """Draw the sky, sun and clouds, and return the haze colour at `horizon_y`."""
    zenith_colour, haze_colour = rng.choice(SKY_GRADIENTS)
    sketch.draw_gradient(zenith_colour, haze_colour, 0, 0, WIDTH, horizon_y + 8)
    if rng.random() < 0.6:
        sun = sketch.transform(rng.uniform(60, WIDTH - 60), rng.uniform(50, horizon_y * 0.45))
        for colour, radius in (("#fff6d024", 78), ("#fff6d040", 54), ("#fff4c2", 34)):
            sun.draw_ellipse(colour, 0, 0, radius)
    for x in sample_x_positions(rng, rng.randint(2, 4)):
        draw_cloud(sketch.transform(x, rng.uniform(60, horizon_y * 0.6), rng.uniform(0.6, 1.3)))
    return haze_colour


def draw_cloud(sketch: Sketch) -> None:
    sketch.draw_shape(
        "#ffffffcc",
        "-70,14 ~-92,12 ~-88,-14 -60,-12 ~-54,-40 -26,-30 ~-12,-62 ~32,-56 36,-22 ~60,-30 66,-8"
        " ~92,-10 ~92,14 70,14",
    )


def sample_x_positions(rng: Random, count: int) -> list[float]:
    """Sample `count` x positions, one from each of `count` equal strips of the image."""
    return [(index + rng.uniform(0.1, 0.9)) * WIDTH / count for index in range(count)]


def draw_hills(sketch: Sketch, rng: Random, colour: str, base_y: float, height: float) -> None:
    ridge_path = " ".join(
        f"~{x},{base_y - height * rng.uniform(0.1, 1):.0f}" for x in range(-240, WIDTH + 400, 200)
    )
    sketch.draw_shape(colour, f"-240,{base_y + 4} {ridge_path} {WIDTH + 400},{base_y + 4}")


def draw_meadow(sketch: Sketch, rng: Random, horizon_y: float) -> str:
    """Draw the sky, distant hills and a grass field, and return the grass colour."""
    haze_colour, grass_colour = draw_sky(sketch, rng, horizon_y), rng.choice(GRASS_COLOURS)
    draw_hills(sketch, rng, mix_colours("#6f9fb0", haze_colour, 0.5), horizon_y, 150)
    draw_hills(
        sketch, rng, mix_colours(darken_colour(grass_colour, 0.12), haze_colour, 0.3), horizon_y, 70
    )
    sketch.draw_gradient(
        mix_colours(grass_colour, "#f4f0b0", 0.4),
        darken_colour(grass_colour, 0.1),
        0,
        horizon_y,
        WIDTH,
        HEIGHT - horizon_y,
    )
    for x in sample_x_positions(rng, 34):
        depth = rng.uniform(0.12, 1)
        tuft = sketch.transform(x, horizon_y + depth * (HEIGHT - horizon_y), 0.4 + depth)
        tuft.draw_shape("#1f5f3038", "-5,0 -9,-9 -2,-3 0,-13 2,-3 9,-10 5,0")
    return grass_colour


def draw_tree(sketch: Sketch, rng: Random) -> None:
    leaf_colour = rng.choice(("#3f9a58", "#4fa850", "#2f8a60", "#6aae48", "#dd9a3c"))
    sketch.draw_ellipse(SHADOW_TINT, 0, 0, 44, 0.14)
    sketch.draw_shape("#7a5236", "-10,0 ~-5,-30 -6,-90 6,-90 ~5,-30 10,0")
    for x, y, radius in ((-34, -88, 32), (34, -90, 33), (0, -84, 30)):
        sketch.draw_ellipse(darken_colour(leaf_colour, 0.15), x, y, radius)
    for x, y, radius in ((-24, -116, 32), (24, -118, 31), (0, -140, 33)):
        sketch.draw_ellipse(leaf_colour, x, y, radius)
    sketch.draw_ellipse(lighten_colour(leaf_colour, 0.14), -12, -142, 19)


def draw_fence(sketch: Sketch, colour: str, base_y: float, height: float, spacing: int) -> None:
    for fraction in (0.75, 0.38):
        sketch.draw_box(
            darken_colour(colour, 0.1), 0, base_y - height * fraction, WIDTH, height / 8
        )
    for x in range(spacing // 3, WIDTH, spacing):
        sketch.draw_box(colour, x, base_y - height, height / 7, height, height / 16)


def draw_window(sketch: Sketch, rng: Random) -> None:
    """Draw a curtained window of 220 × 190 units, with its top left corner at the origin."""
    sketch.draw_box(WHITE, 0, 0, 220, 190, 4)
    sketch.draw_gradient(*rng.choice(SKY_GRADIENTS), 10, 10, 200, 170)
    draw_cloud(sketch.transform(rng.uniform(70, 150), rng.uniform(50, 80), 0.45))
    sketch.draw_shape(rng.choice(GRASS_COLOURS), "10,180 10,150 ~60,120 ~130,165 210,135 210,180")
    sketch.draw_box(WHITE, 106, 0, 8, 190)
    sketch.draw_box(WHITE, 0, 92, 220, 7)
    sketch.draw_box(darken_colour(WHITE, 0.08), -12, 186, 244, 11, 3)
    curtain_colour = lighten_colour(rng.choice(OBJECT_COLOURS), 0.35)
    sketch.draw_shape(curtain_colour, "-18,-8 52,-8 ~44,90 6,128 ~20,160 16,204 -18,204")
    sketch.draw_shape(curtain_colour, "238,-8 168,-8 ~176,90 214,128 ~200,160 204,204 238,204")
    sketch.draw_line(SHADOW_TINT, 3, "14,-8 ~12,80 -6,126")
    sketch.draw_line(SHADOW_TINT, 3, "206,-8 ~208,80 226,126")
    sketch.draw_line("#6b4a36", 6, "-26,-9 246,-9")


def draw_table_top(sketch: Sketch, rng: Random, table_edge_y: float) -> None:
    """Draw planks in perspective, from `table_edge_y` to the bottom of the image."""
    wood_colour = rng.choice(WOOD_COLOURS)
    sketch.draw_gradient(
        darken_colour(wood_colour, 0.08),
        lighten_colour(wood_colour, 0.18),
        0,
        table_edge_y,
        WIDTH,
        HEIGHT - table_edge_y,
    )
    for offset in range(-500 + rng.randrange(90), 500, 110):
        line_path = f"{WIDTH / 2 + offset},{table_edge_y} {WIDTH / 2 + offset * 1.7},{HEIGHT}"
        sketch.draw_line("#40200f22", 2, line_path)
    sketch.draw_box(SHADOW_TINT, 0, table_edge_y, WIDTH, 5)
