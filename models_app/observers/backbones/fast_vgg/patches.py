"""VGG16's frozen layers on a CPU, computed only where an image differs from uniform grey.

Most of a minimal frame is grey, as is every photo's padding. There each layer's output equals its
output for a grey image, which is computed once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from models_app.observers.backbones.fast_vgg.winograd import WinogradConvolution

MIN_WINOGRAD_CHANNELS = 16  # with fewer, the transforms cost more than they save
MAX_LARGE_TILE_CHANNELS = 256  # the maps of layers with more channels are too small for large tiles


@dataclass(frozen=True)
class Patch:
    """A rectangle of a layer's feature maps, outside which they equal those of a grey image."""

    values: Tensor  # (images, rows, columns, channels)
    top: int = 0
    left: int = 0

    @property
    def rows(self) -> range:
        return range(self.top, self.top + self.values.shape[1])

    @property
    def columns(self) -> range:
        return range(self.left, self.left + self.values.shape[2])

    def extract_window(self, rows: range, columns: range, background: "Patch") -> Tensor:
        """Return the feature maps over `rows` and `columns`, zero-padded outside the image."""
        if (rows, columns) == (self.rows, self.columns):
            return self.values
        image_count, *_, channels = self.values.shape
        window = self.values.new_empty(image_count, len(rows), len(columns), channels)
        for axis, requested_range, image_range in (
            (1, rows, background.rows),
            (2, columns, background.columns),
        ):
            valid_slice, axis_view = (
                _to_relative_slice(
                    _compute_intersection(requested_range, image_range), requested_range
                ),
                window.transpose(0, axis),
            )
            axis_view[: valid_slice.start], axis_view[valid_slice.stop :] = 0, 0
        is_full_size = self.values.shape[1:] == background.values.shape[1:]
        for patch in [self] if is_full_size else [background, self]:
            row_range, column_range = (
                _compute_intersection(rows, patch.rows),
                _compute_intersection(columns, patch.columns),
            )
            source = patch.values[
                :,
                _to_relative_slice(row_range, patch.rows),
                _to_relative_slice(column_range, patch.columns),
            ]
            window[
                :, _to_relative_slice(row_range, rows), _to_relative_slice(column_range, columns)
            ] = source
        return window


class PatchLayers:
    def __init__(self, layers: nn.Sequential, background_colour: Tensor) -> None:
        """Wrap `layers`. `background_colour` is normalised like the first layer's input."""
        self.steps = [_build_step(layer) for layer in layers if not isinstance(layer, nn.ReLU)]
        self.background_colour = background_colour
        self._get_background_maps = lru_cache(2)(self._compute_background_maps)

    def __call__(self, pixels: Tensor, step_indices: Sequence[int]) -> list[Tensor]:
        """Return the maps at negative `step_indices` for (images, rows, columns, 3) `pixels`."""
        # Crop only a batch of one, or an image's rounding would depend on the rest of its batch.
        patch = self._crop_to_foreground(pixels) if len(pixels) == 1 else Patch(pixels)
        background_maps, maps = self._get_background_maps(pixels.shape[1:]), {}
        for index in range(-len(self.steps), 0):
            patch = self.steps[index](patch, background_maps[index - 1])
            if index in step_indices:
                maps[index] = patch.extract_window(
                    background_maps[index].rows,
                    background_maps[index].columns,
                    background_maps[index],
                )
        return [maps[index] for index in step_indices]

    def _crop_to_foreground(self, pixels: Tensor) -> Patch:
        is_foreground = (pixels[0] != self.background_colour).any(2)
        if not is_foreground.any():
            return Patch(pixels[:, :1, :1])
        rows, columns = (is_foreground.any(axis).nonzero()[:, 0].tolist() for axis in (1, 0))
        foreground = pixels[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        return Patch(foreground, rows[0], columns[0])

    def _compute_background_maps(self, shape: torch.Size) -> list[Patch]:
        """Return each step's input for a grey image of `shape`, and the last step's output."""
        maps = [Patch(self.background_colour.expand(1, *shape))]
        for step in self.steps:
            maps.append(step(maps[-1], maps[-1]))
        return maps


def _build_step(layer: nn.Module) -> Callable[[Patch, Patch], Patch]:
    if not isinstance(layer, nn.Conv2d):
        return _pool_patch
    if layer.in_channels < MIN_WINOGRAD_CHANNELS:
        return partial(_convolve_patch, partial(_convolve_directly, layer), 1)
    tile_size = 6 if layer.out_channels <= MAX_LARGE_TILE_CHANNELS else 4
    return partial(_convolve_patch, WinogradConvolution(layer, tile_size), tile_size)


def _convolve_directly(layer: nn.Conv2d, padded_input: Tensor) -> Tensor:
    sums = functional.conv2d(padded_input.permute(0, 3, 1, 2), layer.weight, layer.bias)
    return sums.relu_().permute(0, 2, 3, 1)


def _convolve_patch(
    layer: Callable[[Tensor], Tensor], tile_size: int, patch: Patch, background: Patch
) -> Patch:
    rows, columns = (
        _compute_intersection(range(patch_range.start - 1, patch_range.stop + 1), full_range)
        for patch_range, full_range in (
            (patch.rows, background.rows),
            (patch.columns, background.columns),
        )
    )
    row_range, column_range = (
        range(axis_range.start - 1, axis_range.stop + -len(axis_range) % tile_size + 1)
        for axis_range in (rows, columns)
    )
    values = layer(patch.extract_window(row_range, column_range, background))
    return Patch(values[:, : len(rows), : len(columns)], rows.start, columns.start)


def _pool_patch(patch: Patch, background: Patch) -> Patch:
    """Apply 2 × 2 max pooling to `patch`. An odd last row or column is dropped."""
    rows, columns = (
        range(patch_range.start // 2 * 2, min(patch_range.stop + 1, full_range.stop) // 2 * 2)
        for patch_range, full_range in (
            (patch.rows, background.rows),
            (patch.columns, background.columns),
        )
    )
    values = patch.extract_window(rows, columns, background)
    values = torch.maximum(values[:, ::2], values[:, 1::2])
    values = torch.maximum(values[:, :, ::2], values[:, :, 1::2])
    return Patch(values, rows.start // 2, columns.start // 2)


def _compute_intersection(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def _to_relative_slice(subrange: range, full_range: range) -> slice:
    return slice(subrange.start - full_range.start, subrange.stop - full_range.start)
