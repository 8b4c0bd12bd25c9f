"""Sample photos evenly over categories, so that rare categories are represented."""

from collections.abc import Iterable
from itertools import chain, zip_longest


def sample_round_robin(
    photos_by_category: Iterable[Iterable[str]], max_count: int | None
) -> set[str]:
    """Return up to `max_count` distinct photos, taking one from each category per round."""
    interleaved_photos = filter(None, chain.from_iterable(zip_longest(*photos_by_category)))
    return set(list(dict.fromkeys(interleaved_photos))[:max_count])
