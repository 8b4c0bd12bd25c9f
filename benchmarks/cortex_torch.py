"""The cortex layers in plain torch, for a batch. Maps are (image, channel, y, x)."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from cortex.layers import neighbourhoods, tuning, v1c, v2c, v2hc
from cortex.settings import Window


def build_pyramid_level(images: Sequence[Image.Image], side_px: int, device: str) -> Tensor:
    resized_pixels = np.array(
        [image.resize((side_px, side_px), Image.Resampling.BILINEAR) for image in images]
    )
    return functional.pad(
        torch.from_numpy(resized_pixels).to(device)[:, None] / 255, (2,) * 4, "replicate"
    )


def count_corners_and_edges(simple_cell_map: Tensor) -> Tensor:
    magnitude = simple_cell_map.abs()
    active = magnitude > tuning.ACTIVATION_THRESHOLD * magnitude.amax((1, 2, 3), keepdim=True)
    corners = (active[:, :2] & active[:, 2:]).any(1).sum((1, 2))
    return torch.stack([corners, active.any(1).sum((1, 2)) - corners], 1)


def pool_by_polarity(simple_cell_map: Tensor, inhibition: float) -> Tensor:
    threshold = inhibition * simple_cell_map.abs().amax(1, keepdim=True) + v1c.NOISE_FLOOR
    signed = torch.stack([simple_cell_map, -simple_cell_map], 2).flatten(1, 2) - threshold
    return functional.avg_pool2d(functional.max_pool2d(signed, 2).relu(), 4, 2).sqrt()


def pool_over_scales(simple_cell_maps: Sequence[Tensor]) -> Tensor:
    side, maxima = simple_cell_maps[0].shape[2] // 4, []
    for simple_cell_map in simple_cell_maps:
        pixels, centres = (
            simple_cell_map.shape[2],
            torch.arange(side, device=simple_cell_map.device)[:, None],
        )
        first = ((2 * centres - 1) * pixels // (2 * side)).clamp(min=0)
        last = (-(-(2 * centres + 3) * pixels // (2 * side))).clamp(max=pixels) - 1
        fields = torch.minimum(first + torch.arange(int((last - first).max()) + 1).to(first), last)
        maxima.append(simple_cell_map.abs()[:, :, fields].amax(3)[..., fields].amax(4))
    cells = (torch.stack(maxima).amax(0) - v1c.NOISE_FLOOR).relu()
    return cells / cells.amax((1, 2, 3), keepdim=True)


def compute_descriptors(
    levels: Sequence[Tensor],
    window: Window,
    whitening: Tensor,
    offset: Tensor,
    site_positions: Tensor,
) -> tuple[Tensor, Tensor]:
    filters = whitening.view(window.span, window.span, 8, -1).permute(3, 2, 0, 1).contiguous()
    box = torch.ones_like(filters[:1, :1])

    def convolve_sites(maps: Sequence[Tensor], weights: Tensor) -> Tensor:
        parts = [functional.conv2d(part, weights, dilation=window.gap) for part in maps]
        return torch.cat([part.flatten(2).mT for part in parts], 1)

    energies = convolve_sites([cells.square().sum(1, keepdim=True) for cells in levels], box)
    whitened = convolve_sites(levels, filters) / (energies.sqrt() + 1e-12) - offset
    features = functional.normalize(whitened, dim=2)
    features[..., -2:] = site_positions
    return features, (energies / neighbourhoods.GAIN_THRESHOLD / energies.amax(1, True)).clamp(
        max=1
    )


def select_top_matches(
    features: Tensor, gains: Tensor, feature_bank: Tensor, count: int, sharpness: float
) -> tuple[Tensor, Tensor]:
    scores, indices = functional.linear(
        features, feature_bank, -feature_bank.square().sum(1) / 2
    ).topk(count)
    return indices, gains * (sharpness * scores).softmax(2)


def pool_residuals(
    features: Tensor, indices: Tensor, match_weights: Tensor, feature_bank: Tensor, softness: float
) -> Tensor:
    sums = feature_bank.new_zeros(len(features), *feature_bank.shape)
    for image, total in enumerate(sums):
        residuals = match_weights[image, ..., None] * (
            features[image, :, None] - feature_bank[indices[image]]
        )
        total.index_add_(0, indices[image].flatten(), residuals.flatten(0, 1))
    return sums / (sums.norm(dim=2, keepdim=True) + softness)


def trace_contours(cells: Tensor) -> Tensor:
    """Return the arms' lengths, as (image, arm, y, x). Only active paths are advanced."""
    threshold = (v2hc.COLUMN_THRESHOLD * cells.amax(1, keepdim=True)).clamp(
        min=v2hc.ACTIVATION_THRESHOLD
    )
    active_cells = functional.pad(cells * (cells > threshold), (1,) * 4)[:, [2, 3, 0, 1] * 2]
    steps = torch.tensor(v2hc.DIRECTIONS, device=cells.device)
    flat, lengths = active_cells.flatten(), torch.zeros_like(active_cells)
    origin = positions = flat.nonzero()[:, 0]
    candidate_directions = (
        origin[:, None] // active_cells[0, 0].numel() + origin.new_tensor([0, -1, 1])
    ) % v2hc.ARM_COUNT
    strides, distances = (
        steps[:, 0] * active_cells.shape[3] + steps[:, 1],
        steps.float().norm(dim=1),
    )
    for _ in range(v2hc.MAX_ARM_STEPS):
        score, candidate_index = (
            flat[positions[:, None] + strides[candidate_directions]]
            * flat.new_tensor([1, *[v2hc.TURN_PENALTY] * 2])
        ).max(1)
        direction, is_active = (
            candidate_directions.gather(1, candidate_index[:, None])[:, 0],
            score > 0,
        )
        positions = positions + strides[direction]
        lengths.view(-1)[origin] += flat[positions] * distances[direction]
        origin, positions, candidate_directions = (
            origin[is_active],
            positions[is_active],
            candidate_directions[is_active],
        )
    return lengths[..., 1:-1, 1:-1]


