"""V2LI, lateral inhibition: a hypercomplex cell survives only as the MAX of its surroundings.

    survives(x, y) ⇔ strength(x, y) = max strength(x + x′, y + y′),   |x′|, |y′| ≤ radius

The radius is in cells. Ties go to the first cell in row-major order.
"""

from typing import Any

from cortex import device
from cortex.device import Array, qd

RADIUS_CELLS = 1


def find_survivors(strengths: Any, radius: int, survivor_count: int) -> Any:
    """Return (image, rank) flat indices y × side + x of the strongest survivors, padded with −1."""
    image_count, side = strengths.shape[:2]
    local_maxima = device.get_buffer("uninhibited", image_count, side * side)
    top_strengths = device.get_buffer("ranked", image_count, survivor_count)
    survivors = device.get_buffer("kept", image_count, survivor_count, dtype=qd.i32)
    _suppress_non_maxima(strengths, radius, local_maxima, top_strengths, survivors)
    return survivors


@qd.kernel
def _suppress_non_maxima(
    strengths: Array, radius: int, local_maxima: Array, top_strengths: Array, survivors: Array
):
    image_count, side, survivor_count = strengths.shape[0], strengths.shape[1], survivors.shape[1]
    for image, y in qd.ndrange(image_count, side):
        for x in range(side):
            strength = strengths[image, y, x]
            is_maximum = strength > 0
            for row in range(qd.max(y - radius, 0), qd.min(y + radius + 1, side)):
                if not is_maximum:
                    break
                for column in range(qd.max(x - radius, 0), qd.min(x + radius + 1, side)):
                    neighbour_strength = strengths[image, row, column]
                    is_earlier = row * side + column < y * side + x
                    is_maximum = (
                        is_maximum
                        & (neighbour_strength <= strength)
                        & ((neighbour_strength < strength) | (not is_earlier))
                    )
            local_maxima[image, y * side + x] = qd.select(is_maximum, strength, 0.0)
    qd.loop_config(block_dim=qd.static(device.get_coarse_block_size()))
    for image in range(image_count):
        for rank in range(survivor_count):
            top_strengths[image, rank], survivors[image, rank] = 0.0, -1
        inserted_count = 0
        for cell in range(side * side):
            strength = local_maxima[image, cell]
            if strength > top_strengths[image, survivor_count - 1]:
                slot = qd.min(inserted_count, survivor_count - 1)
                while slot > 0:
                    if top_strengths[image, slot - 1] >= strength:
                        break
                    top_strengths[image, slot], survivors[image, slot] = (
                        top_strengths[image, slot - 1],
                        survivors[image, slot - 1],
                    )
                    slot -= 1
                top_strengths[image, slot], survivors[image, slot] = strength, cell
                inserted_count += 1
