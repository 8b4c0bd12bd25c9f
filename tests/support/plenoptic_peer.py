"""Run by plenoptic's interpreter: `peer.py JOB PAIRS.npy` prints a JSON result for each pair."""

import json
import sys
import time
from contextlib import suppress
from typing import Any

import numpy as np
import plenoptic
import torch

TIMEOUT_S = 120

# The optimiser of the example in plenoptic's documentation of the model.
LBFGS = {"max_iter": 10, "max_eval": 10, "history_size": 100, "line_search_fn": "strong_wolfe"}


class FinishedError(Exception):
    """Stops the optimiser within a step, so that plenoptic's time includes no extra work."""


def compute_errors(model: Any, photo: torch.Tensor, texture: torch.Tensor) -> dict[str, float]:
    """Return plenoptic's loss, and the L2 distance within each of its groups of statistics."""
    expected, actual = model(photo), model(texture)
    loss = plenoptic.loss.portilla_simoncelli_loss_factory(model, photo)
    # plenoptic pads the groups with NaN, in place of redundant statistics.
    groups = model.convert_to_dict(actual - expected)
    distances = {name: float(values.nan_to_num().norm()) for name, values in groups.items()}
    return {"loss": float(loss(actual, expected)), **distances}


def time_to_equal_loss(model: Any, photo: torch.Tensor, texture: torch.Tensor) -> dict[str, float]:
    """Measure the time that plenoptic takes to reduce its loss to that of `texture`."""
    target_loss = compute_errors(model, photo, texture)["loss"]
    loss = plenoptic.loss.portilla_simoncelli_loss_factory(model, photo)
    losses = []

    def record_loss(actual: torch.Tensor, expected: torch.Tensor) -> torch.Tensor:
        value = loss(actual, expected)
        losses.append(float(value.detach()))
        if losses[-1] <= target_loss or time.perf_counter() - start > TIMEOUT_S:
            raise FinishedError
        return value

    plenoptic.set_seed(0)
    metamer = plenoptic.Metamer(photo, model, loss_function=record_loss)
    # Faint noise on the mean colour converges several times sooner than its default start.
    noise = photo.mean((2, 3), keepdim=True) + 0.05 * torch.randn_like(photo)
    start = time.perf_counter()
    metamer.setup(noise.clamp(0, 1), optimizer=torch.optim.LBFGS, optimizer_kwargs=LBFGS)
    with suppress(FinishedError):
        metamer.synthesize(max_iter=1000)
    return {
        "peer_seconds": time.perf_counter() - start,
        "our_error": target_loss,
        "peer_error": min(losses),
        "peer_evaluations": len(losses),
    }


if __name__ == "__main__":
    job = {"errors": compute_errors, "race": time_to_equal_loss}[sys.argv[1]]
    pairs = torch.from_numpy(np.load(sys.argv[2])).permute(0, 1, 4, 2, 3).contiguous() / 255
    model = plenoptic.models.PortillaSimoncelli(
        pairs.shape[-2:], n_scales=4, n_orientations=4, spatial_corr_width=7
    )
    print(json.dumps([job(model, photo[None], texture[None]) for photo, texture in pairs]))
