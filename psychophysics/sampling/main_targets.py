"""Select main targets: one per photo, balanced over sizes and categories as far as possible.

Greedy selection uses up photos that a rare cell needs later, so this is one integer program. The
nth target of a size, a category or a cell costs n steps, so equal counts minimise the cost.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from psychophysics.sampling.candidates import Candidate

SIZE_COST_STEP = 2000
UNLABELLED_COST = 400
CATEGORY_COST_STEP = 20
INFEASIBLE_CONDITION_COST = 8
NO_SILHOUETTE_COST = 6
CELL_COST_STEP = 2
# The number of candidates per target that are preselected for the integer program.
CANDIDATES_PER_TARGET = 12


def select_main_targets(
    candidates: Sequence[Candidate],
    target_count: int,
    seed: int,
    count_infeasible_conditions: Callable[[Candidate], int],
) -> list[Candidate]:
    """Return up to `target_count` candidates of minimum total cost, from distinct photos.

    `count_infeasible_conditions` returns the number of conditions that a candidate does not allow.
    """
    target_count = min(target_count, len({candidate.photo for candidate in candidates}))
    costs = {
        candidate: UNLABELLED_COST * (not candidate.is_labelled)
        + INFEASIBLE_CONDITION_COST * count_infeasible_conditions(candidate)
        + NO_SILHOUETTE_COST * (not candidate.has_silhouette)
        + candidate.compute_hash(seed)
        for candidate in candidates
    }
    selection = _preselect_candidates(sorted(costs, key=costs.__getitem__), target_count)
    if len(selection) > target_count:
        selection = _solve_integer_program(
            selection, [costs[candidate] for candidate in selection], target_count
        )
    return sorted(
        selection,
        key=lambda candidate: (
            candidate.category,
            candidate.size or 0,
            candidate.compute_hash(seed),
        ),
    )


def _get_cell(candidate: Candidate) -> Hashable:
    return candidate.size, candidate.manifest_condition, candidate.category


def _preselect_candidates(
    candidates_by_cost: list[Candidate], target_count: int
) -> list[Candidate]:
    """Return each cell's lowest-cost candidates, covering at least `target_count` photos.

    A photo occurs at most once in a cell.
    """
    cells: dict[Hashable, dict[str, Candidate]] = defaultdict(dict)
    for candidate in candidates_by_cost:
        cells[_get_cell(candidate)].setdefault(candidate.photo, candidate)
    ranked_candidates = [pair for cell in cells.values() for pair in enumerate(cell.values())]
    ranked_candidates.sort(key=lambda pair: pair[0])
    preselection: list[Candidate] = []
    photos: set[str] = set()
    for rank, candidate in ranked_candidates:
        if (
            rank > 2
            and len(preselection) >= CANDIDATES_PER_TARGET * target_count
            and len(photos) >= target_count
        ):
            break
        preselection.append(candidate)
        photos.add(candidate.photo)
    return preselection


def _solve_integer_program(
    candidates: list[Candidate], candidate_costs: list[float], target_count: int
) -> list[Candidate]:
    from scipy import optimize, sparse

    candidate_count = len(candidates)
    costs: list[np.ndarray] = [np.array(candidate_costs)]
    # Constraint rows: the total, each photo, then each group (selected members = active steps).
    rows, columns, values = (
        [np.zeros(candidate_count, int)],
        [np.arange(candidate_count)],
        [np.ones(candidate_count)],
    )
    lower_bounds, upper_bounds = [target_count], [target_count]
    for get_group_key, cost_step in (
        (lambda candidate: candidate.photo, 0),
        (lambda candidate: (candidate.size, candidate.manifest_condition), SIZE_COST_STEP),
        (lambda candidate: candidate.category, CATEGORY_COST_STEP),
        (_get_cell, CELL_COST_STEP),
    ):
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, candidate in enumerate(candidates):
            groups[get_group_key(candidate)].append(index)
        variable_count = sum(map(len, costs))
        for members in groups.values():
            steps = np.arange(min(len(members), target_count) if cost_step else 0)
            costs.append(cost_step * steps.astype(float))
            rows.append(np.full(len(members) + len(steps), len(lower_bounds)))
            columns += [np.array(members), variable_count + steps]
            values += [np.ones(len(members)), -np.ones(len(steps))]
            variable_count += len(steps)
            lower_bounds.append(0)
            upper_bounds.append(0 if cost_step else 1)
    matrix = sparse.csr_array(
        (np.concatenate(values), (np.concatenate(rows), np.concatenate(columns)))
    )
    result = optimize.milp(
        np.concatenate(costs),
        constraints=optimize.LinearConstraint(matrix, lower_bounds, upper_bounds),
        integrality=np.arange(variable_count) < candidate_count,
        bounds=optimize.Bounds(0, 1),
        options={"mip_rel_gap": 1e-7, "presolve": False},
    )
    return [
        candidate
        for candidate, indicator in zip(candidates, result.x, strict=False)
        if indicator > 0.5
    ]
