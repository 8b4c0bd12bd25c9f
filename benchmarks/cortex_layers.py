"""Time each cortex layer on one batch, against plain torch and the machine's roofline limit.

The limit is the longer of two times: the layer's arithmetic at the rate of a large matrix product,
and reading its input and writing its output once at the rate of a large copy.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor
from torch.nn.functional import conv2d

from benchmarks import cortex_torch as plain
from cortex import device
from cortex.images import to_greyscale
from cortex.layers import neighbourhoods, resonance, retina, tuning, v1c, v1s, v2c, v2hc, v2li

TORCH_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@dataclass(frozen=True)
class LayerBenchmark:
    name: str
    run_kernel: Callable[[], Any]
    run_torch: Callable[[], Any]
    outputs: tuple[Tensor, Tensor]  # the kernel's output and torch's, in the same layout
    transferred_tensors: Sequence[Tensor]
    multiply_adds: int = 0


def measure_min_time_s(function: Callable[[], object], repeats: int = 15) -> float:
    durations_s = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        device.qd.sync()
        torch.get_device_module(TORCH_DEVICE).synchronize()
        durations_s.append(time.perf_counter() - start)
    return min(durations_s)


def _to_tensor(values: np.ndarray) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values)).to(TORCH_DEVICE)


def _from_lanes(array: Any) -> Tensor:
    return _to_tensor(device.from_lanes(array))


def _to_feature_maps(array: Any) -> Tensor:
    return _from_lanes(array).permute(0, 3, 1, 2).contiguous()


def _iter_v1_layers(pathway: Any, images: Sequence[Image]) -> Iterator[LayerBenchmark]:
    sides_px, parameters = pathway.settings.sides_px, pathway.compute_gabor_parameters(images)

    def build_pyramid() -> list[Any]:
        return [retina.build_level(images, side_px, True) for side_px in sides_px]

    def build_torch_pyramid() -> list[Tensor]:
        return [plain.build_pyramid_level(images, side_px, TORCH_DEVICE) for side_px in sides_px]

    levels, maps = build_pyramid(), build_torch_pyramid()
    yield LayerBenchmark(
        "Retina", build_pyramid, build_torch_pyramid, (_from_lanes(levels[0]), maps[0][:, 0]), maps
    )

    filters = v1s.upload_filter_bank(parameters)
    weights = (
        _to_tensor(v1s.build_gabor_filters(parameters)[0])
        .float()
        .permute(2, 0, 1)[:, None]
        .contiguous()
    )
    simple_cell_maps = [v1s.compute_simple_cells(level, filters) for level in levels]
    responses = [conv2d(level, weights) for level in maps]
    yield LayerBenchmark(
        "V1S",
        lambda: [v1s.compute_simple_cells(level, filters) for level in levels],
        lambda: [conv2d(level, weights) for level in maps],
        (_to_feature_maps(simple_cell_maps[0]), responses[0]),
        maps + responses,
        retina.TAPS**2 * sum(tensor.numel() for tensor in responses),
    )

    inhibition = pathway.settings.column_inhibition
    cells = _from_lanes(v1c.pool_by_polarity(simple_cell_maps, inhibition))
    yield LayerBenchmark(
        "V1C by polarity",
        lambda: v1c.pool_by_polarity(simple_cell_maps, inhibition),
        lambda: [plain.pool_by_polarity(tensor, inhibition) for tensor in responses],
        (
            cells.mT,
            torch.cat([plain.pool_by_polarity(r, inhibition).flatten(2) for r in responses], 2),
        ),
        [*responses, cells],
    )


def _iter_dense_v2_layers(
    pathway: Any, images: Sequence[Image], vocabulary: Any
) -> Iterator[LayerBenchmark]:
    settings, window = pathway.settings, vocabulary.window
    window_label = f"{window.span} × {window.span}"
    whitening, offset, feature_bank = (
        _to_tensor(values).float() for values in vocabulary.parameters
    )
    cells = pathway.compute_complex_cells(images)
    sides = [v1c.count_cells_per_side(side_px) for side_px in settings.sides_px]
    level_cells = _from_lanes(cells).mT.split([side**2 for side in sides], 2)
    levels = [
        level_cell.unflatten(2, (side, side)).contiguous()
        for level_cell, side in zip(level_cells, sides, strict=True)
    ]
    site_positions = _to_tensor(neighbourhoods.list_sites(settings.sides_px, window)[1]).float()

    features, gains = vocabulary.compute_features(cells)
    rows, strengths = plain.compute_descriptors(levels, window, whitening, offset, site_positions)
    yield LayerBenchmark(
        f"Neighbourhoods, {window_label}",
        lambda: vocabulary.compute_features(cells),
        lambda: plain.compute_descriptors(levels, window, whitening, offset, site_positions),
        (_from_lanes(features), rows),
        [*levels, rows],
        rows.numel() * len(whitening),
    )

    indices, match_weights = vocabulary.find_winners(features, gains)
    best_indices, weights = plain.select_top_matches(
        rows, strengths, feature_bank, settings.winners, settings.sharpness
    )
    yield LayerBenchmark(
        f"Matching, {window_label}",
        lambda: vocabulary.find_winners(features, gains),
        lambda: plain.select_top_matches(
            rows, strengths, feature_bank, settings.winners, settings.sharpness
        ),
        (_from_lanes(indices), best_indices),
        [rows, weights],
        rows.numel() * len(feature_bank),
    )

    pooled = plain.pool_residuals(rows, best_indices, weights, feature_bank, settings.softness)
    yield LayerBenchmark(
        f"Pooling, {window_label}",
        lambda: vocabulary.pool_residuals(features, indices, match_weights),
        lambda: plain.pool_residuals(rows, best_indices, weights, feature_bank, settings.softness),
        (_to_tensor(vocabulary.pool_residuals(features, indices, match_weights)), pooled),
        [rows, weights, pooled],
        rows.numel() * settings.winners,
    )


def _iter_contour_layers(pathway: Any, images: Sequence[Image]) -> Iterator[LayerBenchmark]:
    contour_result, simple_cell_maps = (
        pathway.compute_contours(images),
        pathway.compute_simple_cells(images),
    )
    responses, count = (
        [_to_feature_maps(simple_cell_map) for simple_cell_map in simple_cell_maps],
        pathway.settings.features_per_image,
    )
    cells, arms, strengths, selected_indices = (
        _to_tensor(array.to_numpy())
        for array in (
            contour_result.cells,
            contour_result.arms,
            contour_result.strengths,
            contour_result.survivors,
        )
    )
    cells, selected_indices, features = (
        cells.permute(0, 3, 1, 2).contiguous(),
        selected_indices.long(),
        _from_lanes(contour_result.features),
    )
    extents = np.full((len(images), 2), pathway.settings.sides_px[0])
    feature_bank = _to_tensor(pathway.get_state_dict()["known"])
    resonance_bank = resonance.ResonanceBank(pathway.get_state_dict()["known"])
    yield LayerBenchmark(
        "Tuning, one count",
        lambda: tuning.count_corners_and_edges(simple_cell_maps[1]),
        lambda: plain.count_corners_and_edges(responses[1]),
        (
            _to_tensor(tuning.count_corners_and_edges(simple_cell_maps[1])),
            plain.count_corners_and_edges(responses[1]),
        ),
        responses[1:2],
    )
    yield LayerBenchmark(
        "V1C over scales",
        lambda: v1c.pool_over_scales(simple_cell_maps, extents),
        lambda: plain.pool_over_scales(responses),
        (cells, plain.pool_over_scales(responses)),
        [*responses, cells],
    )
    yield LayerBenchmark(
        "V2HC",
        lambda: v2hc.compute_hypercomplex_cells(contour_result.cells),
        lambda: plain.trace_contours(cells),
        (arms[..., 0].permute(0, 3, 1, 2), plain.trace_contours(cells)),
        [cells, arms],
    )
    yield LayerBenchmark(
        "V2LI",
        lambda: v2li.find_survivors(contour_result.strengths, v2li.RADIUS_CELLS, count),
        lambda: plain.select_local_maxima(strengths, count),
        (selected_indices.sort()[0], plain.select_local_maxima(strengths, count).sort()[0]),
        [strengths],
    )
    yield LayerBenchmark(
        "V2C",
        lambda: v2c.compute_resonant_features(contour_result.arms, contour_result.survivors, True),
        lambda: plain.compute_resonant_features(arms, selected_indices),
        (features, plain.compute_resonant_features(arms, selected_indices)),
        [features],
    )
    yield LayerBenchmark(
        "Resonance, in HAR",
        lambda: resonance_bank.compute_resonances(contour_result.features),
        lambda: plain.compute_resonances(features, feature_bank),
        (
            _to_tensor(resonance_bank.compute_resonances(contour_result.features)),
            plain.compute_resonances(features, feature_bank),
        ),
        [features, feature_bank],
        int(features.count_nonzero()) * len(feature_bank),
    )


def _iter_layers(dense: Any, contours: Any, images: Sequence[Image]) -> Iterator[LayerBenchmark]:
    """Layers share buffers, so each must be timed before the next is made."""
    yield from _iter_v1_layers(dense, images)
    for vocabulary in dense.codebooks:
        yield from _iter_dense_v2_layers(dense, images, vocabulary)
    yield from _iter_contour_layers(contours, images)


def measure_layers(dense: Any, contours: Any, files: Sequence[Path]) -> dict[str, Any]:
    images = [to_greyscale(file) for file in files[: device.get_device().batch_size]]
    matrix, source = (
        torch.rand(2048, 2048, device=TORCH_DEVICE),
        torch.rand(2**26, device=TORCH_DEVICE),
    )
    target = torch.empty_like(source)
    # NumPy's BLAS is the faster on some processors, and torch's on others.
    host_matrix = matrix.cpu().numpy()
    multiply_adds_per_s = 2048**3 / min(
        measure_min_time_s(lambda: matrix @ matrix),
        measure_min_time_s(lambda: host_matrix @ host_matrix),
    )
    bytes_per_s = 2 * source.nbytes / measure_min_time_s(lambda: target.copy_(source))
    rows, per_image_ms = {}, 1000 / len(images)
    for layer in _iter_layers(dense, contours, images):
        memory_s = sum(tensor.nbytes for tensor in layer.transferred_tensors) / bytes_per_s
        arithmetic_s = layer.multiply_adds / multiply_adds_per_s
        kernel_output, torch_output = (values.float() for values in layer.outputs)
        rows[layer.name] = {
            "ours_ms": per_image_ms * measure_min_time_s(layer.run_kernel),
            "torch_ms": per_image_ms * measure_min_time_s(layer.run_torch),
            "limit_ms": per_image_ms * max(memory_s, arithmetic_s),
            "limited_by": "memory" if memory_s > arithmetic_s else "arithmetic",
            "share_of_outputs_equal": float(
                kernel_output.isclose(torch_output, 1e-3, 1e-3).float().mean()
            ),
        }
    return {"gflops": 2 * multiply_adds_per_s / 1e9, "gb_per_s": bytes_per_s / 1e9, "layers": rows}
