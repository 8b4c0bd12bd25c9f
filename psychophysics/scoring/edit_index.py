"""Search a list of strings for those within an edit distance of a query."""

import numpy as np
from rapidfuzz.distance import OSA


class EditIndex:
    """Compare a query only with the strings whose character sets allow a match."""

    def __init__(self, strings: list[str]) -> None:
        self._strings = strings
        self._masks = np.fromiter(map(_compute_character_mask, strings), np.uint64, len(strings))

    def find_within_distance(self, query: str, max_edits: int) -> list[int]:
        """List the indices of the strings within `max_edits` edits or swaps, nearest first."""
        mask = np.uint64(_compute_character_mask(query))
        # One edit removes at most one character from the set, and adds at most one.
        differences = np.maximum(
            np.bitwise_count(self._masks & ~mask), np.bitwise_count(~self._masks & mask)
        )
        distances = sorted(
            (OSA.distance(query, self._strings[index], score_cutoff=max_edits), index)
            for index in np.flatnonzero(differences <= max_edits).tolist()
        )
        return [index for distance, index in distances if distance <= max_edits]


def _compute_character_mask(text: str) -> int:
    return sum({1 << ord(character) % 64 for character in text})
