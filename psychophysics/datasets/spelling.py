"""Merge names that differ only in letter case, spacing or Unicode form."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from psychophysics.datasets.manifest import ImportNotes


def normalise_name(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def map_spellings(names: Iterable[str], noun: str, notes: ImportNotes) -> dict[str, str]:
    """Map each of `names` to its most common spelling, and note every merge of a `noun`."""
    # Imported here because `scoring` loads NumPy, and this module loads at start-up.
    from psychophysics.scoring.category_names import normalise_category_case

    canonical_names: dict[str, str] = {}
    spellings = {}
    for name, _ in Counter(names).most_common():
        normalised_name = normalise_name(name)
        spellings[name] = canonical_names.setdefault(
            normalise_category_case(normalised_name), normalised_name
        )
        if spellings[name] != normalised_name:
            notes[f"A {noun} merged with another spelling"].append(
                f"{normalised_name} into {spellings[name]}"
            )
    return spellings
