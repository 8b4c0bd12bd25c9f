"""A 3 × 3 convolution and its ReLU with a quarter of the multiplications, or fewer.

Winograd's minimal filtering, after Lavin and Gray (2016): a tile of m × m outputs is
Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A, for the filter g and the (m + 2)² inputs d. Summed over channels,
each of the (m + 2)² products is a matrix product. Only rounding differs from the direct sum.
"""

import math

import torch
from torch import Tensor, nn

INTERPOLATION_POINTS = (0, 1, -1, 2, -0.5, -2, 0.5)
TILES_PER_BAND = 160  # enough for efficient products, and few enough to stay in the cache


def _build_vandermonde_matrix(row_count: int, column_count: int) -> Tensor:
    """Return the matrix that evaluates a polynomial at `row_count` − 1 points and at infinity."""
    finite_rows = [
        [point**power for power in range(column_count)]
        for point in INTERPOLATION_POINTS[: row_count - 1]
    ]
    return torch.tensor([*finite_rows, [0] * (column_count - 1) + [1]], dtype=torch.float64)


class WinogradConvolution:
    def __init__(self, layer: nn.Conv2d, tile_size: int) -> None:
        self.tile_size, input_size = tile_size, tile_size + 2
        self.input_transform = (
            _build_vandermonde_matrix(input_size, input_size).inverse().T.float().contiguous()
        )
        self.output_transform = (
            _build_vandermonde_matrix(input_size, tile_size).T.float().contiguous()
        )
        g = _build_vandermonde_matrix(input_size, 3).float()
        filters = torch.kron(g, g) @ layer.weight.permute(2, 3, 1, 0).reshape(9, -1)
        self.filters = filters.view(input_size * input_size, layer.in_channels, layer.out_channels)
        self.bias = 0 if layer.bias is None else layer.bias

    def __call__(self, padded_input: Tensor) -> Tensor:
        """Map (images, rows + 2, columns + 2, channels) to (images, rows, columns, filters).

        Rows and columns are multiples of `tile_size`.
        """
        tile_size, input_size = self.tile_size, self.tile_size + 2
        inputs = (
            padded_input.unfold(1, input_size, tile_size)
            .unfold(2, input_size, tile_size)
            .permute(4, 5, 0, 1, 2, 3)
        )
        image_count, row_count, column_count, channel_count = inputs.shape[2:]
        result = padded_input.new_empty(
            image_count, row_count, tile_size, column_count, tile_size, self.filters.shape[2]
        )
        outputs = result.permute(2, 4, 0, 1, 3, 5)
        band_count = min(
            row_count, math.ceil(image_count * row_count * column_count / TILES_PER_BAND)
        )
        for input_band, output_band in zip(
            inputs.tensor_split(band_count, 3), outputs.tensor_split(band_count, 3), strict=True
        ):
            products = (
                _transform_tiles(self.input_transform, input_band).view(
                    input_size * input_size, -1, channel_count
                )
                @ self.filters
            )
            products[input_size + 1] += self.bias  # the point 1 adds to every output alike
            sums = _transform_tiles(
                self.output_transform, products.view(input_size, input_size, -1)
            )
            torch.clamp(sums.view(output_band.shape), min=0, out=output_band)
        return result.flatten(3, 4).flatten(1, 2)


def _transform_tiles(matrix: Tensor, tiles: Tensor) -> Tensor:
    """Return M t Mᵀ for M = `matrix` and each tile t on the first two axes of `tiles`."""
    row_count, input_size = matrix.shape
    left_product = (matrix @ tiles.reshape(input_size, -1)).view(row_count, input_size, -1)
    return torch.bmm(matrix.expand(row_count, -1, -1), left_product)
