"""Render each layer's output for one image."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from cortex import device
from cortex.layers import neighbourhoods, resonance, retina, v1c, v1s
from cortex.pathways.base import Pathway
from cortex.pathways.contours import ContourPathway
from cortex.pathways.dense import DensePathway

LayerImages = dict[str, dict[str, Image.Image]]

SIDE_PX = 256
ORIENTATION_NAMES = ("Vertical", "Rising", "Horizontal", "Falling")
ORANGE, RED, BLUE = (255, 170, 40), (235, 50, 40), (70, 170, 255)


def render_layers(pathway: Pathway, image: Image.Image) -> LayerImages:
    side_px = pathway.settings.sides_px[0]
    level = device.from_lanes(retina.build_level([image], side_px, pathway.stretch))[0]
    interior = slice(retina.MARGIN_PX, -retina.MARGIN_PX)
    input_image = _enlarge_image(
        Image.fromarray(np.rint(level[interior, interior] * 255).astype(np.uint8))
    )
    filters = v1s.build_gabor_filters(pathway.compute_gabor_parameters([image]))[0]
    responses = np.abs(device.from_lanes(pathway.compute_simple_cells([image])[0])[0])
    layers = {
        "Retina": {"Input": input_image},
        "V1S: simple cells": _render_orientation_maps(responses),
    }
    if isinstance(pathway, DensePathway):
        layers |= _render_dense_layers(pathway, image)
    elif isinstance(pathway, ContourPathway):
        layers |= _render_contour_layers(pathway, image, input_image)
    if not pathway.stretch:
        box = (0, 0, *retina.compute_fitted_size(image, SIDE_PX))
        layers = {
            title: {caption: layer_image.crop(box) for caption, layer_image in row.items()}
            for title, row in layers.items()
        }
    filter_pixels = np.rint(127.5 + 127.5 * filters / np.abs(filters).max()).astype(np.uint8)
    tiles = np.pad(filter_pixels, ((1, 1), (1, 1), (0, 0)), constant_values=128)
    mosaic = np.block([[tiles[..., 0], tiles[..., 1]], [tiles[..., 2], tiles[..., 3]]])
    caption = "Filters, tuned to it" if pathway.settings.tuning else "Filters"
    layers["Retina"][caption] = _enlarge_image(Image.fromarray(mosaic))
    return layers


def _render_dense_layers(pathway: DensePathway, image: Image.Image) -> LayerImages:
    cells, sides_px = pathway.compute_complex_cells([image]), pathway.settings.sides_px
    side = v1c.count_cells_per_side(sides_px[0])
    finest_cells = device.from_lanes(cells)[0, : side * side].reshape(side, side, -1, 2).max(axis=3)
    layers = {"V1C: complex cells": _render_orientation_maps(finest_cells)}
    for vocabulary in pathway.codebooks:
        window = vocabulary.window
        features, gains = vocabulary.compute_features(cells)
        indices, _ = vocabulary.find_winners(features, gains)
        extent_cells = window.gap * (window.span - 1)
        grid, site_count = (side - extent_cells, side - extent_cells), (side - extent_cells) ** 2
        gain = device.from_lanes(gains)[0, :site_count].reshape(*grid, 1)
        site_features = device.from_lanes(features)[0, :site_count]
        winning_prototypes = vocabulary.parameters[-1][
            device.from_lanes(indices)[0, :site_count, 0]
        ]
        layers[f"V2: neighbourhoods of {v1c.STRIDE_PX * (extent_cells + 2)} px"] = {
            f"Gain, full from {neighbourhoods.GAIN_THRESHOLD:.0%} of the peak": _render_heatmap(
                gain[..., 0], 1
            ),
            "Features, coloured by shape": _render_feature_colours(
                site_features.reshape(*grid, -1), gain
            ),
            "Winning prototypes": _render_feature_colours(
                winning_prototypes.reshape(*grid, -1), gain
            ),
        }
    return layers


def _render_contour_layers(
    pathway: ContourPathway, image: Image.Image, input_image: Image.Image
) -> LayerImages:
    outputs = pathway.compute_contours([image])
    cells, arms, strengths, survivors, children = (
        array.to_numpy()[0]
        for array in (
            outputs.cells,
            outputs.arms,
            outputs.strengths,
            outputs.survivors,
            outputs.children,
        )
    )
    roots = np.stack(np.divmod(survivors[survivors >= 0], len(cells)), axis=1)
    features = device.from_lanes(outputs.features)[0, : len(roots)]
    # With the operands swapped, resonance scores each image feature against the known ones.
    known_features = device.to_lanes(pathway.get_state_dict()["known"][None])
    resonances = (
        resonance.ResonanceBank(features).compute_resonances(known_features)[0]
        if len(roots)
        else []
    )
    arms_image, links_image, resonance_image = (
        input_image.point(lambda v: v // 2).convert("RGB") for _ in range(3)
    )
    points = [_get_cell_centre_px(y, x, len(cells)) for y, x in roots]
    for point, (y, x), child_ranks, strength in zip(
        points, roots, children, resonances, strict=False
    ):
        for length, end_y, end_x, _ in arms[y, x]:
            if length > 0:
                ImageDraw.Draw(arms_image).line(
                    [point, _get_cell_centre_px(end_y, end_x, len(cells))], ORANGE
                )
        for rank in child_ranks[child_ranks >= 0]:
            ImageDraw.Draw(links_image).line([point, points[rank]], BLUE)
        ImageDraw.Draw(resonance_image).circle(point, 1 + 5 * float(strength) ** 2, ORANGE)
    for point in points:
        ImageDraw.Draw(arms_image).circle(point, 1.5, RED)
        ImageDraw.Draw(links_image).circle(point, 1.5, RED)
    return {
        "V1C: complex cells": _render_orientation_maps(cells),
        "V2HC: hypercomplex cells": {
            "Strength": _render_heatmap(strengths, strengths.max()),
            "Arms at each cell": _render_heatmap((arms[..., 0] > 0).sum(axis=2), arms.shape[2]),
        },
        "V2LI: lateral inhibition": {"Survivors and their arms": arms_image},
        "V2C: resonant features": {"Roots linked to their children": links_image},
        "HAR: resonance": {"Match with the known features": resonance_image},
    }


def _get_cell_centre_px(y: float, x: float, side: int) -> tuple[float, float]:
    return float(x + 0.5) * SIDE_PX / side, float(y + 0.5) * SIDE_PX / side


def _render_orientation_maps(maps: np.ndarray) -> dict[str, Image.Image]:
    max_value = np.percentile(maps, 99.9)
    return {
        f"{orientation_name} edges": _render_heatmap(maps[..., o], max_value)
        for o, orientation_name in enumerate(ORIENTATION_NAMES)
    }


def _render_heatmap(values: np.ndarray, max_value: float) -> Image.Image:
    levels = np.rint(255 * np.clip(values / max(max_value, 1e-3), 0, 1)).astype(np.uint8)
    return _enlarge_image(ImageOps.colorize(Image.fromarray(levels), "black", "white", ORANGE))


def _render_feature_colours(features: np.ndarray, gain: np.ndarray) -> Image.Image:
    """Map the three strongest whitened dimensions, which precede the two of position, to RGB."""
    colours = np.clip(0.5 + 2.5 * features[..., -5:-2], 0, 1) * gain
    return _enlarge_image(Image.fromarray(np.rint(255 * colours).astype(np.uint8)))


def _enlarge_image(image: Image.Image) -> Image.Image:
    return image.resize((SIDE_PX, SIDE_PX), Image.Resampling.NEAREST)
