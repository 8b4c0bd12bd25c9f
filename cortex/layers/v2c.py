"""V2C: a resonant feature is a root cell and its linked children (the paper's equations 5 to 10).

The child of an arm is the surviving cell nearest to the arm's end, so the two share that arm.
Rotation is normalised by numbering arms clockwise from the primary one, which the widest angle
follows; scale by dividing each cell's lengths by its longest.

    feature = (lenₖ, αₖ − α₀ − kπ/4) for the root's arms k, then each child's lengths

Angles are in radians. A missing arm or child is zeros, so that the squared distance between two
features is the sum in equations 8 and 9.
"""

import math
from typing import Any

from cortex import device
from cortex.device import Array, Static, qd
from cortex.layers.v2hc import ARM_COUNT

FEATURE_SIZE = 2 * ARM_COUNT + ARM_COUNT * ARM_COUNT
RESPONSE_SIZE = 64
LINK_RADIUS_CELLS = 5
CHILD_WEIGHT = 0.7
SECTOR_RADIANS = 2 * math.pi / ARM_COUNT


def compute_resonant_features(
    arms: Any, survivors: Any, rotation_invariant: bool
) -> tuple[Any, Any]:
    """Return laned (rank, dimension) features, and (image, rank, arm) children's ranks or −1."""
    image_count, survivor_count = survivors.shape
    features = device.get_laned_buffer(
        "features", image_count // device.get_device().lane_count, survivor_count, FEATURE_SIZE
    )
    children = device.get_buffer("children", image_count, survivor_count, ARM_COUNT, dtype=qd.i32)
    _link_children(arms, survivors, children)
    _fill_resonant_features(arms, survivors, children, int(rotation_invariant), features)
    return features, children


def compute_response_features(cells: Any, survivors: Any) -> Any:
    """Return the L2-normalised 4 × 4 columns at stride 2 around each survivor, bypassing V2."""
    image_count, survivor_count = survivors.shape
    features = device.get_laned_buffer(
        "features", image_count // device.get_device().lane_count, survivor_count, RESPONSE_SIZE
    )
    _sample_responses(cells, survivors, features)
    return features


@qd.kernel
def _link_children(arms: Array, survivors: Array, children: Array):
    side, survivor_count = arms.shape[1], survivors.shape[1]
    for image, rank, arm in qd.ndrange(survivors.shape[0], survivor_count, ARM_COUNT):
        root = qd.max(survivors[image, rank], 0)
        end = arms[image, root // side, root % side, arm]
        min_squared_distance, child = LINK_RADIUS_CELLS**2 + 1, -1
        if survivors[image, rank] >= 0 and end[0] > 0:
            y, x = int(end[1]), int(end[2])
            for candidate in range(survivor_count):
                cell = survivors[image, candidate]
                # Testing the flat index first avoids a division for all but the nearby rows.
                if abs(cell - y * side - x) < (LINK_RADIUS_CELLS + 1) * side and cell >= 0:
                    dy, dx = cell // side - y, cell % side - x
                    if candidate != rank and dy * dy + dx * dx < min_squared_distance:
                        min_squared_distance, child = dy * dy + dx * dx, candidate
        children[image, rank, arm] = child


@qd.func
def _find_max_arm_length(arms: Static, image: int, y: int, x: int) -> float:
    max_length = 1e-9
    for arm in range(ARM_COUNT):
        max_length = qd.max(max_length, arms[image, y, x, arm][0])
    return max_length


@qd.func
def _find_primary_arm(arms: Static, image: int, y: int, x: int) -> int:
    """Return the arm followed by the most empty sectors. Ties go to the longest arm."""
    max_length, primary_arm, max_priority, gap = _find_max_arm_length(arms, image, y, x), 0, 0.0, 0
    for step in range(2 * ARM_COUNT):
        arm = ARM_COUNT - 1 - step % ARM_COUNT
        length = arms[image, y, x, arm][0]
        gap += 1
        if length > 0:
            priority = gap + 0.5 * length / max_length
            if step >= ARM_COUNT and priority >= max_priority:
                primary_arm, max_priority = arm, priority
            gap = 0
    return primary_arm


@qd.func
def _compute_angle_offset(arms: Static, image: int, y: int, x: int, arm: int) -> float:
    """Return the angle of `arm` relative to the centre of its sector, in radians."""
    end = arms[image, y, x, arm]
    angle_offset = 0.0
    if end[0] > 0:
        raw_offset = qd.atan2(end[1] - y, end[2] - x) - arm * SECTOR_RADIANS
        angle_offset = raw_offset - 2 * math.pi * qd.round(raw_offset / (2 * math.pi))
    return angle_offset


@qd.kernel
def _fill_resonant_features(
    arms: Array, survivors: Array, children: Array, is_rotation_invariant: int, features: Array
):
    lane_count, side = qd.static(device.get_lane_count()), arms.shape[1]
    for g, rank in qd.ndrange(features.shape[0], features.shape[1]):
        for d in range(FEATURE_SIZE):
            features[g, rank, d] = device.splat(0.0)
        for lane in range(lane_count):
            image = g * lane_count + lane
            if survivors[image, rank] >= 0:
                y, x = survivors[image, rank] // side, survivors[image, rank] % side
                primary_arm = is_rotation_invariant * _find_primary_arm(arms, image, y, x)
                primary_offset, max_length = (
                    is_rotation_invariant * _compute_angle_offset(arms, image, y, x, primary_arm),
                    _find_max_arm_length(arms, image, y, x),
                )
                for k in range(ARM_COUNT):
                    arm = (primary_arm + k) % ARM_COUNT
                    length = arms[image, y, x, arm][0]
                    if length > 0:
                        features[g, rank, 2 * k][lane] = length / max_length
                        features[g, rank, 2 * k + 1][lane] = (
                            _compute_angle_offset(arms, image, y, x, arm) - primary_offset
                        )
                    if children[image, rank, arm] >= 0:
                        child = survivors[image, children[image, rank, arm]]
                        row, column = child // side, child % side
                        scale = CHILD_WEIGHT / _find_max_arm_length(arms, image, row, column)
                        for j in range(ARM_COUNT):
                            value = (
                                arms[image, row, column, (primary_arm + j) % ARM_COUNT][0] * scale
                            )
                            features[g, rank, (2 + k) * ARM_COUNT + j][lane] = value


@qd.kernel
def _sample_responses(cells: Array, survivors: Array, features: Array):
    lane_count, side = qd.static(device.get_lane_count()), cells.shape[1]
    for g, rank in qd.ndrange(features.shape[0], features.shape[1]):
        for lane, k in qd.ndrange(lane_count, 16):
            image = g * lane_count + lane
            cell = survivors[image, rank]
            y, x = cell // side + 2 * (k // 4) - 3, cell % side + 2 * (k % 4) - 3
            column = qd.Vector.zero(qd.f32, 4)
            if cell >= 0 and qd.min(y, x) >= 0 and qd.max(y, x) < side:
                column = cells[image, y, x]
            for o in qd.static(range(4)):
                features[g, rank, 4 * k + o][lane] = column[o]
        energy = device.splat(1e-12)
        for d in range(RESPONSE_SIZE):
            energy += features[g, rank, d] * features[g, rank, d]
        length = device.map_lanes(qd.sqrt, energy)
        for d in range(RESPONSE_SIZE):
            features[g, rank, d] = features[g, rank, d] / length
