"""V2HC, the hypercomplex cells: the arms that leave each column (the paper's equation 4).

    C_h(x, y) = {C(θ, x, y) : C(θ, x, y) > t_act},   t_act = 10% of the strongest response

Each active orientation is traced both ways, so a cell has up to eight arms, numbered clockwise
from the right. A step goes to the strongest of the three cells ahead. The path is end-stopped where
its orientation falls under t_act, or well under another of the same column.

An arm's length is its path in cells, each step weighted by the response there. Its angle α, in
radians, points at its end. A cell's strength is the sum of the responses that have an arm.
"""

import math
from typing import Any

from cortex import device
from cortex.device import Array, Static, qd

ARM_COUNT = 8
ACTIVATION_THRESHOLD = 0.1
COLUMN_THRESHOLD = 0.5  # fraction of the column's maximum response
TURN_PENALTY = 0.9  # multiplies the score of a step that changes direction
MAX_ARM_STEPS = 24
DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))  # (y, x)


def compute_hypercomplex_cells(cells: Any) -> tuple[Any, Any]:
    """Return (image, y, x, arm) (length, end y, end x, 0), and (image, y, x) strengths."""
    # LLVM pads a vector of three to four, which Quadrants arrays do not allow for.
    arms = device.get_buffer("arms", *cells.shape, ARM_COUNT, dtype=qd.types.vector(4, qd.f32))
    strengths = device.get_buffer("strengths", *cells.shape)
    _trace_arms(cells, arms, strengths)
    return arms, strengths


@qd.func
def _get_thresholded_response(cells: Static, image: int, y: int, x: int, o: Static) -> float:
    """Return the response of orientation `o` at (`y`, `x`), or 0 where its path is end-stopped."""
    value = 0.0
    if qd.min(y, x) >= 0 and qd.max(y, x) < cells.shape[1]:
        column = cells[image, y, x]
        threshold = qd.max(
            ACTIVATION_THRESHOLD,
            COLUMN_THRESHOLD * qd.max(column[0], column[1], column[2], column[3]),
        )
        value = qd.select(column[o] > threshold, column[o], 0.0)
    return value


@qd.kernel
def _trace_arms(cells: Array, arms: Array, strengths: Array):
    for image, y, x in qd.ndrange(cells.shape[0], cells.shape[1], cells.shape[2]):
        strength = 0.0
        for arm in qd.static(range(ARM_COUNT)):
            o = qd.static((arm + 2) % 4)  # an edge is orthogonal to its filter's carrier
            start_response = _get_thresholded_response(cells, image, y, x, o)
            length, row, column = 0.0, y, x
            for _ in range(qd.select(start_response > 0, MAX_ARM_STEPS, 0)):
                max_score, length_increment, next_row, next_column = 0.0, 0.0, row, column
                for turn in qd.static((0, -1, 1)):
                    dy, dx = qd.static(DIRECTIONS[(arm + turn) % ARM_COUNT])
                    value = _get_thresholded_response(cells, image, row + dy, column + dx, o)
                    score = value * qd.static(TURN_PENALTY if turn else 1.0)
                    if score > max_score:
                        max_score, length_increment = score, value * qd.static(math.hypot(dy, dx))
                        next_row, next_column = row + dy, column + dx
                if max_score == 0:
                    break
                length, row, column = length + length_increment, next_row, next_column
            arms[image, y, x, arm] = qd.Vector([length, row, column, 0], qd.f32)
            strength += qd.select(length > 0, start_response, 0.0)
        strengths[image, y, x] = strength
