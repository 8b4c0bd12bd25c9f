"""Select donors: the photos onto which objects are pasted."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from math import ceil

import numpy as np

from psychophysics.hashing import hash_to_unit_interval
from psychophysics.sampling.candidates import Candidate, CategoriesByPhoto
from psychophysics.stimuli.scene import DonorKind

RESERVED_FRACTION = 1 / 4


def reserve_donor_photos(
    categories_by_photo: CategoriesByPhoto,
    categories: Collection[str],
    labelled_photos: Collection[str],
    seed: int,
) -> set[str]:
    """Return photos to exclude as targets, so that both kinds of donor remain available."""
    photos = sorted(
        categories_by_photo,
        key=lambda photo: (photo in labelled_photos, hash_to_unit_interval(seed, "donor", photo)),
    )
    photos_by_category = defaultdict(list)
    for photo in photos:
        for category in categories_by_photo[photo]:
            photos_by_category[category].append(photo)
    most_frequent_category = max(
        sorted(photos_by_category), key=lambda category: len(photos_by_category[category])
    )
    # Most COCO photos contain a person, and only the others can be incongruent with them.
    groups = [
        [photo for photo in photos if most_frequent_category not in categories_by_photo[photo]]
    ]
    groups += sorted((photos_by_category[category] for category in sorted(categories)), key=len)
    reserved_photos: set[str] = set()
    for group in groups:
        available_photos = [photo for photo in group if photo not in reserved_photos]
        reserve_count = min(ceil(len(group) * RESERVED_FRACTION), len(group) - 1)
        reserved_photos.update(
            available_photos[: max(0, reserve_count - (len(group) - len(available_photos)))]
        )
    return reserved_photos


def select_donors(
    targets: Sequence[Candidate],
    donor_kinds: Collection[DonorKind],
    categories_by_photo: CategoriesByPhoto,
    pool: Collection[str],
    max_uses: int,
    seed: int,
) -> dict[Candidate, dict[DonorKind, str]]:
    """Assign each target a donor of each of `donor_kinds` from `pool`, where one is eligible.

    A congruent donor contains the target's category, and shares the most categories with the
    target's photo. An incongruent donor shares none. A list contains a donor at most once, so a
    donor already used for `max_uses` targets ranks below the others: further reuse would force more
    and shorter lists.
    """
    photos = sorted(pool, key=lambda photo: hash_to_unit_interval(seed, "donor", photo))
    indices_by_category = defaultdict(list)
    for index, photo in enumerate(photos):
        for category in categories_by_photo[photo]:
            indices_by_category[category].append(index)
    index_arrays = {
        category: np.array(indices) for category, indices in indices_by_category.items()
    }
    no_indices = np.array([], int)
    use_counts = np.zeros(len(photos), int)
    donors: dict[Candidate, dict[DonorKind, str]] = {target: {} for target in targets}
    category_counts = Counter(target.category for target in targets)
    for kind in sorted(donor_kinds):
        for target in sorted(targets, key=lambda candidate: category_counts[candidate.category]):
            overlap_counts = np.zeros(len(photos), int)
            for category in categories_by_photo[target.photo] & index_arrays.keys():
                overlap_counts[index_arrays[category]] += 1
            eligible_indices = (
                index_arrays.get(target.category, no_indices)
                if kind == "congruent"
                else np.flatnonzero(overlap_counts == 0)
            )
            if len(eligible_indices):
                order = np.lexsort(
                    (
                        use_counts[eligible_indices],
                        -overlap_counts[eligible_indices],
                        use_counts[eligible_indices] // max_uses,
                    )
                )
                use_counts[eligible_indices[order[0]]] += 1
                donors[target][kind] = photos[eligible_indices[order[0]]]
    return donors
