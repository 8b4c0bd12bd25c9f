"""Each image function on noise, in which any moved or changed pixel is detectable."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image
from pycocotools import mask as coco
from scipy.ndimage import gaussian_filter

from psychophysics.stimuli.blur import apply_gaussian_blur
from psychophysics.stimuli.canvas import Canvas, compute_photo_extent, map_box_to_canvas
from psychophysics.stimuli.render import render_frame_image
from psychophysics.stimuli.scene import Scene

CANVAS = Canvas(width=160, height=128)
GREY = 128


def make_noise_image(size, seed=0):
    """Return noise that is never grey, black or white, even after scaling."""
    pixels = np.random.default_rng(seed).integers(20, 236, (size[1], size[0], 3), np.uint8)
    pixels[..., 0] = pixels[..., 0] // 8 + 40
    return Image.fromarray(pixels)


def make_scene(size=(200, 100), box=(60, 30, 30, 20), seed=""):
    x, y, width, height = box
    triangle = [[x, y, x + width, y, x, y + height]]
    donors = {
        "congruent": make_noise_image((50, 90), 1),
        "incongruent": make_noise_image((90, 50), 2),
    }
    return Scene(
        make_noise_image(size), CANVAS, map_box_to_canvas(box, size, CANVAS), triangle, seed, donors
    )


@st.composite
def generate_scenes(draw):
    """Portrait and landscape photos, with boxes that may be thin, at an edge or past it."""
    size = draw(st.integers(24, 300)), draw(st.integers(24, 300))
    starts = [draw(st.sampled_from([0, side - 1]) | st.floats(-3, side - 1)) for side in size]
    lengths = [draw(st.floats(0.2, 12) | st.floats(1, side)) for side in size]
    return make_scene(size, (*starts, *lengths))


def render_pixels(scene, show, outline=False, **parameters):
    image = render_frame_image(scene, show, parameters, outline)
    return None if image is None else np.asarray(image)


def make_region_mask(box, margin=0):
    mask = np.zeros((CANVAS.height, CANVAS.width), bool)
    mask[
        max(box.y - margin, 0) : box.y + box.height + margin,
        max(box.x - margin, 0) : box.x + box.width + margin,
    ] = True
    return mask


def test_a_photo_is_scaled_to_fit_and_centred_on_grey():
    assert compute_photo_extent((640, 480), Canvas()) == (0, 32, 1280, 960)
    assert compute_photo_extent((480, 640), Canvas()) == (256, 0, 768, 1024)
    scene = make_scene()
    full = render_pixels(scene, "full")
    assert (full[24:104] == np.asarray(scene.photo.resize((160, 80), Image.BICUBIC))).all()
    assert (full[:24] == GREY).all() and (full[104:] == GREY).all()


@given(generate_scenes())
def test_the_box_lies_on_the_photo_and_the_silhouette_in_the_box(scene):
    silhouette = np.asarray(scene.silhouette)
    assert make_region_mask(scene.box).sum() == scene.box.width * scene.box.height > 0
    assert make_region_mask(scene.extent)[make_region_mask(scene.box)].all()
    assert silhouette.any() and not silhouette[~make_region_mask(scene.box)].any()
    assert set(np.unique(silhouette)) <= {0, 255}


@given(generate_scenes())
def test_the_outline_is_three_white_pixels_just_outside_the_target(scene):
    ring = make_region_mask(scene.box, 3) & ~make_region_mask(scene.box)
    outlined_pixels = render_pixels(scene, "full", outline=True)
    assert (outlined_pixels[ring] == 255).all()
    assert (outlined_pixels[~ring] == render_pixels(scene, "full")[~ring]).all()


@given(generate_scenes())
def test_minimal_and_context_only_split_the_photo_at_the_box(scene):
    box, full = make_region_mask(scene.box), render_pixels(scene, "full")
    minimal, context = render_pixels(scene, "minimal"), render_pixels(scene, "context-only")
    assert (minimal[box] == full[box]).all() and (minimal[~box] == GREY).all()
    assert (context[box] == 0).all() and (context[~box] == full[~box]).all()


@given(generate_scenes(), st.sampled_from([0.1, 2, 4, 8, 16, 128]))
@example(make_scene(box=(0, 0, 10, 10)), 8)
@example(make_scene(box=(199, 40, 1, 20)), 2)
def test_a_window_has_the_true_area_ratio_or_is_skipped(scene, ratio):
    window, box = render_pixels(scene, "window", ratio=ratio), make_region_mask(scene.box)
    expected_size = np.array(scene.box[2:]) * np.sqrt(ratio + 1)
    if window is None:
        assert (expected_size * (1 + 1 / expected_size.min()) + 1 > scene.extent[2:]).any()
        return
    visible_pixels = (window != GREY).any(axis=2)
    assert (
        visible_pixels[box].all()
        and (window[visible_pixels] == render_pixels(scene, "full")[visible_pixels]).all()
    )
    assert abs(visible_pixels.sum() - (ratio + 1) * box.sum()) <= expected_size.min() / 2 + 1


def test_a_window_is_centred_unless_it_has_to_slide():
    def get_window_corners(box):
        visible_pixels = np.argwhere(
            (render_pixels(make_scene((160, 128), box), "window", ratio=8) != GREY).any(2)
        )
        return [*visible_pixels.min(0)[::-1], *visible_pixels.max(0)[::-1] + 1]

    assert get_window_corners((70, 50, 20, 10)) == [50, 40, 110, 70]
    assert get_window_corners((2, 116, 20, 10)) == [0, 98, 60, 128]


@given(generate_scenes(), st.sampled_from([2, 4, 8]))
@example(make_scene(box=(2, 2, 6, 6)), 8)
def test_a_jigsaw_moves_every_tile_but_the_targets(scene, grid):
    x, y, width, height = scene.extent
    width, height = width // grid, height // grid

    def split_tiles(pixels):
        return [
            pixels[y + row * height :][:height, x + column * width :][:, :width]
            for row in range(grid)
            for column in range(grid)
        ]

    jigsaw, full, box = (
        render_pixels(scene, "jigsaw", grid=grid),
        render_pixels(scene, "full"),
        make_region_mask(scene.box),
    )
    target_tile_count = sum(tile.any() for tile in split_tiles(box))
    if jigsaw is None:
        assert target_tile_count > 1 or sum(tile.sum() for tile in split_tiles(box)) < box.sum()
        return
    before, after = ([tile.tobytes() for tile in split_tiles(pixels)] for pixels in (full, jigsaw))
    assert target_tile_count <= 1 and sorted(before) == sorted(after)
    assert sum(old == new for old, new in zip(before, after, strict=True)) == 1
    assert (jigsaw[box] == full[box]).all()
    assert (jigsaw[~make_region_mask(scene.extent)] == GREY).all()


def test_the_seed_determines_a_jigsaw():
    first, repeat, other = (
        render_pixels(make_scene(box=(2, 2, 6, 6), seed=s), "jigsaw", grid=4) for s in "aab"
    )
    assert (first == repeat).all() and (first != other).any()


@given(generate_scenes(), st.sampled_from([2, 8, 32]))
def test_the_two_blurs_split_the_photo_at_the_silhouette(scene, sigma_px):
    inside, full = np.asarray(scene.silhouette) > 0, render_pixels(scene, "full")
    blurred_pixels, context, target = (
        render_pixels(scene, show, sigma_px=sigma_px)
        for show in ("blur", "context-blur", "object-blur")
    )
    assert (context[inside] == full[inside]).all() and (
        context[~inside] == blurred_pixels[~inside]
    ).all()
    assert (target[inside] == blurred_pixels[inside]).all() and (
        target[~inside] == full[~inside]
    ).all()
    assert (blurred_pixels[~make_region_mask(scene.extent)] == GREY).all()
    assert blurred_pixels[make_region_mask(scene.extent)][:, 0].max() < 80, (
        "grey bled into the photo"
    )


@pytest.mark.parametrize("sigma_px", [0.7, 2, 4, 5.5, 8, 16, 32])
def test_blur_is_within_a_grey_level_of_scipy(sigma_px):
    pixels = np.asarray(make_noise_image((9, 7)).resize((251, 190), Image.NEAREST))
    expected = gaussian_filter(pixels, (sigma_px, sigma_px, 0), output=float)
    assert np.abs(apply_gaussian_blur(pixels, sigma_px) - expected).mean() < 0.6


@given(generate_scenes(), st.sampled_from(["congruent", "incongruent"]))
def test_a_paste_keeps_the_object_and_stretches_the_donor(scene, kind):
    inside, pasted_pixels = np.asarray(scene.silhouette) > 0, render_pixels(scene, kind)
    expected = np.full_like(pasted_pixels, GREY)
    expected[make_region_mask(scene.extent)] = np.reshape(
        scene.donors[kind].resize(scene.extent[2:], Image.BICUBIC), (-1, 3)
    )
    expected[inside] = render_pixels(scene, "full")[inside]
    assert (pasted_pixels == expected).all()


def test_polygons_and_run_lengths_give_the_same_silhouette_and_neither_gives_the_box():
    polygons = make_scene(box=(20, 10, 120, 80))
    run_lengths = coco.merge(coco.frPyObjects(polygons.segmentation, 100, 200))
    run_lengths["counts"] = run_lengths["counts"].decode()
    box = make_region_mask(polygons.box)

    def get_silhouette(segmentation):
        return np.asarray(Scene(polygons.photo, CANVAS, polygons.box, segmentation).silhouette) > 0

    assert get_silhouette(polygons.segmentation).sum() == pytest.approx(box.sum() / 2, rel=0.02)
    assert (
        get_silhouette(run_lengths) != get_silhouette(polygons.segmentation)
    ).sum() < 0.02 * box.sum()
    assert (get_silhouette(None) == box).all() and (get_silhouette([[1, 2, 3, 4]]) == box).all()


def test_the_object_is_unchanged_on_its_texture():
    scene = make_scene()
    inside, texture = np.asarray(scene.silhouette) > 0, render_pixels(scene, "texture")
    assert (texture[inside] == render_pixels(scene, "full")[inside]).all()
    assert (texture[~inside] == render_pixels(scene, "mask")[~inside]).all()
    assert np.abs(texture.mean(axis=(0, 1)) - np.mean(scene.photo, axis=(0, 1))).max() < 5


@pytest.mark.parametrize("show", ["noise-mask", "phase-mask"])
def test_a_mask_covers_the_canvas_and_follows_the_seed(show):
    first, repeat, other = (render_pixels(make_scene(seed=seed), show) for seed in "aab")
    assert (first == repeat).all() and (first != other).any()
    assert first[:20].std() > 5
