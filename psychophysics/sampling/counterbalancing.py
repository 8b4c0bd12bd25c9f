"""Assign a study's stimuli to counterbalanced trial lists.

A rotation is a set of lists that together contain every stimulus exactly once, so every target
appears equally often in every condition that it allows. No list repeats a photo or a donor, or
exceeds the limit per category. Within those constraints, lists are balanced in length, conditions
and sizes.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

Stratum = tuple[Hashable, ...]

PROHIBITIVE_COST = 1e12
# The cost of adding a stimulus to a list, per stimulus of the same stratum already in that list.
STRATUM_WEIGHTS = {
    "donor": PROHIBITIVE_COST,
    "category": 1e8,
    "any": 1e4,
    "condition": 20,
    "size": 8,
    "cell": 4,
}
PASS_COUNT = 3


@dataclass(frozen=True)
class ListEntry:
    """The attributes of a main stimulus that counterbalancing uses."""

    id: int
    photo: str
    category: str
    size: int | None
    condition: str
    donor: str | None = None

    @property
    def strata(self) -> list[Stratum]:
        return [
            ("any",),
            ("category", self.category),
            ("condition", self.condition),
            ("size", self.size),
            ("cell", self.size, self.condition),
            *([("donor", self.donor)] if self.donor else []),
        ]


def build_counterbalanced_lists(
    entries: Sequence[ListEntry], max_trials: int, max_per_category: int, seed: int
) -> list[list[ListEntry]]:
    """Return the lists of one rotation, close to the minimum number that the constraints allow."""
    if not entries:
        return []
    limits = {"any": max_trials, "category": max_per_category, "donor": 1}
    totals = Counter(
        stratum for entry in entries for stratum in entry.strata if stratum[0] in limits
    )
    list_count = max(
        *Counter(entry.photo for entry in entries).values(),
        *(ceil(total / limits[str(stratum[0])]) for stratum, total in totals.items()),
    )
    while True:
        lists = _assign_to_lists(entries, list_count, np.random.default_rng([seed, list_count]))
        stratum_counts = (
            Counter(stratum for entry in trial_list for stratum in entry.strata)
            for trial_list in lists
        )
        if all(
            size <= limits.get(str(stratum[0]), size)
            for counts in stratum_counts
            for stratum, size in counts.items()
        ):
            return [trial_list for trial_list in lists if trial_list]
        list_count += 1 + list_count // 50


def shuffle_trials[Item](
    main: Sequence[Item],
    practice: Sequence[Item],
    catch: Sequence[Item],
    seed: int,
    list_number: int,
) -> list[Item]:
    """Return `practice`, then `main` shuffled, with one `catch` trial in each equal segment."""
    rng = np.random.default_rng([seed, list_number, 1])
    main_positions = (rng.permutation(len(main)) + 0.5) / max(len(main), 1)
    catch_positions = (rng.permutation(len(catch)) + rng.random(len(catch))) / max(len(catch), 1)
    trials = [*main, *catch]
    return [
        *practice,
        *(trials[index] for index in np.argsort([*main_positions, *catch_positions])),
    ]


def _assign_to_lists(
    entries: Sequence[ListEntry], list_count: int, rng: np.random.Generator
) -> list[list[ListEntry]]:
    """Assign each photo's stimuli to distinct lists by minimum-cost linear assignment.

    Each of the `PASS_COUNT` passes reassigns every photo, given the assignments of all others.
    """
    from scipy.optimize import linear_sum_assignment

    entries_by_photo = defaultdict(list)
    for entry in entries:
        entries_by_photo[entry.photo].append(entry)
    photo_groups = list(entries_by_photo.values())
    # Sorted by category, so that filling the shortest lists keeps their lengths within one.
    photo_groups = sorted(
        (photo_groups[i] for i in rng.permutation(len(photo_groups))),
        key=lambda photo_entries: photo_entries[0].category,
    )
    stratum_counts: dict[Stratum, NDArray[np.int32]] = defaultdict(
        lambda: np.zeros(list_count, np.int32)
    )
    list_indices: dict[ListEntry, int] = {}

    def update_counts(entry: ListEntry, increment: int) -> None:
        for stratum in entry.strata:
            stratum_counts[stratum][list_indices[entry]] += increment

    for _ in range(PASS_COUNT):
        for photo_entries in photo_groups:
            for entry in filter(list_indices.__contains__, photo_entries):
                update_counts(entry, -1)
            costs = rng.random((len(photo_entries), list_count))
            for row, entry in zip(costs, photo_entries, strict=True):
                for stratum in entry.strata:
                    row += STRATUM_WEIGHTS[str(stratum[0])] * stratum_counts[stratum]
            for entry, list_index in zip(
                photo_entries, linear_sum_assignment(costs)[1], strict=True
            ):
                list_indices[entry] = list_index
                update_counts(entry, 1)
    lists: list[list[ListEntry]] = [[] for _ in range(list_count)]
    for entry in entries:
        lists[list_indices[entry]].append(entry)
    return lists
