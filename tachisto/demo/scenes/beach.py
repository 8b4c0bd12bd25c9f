"""A beach: boat, umbrella, surfboard and airplane."""

from random import Random

from tachisto.demo.scenes import scenery
from tachisto.demo.scenes.scene import HEIGHT, WIDTH, DrawableCategory, PlacementZone, SceneTemplate
from tachisto.demo.scenes.scenery import OBJECT_COLOURS
from tachisto.demo.scenes.sketch import (
    HIGHLIGHT_TINT,
    SHADOW_TINT,
    WHITE,
    Sketch,
    darken_colour,
    lighten_colour,
    mix_colours,
)


def draw_background(sketch: Sketch, rng: Random) -> dict[str, PlacementZone]:
    horizon_y = rng.randint(250, 320)
    shore_y = horizon_y + rng.randint(220, 260)
    haze_colour = scenery.draw_sky(sketch, rng, horizon_y)
    island = sketch.transform(rng.uniform(100, WIDTH - 100), horizon_y, rng.uniform(0.7, 1.4))
    island.draw_shape(
        mix_colours("#4f8f86", haze_colour, 0.4), "-170,2 ~-90,-62 ~-20,-24 ~60,-50 170,2"
    )
    sea_colour = rng.choice(("#2a86c4", "#1f93b8", "#3a7cc8"))
    sketch.draw_gradient(sea_colour, "#7fdcd8", 0, horizon_y, WIDTH, shore_y - horizon_y + 8)
    for x in scenery.sample_x_positions(rng, 30):
        depth = rng.uniform(0.05, 0.8)
        wave = sketch.transform(x, horizon_y + depth * (shore_y - horizon_y), 0.4 + depth * 1.3)
        wave.draw_shape("#ffffff60", "-24,0 ~-12,1 0,-5 ~12,1 24,0 ~12,4 0,-1 ~-12,4")
    sand_colour = rng.choice(("#f3dca6", "#f0d29a", "#f6e4bc"))
    waterline = " ".join(f"~{x},{rng.randint(-40, 0)}" for x in range(-160, WIDTH + 240, 130))
    for colour, y in (("#f2fcfa", -12), (darken_colour(sand_colour, 0.08), 0), (sand_colour, 20)):
        sketch.transform(0, shore_y + y).draw_shape(
            colour, f"-160,400 {waterline} {WIDTH + 240},400"
        )
    for x in scenery.sample_x_positions(rng, 44):
        sketch.draw_ellipse(
            "#a0703030", x, rng.uniform(shore_y + 24, HEIGHT), rng.uniform(2, 5), 0.5
        )
    palm_is_left = rng.random() < 0.5
    _draw_palm(
        sketch.transform(40 if palm_is_left else WIDTH - 60, shore_y + 70, rng.uniform(0.8, 1.05))
    )
    left, right = (150, WIDTH) if palm_is_left else (0, WIDTH - 150)
    return {
        "sky": PlacementZone(20, horizon_y - 30, is_suspended=True),
        "sea": PlacementZone(horizon_y + 24, shore_y - 56, left, right),
        "sand": PlacementZone(shore_y + 44, HEIGHT - 16, left, right),
    }


