"""Select practice and catch targets from photos that the main trials do not use."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from psychophysics.designs.schema import Design
from psychophysics.sampling.candidates import Candidate
from psychophysics.stimuli.canvas import compute_size_px, get_corners

# Categories with high name agreement, whose objects fill their box. An incorrect catch trial can
# exclude a participant.
EASY_CATEGORIES = frozenset({
    "airplane", "bicycle", "bird", "bus", "cat", "clock", "cow", "dog", "elephant", "giraffe",
    "horse", "motorcycle", "pizza", "sheep", "stop sign", "train", "zebra",
})  # fmt: skip
MAX_ASPECT_RATIO = 2.5
EDGE_MARGIN_PX = 5


def select_practice_and_catch_targets(
    candidates: Sequence[Candidate],
    photos_to_avoid: Collection[str],
    max_count: int,
    design: Design,
    seed: int,
) -> tuple[list[Candidate], list[Candidate]]:
    """Return practice and catch targets, at most `max_count` in total.

    Photos in `photos_to_avoid` rank below otherwise equally suitable photos.
    """
    catch_count = min(
        design.lists.catch, max((max_count + 1) // 2, max_count - design.lists.practice)
    )
    max_size = max(design.targets.size_px, key=design.targets.size_px.__getitem__)
    large_threshold_px = design.targets.size_px[max_size][0]

    object_counts = Counter(candidate.photo for candidate in candidates)

    def rank_for_catch(candidate: Candidate) -> tuple[object, ...]:
        is_elongated = candidate.box is not None and max(
            candidate.box[2:]
        ) > MAX_ASPECT_RATIO * min(candidate.box[2:])
        is_small = candidate.box is not None and compute_size_px(candidate.box) < large_threshold_px
        penalty = (
            is_small
            + is_elongated
            + _is_truncated(candidate)
            + (candidate.category not in EASY_CATEGORIES)
        )
        return (
            penalty,
            candidate.photo in photos_to_avoid,
            candidate.size != max_size,
            object_counts[candidate.photo],
        )

    def rank_for_practice(candidate: Candidate) -> tuple[object, ...]:
        # Practice should resemble the main trials, without accuracy being at floor.
        has_unsuitable_size = bool(design.sizes) and candidate.size not in sorted(design.sizes)[-2:]
        return (
            candidate.photo in photos_to_avoid,
            has_unsuitable_size,
            _is_truncated(candidate),
            object_counts[candidate.photo],
        )

    catch_candidates = [
        candidate
        for candidate in candidates
        if not candidate.box or compute_size_px(candidate.box) >= large_threshold_px / 2
    ]
    catch_targets = _select_top_ranked(catch_candidates, rank_for_catch, catch_count, [], seed)
    practice_candidates = [
        candidate
        for candidate in candidates
        if any(map(candidate.allows_condition, design.conditions))
    ]
    practice_targets = _select_top_ranked(
        practice_candidates,
        rank_for_practice,
        min(design.lists.practice, max_count - len(catch_targets)),
        catch_targets,
        seed,
    )
    return practice_targets, catch_targets


def _is_truncated(candidate: Candidate) -> bool:
    if candidate.box is None:
        return False
    edge_distances = (
        abs(edge - limit)
        for edge, limit in zip(
            get_corners(candidate.box), get_corners(candidate.extent), strict=True
        )
    )
    return min(edge_distances) < EDGE_MARGIN_PX


def _select_top_ranked(
    candidates: Sequence[Candidate],
    sort_key: Callable[[Candidate], tuple[object, ...]],
    count: int,
    previous_targets: list[Candidate],
    seed: int,
) -> list[Candidate]:
    """Return `count` candidates in `sort_key` order, from distinct photos.

    The least used category takes precedence. `previous_targets` counts towards both rules.
    """
    ranked_candidates = (
        sorted(
            candidates, key=lambda candidate: (sort_key(candidate), candidate.compute_hash(seed))
        )
        if count
        else []
    )
    selection = list(previous_targets)
    for _ in range(count):
        photos = {candidate.photo for candidate in selection}
        category_counts = Counter(candidate.category for candidate in selection)
        if available_candidates := [
            candidate for candidate in ranked_candidates if candidate.photo not in photos
        ]:
            selection.append(
                min(available_candidates, key=lambda candidate: category_counts[candidate.category])
            )
    return selection[len(previous_targets) :]