def select_local_maxima(strengths: Tensor, count: int) -> Tensor:
    cells = torch.arange(strengths[0].numel(), device=strengths.device)
    _, winner = functional.max_pool2d(strengths, 3, 1, 1, return_indices=True)
    values, selected_indices = (strengths.flatten(1) * (winner.flatten(1) == cells)).topk(count)
    return selected_indices.where(values > 0, -1)


def compute_resonant_features(arms: Tensor, selected_indices: Tensor) -> Tensor:
    side, sectors = arms.shape[1], torch.arange(v2hc.ARM_COUNT, device=arms.device)
    image = torch.arange(len(arms), device=arms.device)[:, None]
    selected_arms, roots = (
        arms.flatten(1, 2)[image, selected_indices],
        torch.stack([selected_indices // side, selected_indices % side], 2).float(),
    )
    lengths = (
        selected_arms[..., 0]
        * (selected_indices >= 0)[..., None]
        / selected_arms[..., :1].amax(2).clamp(min=1e-9)
    )
    is_present, ends = lengths > 0, selected_arms[..., 1:3]
    gaps = is_present[..., (sectors[:, None] + sectors + 1) % 8].byte().argmax(3)
    first = ((gaps + lengths / 2) * is_present).argmax(2, keepdim=True)
    order = (first + sectors) % 8
    relative_angles = (
        torch.atan2(*(ends - roots[:, :, None]).unbind(3)) - sectors * v2c.SECTOR_RADIANS
    )
    bends = (relative_angles + math.pi) % (2 * math.pi) - math.pi
    shape = torch.stack([lengths, (bends - bends.gather(2, first)) * is_present], 3)
    is_excluded = (
        torch.eye(selected_indices.shape[1], device=arms.device).bool()
        | (selected_indices < 0)[:, None]
    )
    distances = torch.cdist(ends.flatten(1, 2), roots).view(*lengths.shape, -1)
    nearest, child = distances.masked_fill(is_excluded[:, :, None], math.inf).min(3)
    is_linked = is_present & (nearest <= v2c.LINK_RADIUS_CELLS)
    children = lengths[image[..., None], child] * is_linked[..., None] * v2c.CHILD_WEIGHT
    parts = shape, children.take_along_dim(order[:, :, None], 3)
    return torch.cat([part.take_along_dim(order[..., None], 2).flatten(2) for part in parts], 2)


def compute_resonances(features: Tensor, feature_bank: Tensor) -> Tensor:
    energies = features.square().sum(2, keepdim=True)
    biases = (-energies / 2).where(energies > 0, -1e9)
    max_scores = [
        torch.addmm(bias, rows, feature_bank.T).amax(0)
        for bias, rows in zip(biases, features, strict=True)
    ]
    return (torch.stack(max_scores) - feature_bank.square().sum(1) / 2).exp()