def _draw_palm(sketch: Sketch) -> None:
    sketch.draw_ellipse(SHADOW_TINT, 4, 0, 50, 0.16)
    sketch.draw_shape("#a87848", "-14,0 ~-18,-140 10,-250 22,-248 ~2,-140 14,0")
    for index, degrees in enumerate((150, 25, 185, -10, 220, -45, 265)):
        frond = sketch.transform(16, -250, degrees=degrees)
        bend_sign = 1 if degrees > 90 else -1
        outline = f"0,0 ~55,{bend_sign * 44} 112,{-bend_sign * 14} ~55,{bend_sign * 2}"
        frond.draw_shape(("#2f8a58", "#43a35e")[index // 2 % 2], outline)


def draw_boat(sketch: Sketch, rng: Random) -> None:
    hull_colour, sail_colour = rng.sample(OBJECT_COLOURS, 2)
    sketch.draw_line("#6b4a36", 2.6, "52,2 52,80")
    sketch.draw_shape(WHITE, "49,6 ~26,34 12,71 49,71")
    sketch.draw_shape(sail_colour + "ff", "25.4,42 49,42 49,52 20.2,52")
    sketch.draw_shape(lighten_colour(sail_colour, 0.15), "55,12 ~82,38 90,71 55,71")
    sketch.draw_shape(hull_colour, "53,0 67,4 53,9")
    sketch.draw_shape(darken_colour(hull_colour, 0.1), "2,76 104,74 ~96,90 82,96 18,96 ~6,90")
    sketch.draw_box("#ffffffd0", 0, 80, 104, 3)
    sketch.draw_box(SHADOW_TINT, 0, 90, 104, 8)


def draw_umbrella(sketch: Sketch, rng: Random) -> None:
    canopy_colour = rng.choice(OBJECT_COLOURS)
    stripe_colour = rng.choice((WHITE, lighten_colour(canopy_colour, 0.45)))
    sketch.draw_line("#6b4a36", 3.4, "0,-4 0,92")
    sketch.draw_shape(canopy_colour, "-54,40 ~-48,2 0,0 ~48,2 54,40 ~43,32 33,41 -33,41 ~-43,32")
    sketch.draw_shape(stripe_colour, "0,0 ~30,8 33,41 ~22,46 11,42 -11,42 ~-22,46 -33,41 ~-30,8")
    sketch.draw_shape(canopy_colour, "0,0 ~11,14 11,42 ~0,47 -11,42 ~-11,14")
    sketch.draw_shape(SHADOW_TINT, "10,0 ~40,12 42,44 60,44 60,0")


def draw_surfboard(sketch: Sketch, rng: Random) -> None:
    deck_colour, stripe_colour = rng.sample(OBJECT_COLOURS, 2)
    board = sketch.transform(0, 0, degrees=rng.uniform(14, 30))
    board.draw_shape(darken_colour(stripe_colour), "9,86 ~20,92 23,104 ~14,100 6,101")
    board.draw_shape(deck_colour, "0,0 ~18,16 ~18,76 8,110 0,106 -8,110 ~-18,76 ~-18,16")
    board.draw_box("#ffffffe0", -3.5, 0, 7, 110)
    board.draw_box(stripe_colour + "ff", -1.3, 0, 2.6, 110)
    board.draw_shape("#ffffffc0", "-20,42 0,30 20,42 20,47 0,35 -20,47")
    board.draw_shape(SHADOW_TINT, "4,0 ~14,50 3,110 24,110 24,0")


def draw_airplane(sketch: Sketch, rng: Random) -> None:
    livery_colour = rng.choice(OBJECT_COLOURS)
    sketch.draw_shape("#aab4c6", "52,22 38,4 45,4 68,22")
    sketch.draw_shape(livery_colour, "6,24 0,2 8,2 25,22")
    sketch.draw_shape(WHITE, "3,21 88,19 ~100,19 108,29 ~108,35 92,35 28,35 ~12,33")
    sketch.draw_box(livery_colour + "ff", 0, 30.5, 110, 5)
    sketch.draw_shape("#35507a", "93,22.5 100,22.5 104,26.5 93,26.5")
    for x in range(30, 90, 6):
        sketch.draw_ellipse("#35507a", x, 25, 1.6)
    sketch.draw_shape("#c2cad8", "48,30 70,30 40,56 31,56")
    sketch.draw_shape("#c2cad8", "9,26 20,26 6,36 1,36")
    sketch.draw_box(darken_colour(livery_colour, 0.15), 47, 39, 15, 7, 3)
    sketch.draw_box(HIGHLIGHT_TINT, 49, 40, 11, 2)


SCENE = SceneTemplate(
    "beach",
    draw_background,
    (
        DrawableCategory("boat", draw_boat, "sea", tilt_degrees=4),
        DrawableCategory("umbrella", draw_umbrella, "sand", tilt_degrees=14),
        DrawableCategory("airplane", draw_airplane, "sky", tilt_degrees=14),
        DrawableCategory("surfboard", draw_surfboard, "sand"),
    ),
)
