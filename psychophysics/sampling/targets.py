"""Select a study's main, practice and catch targets, and its donors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import ceil

from psychophysics.designs.schema import MAX_TARGETS, Design
from psychophysics.errors import UserError
from psychophysics.hashing import hash_to_unit_interval
from psychophysics.sampling.candidates import Candidate, CategoriesByPhoto, get_donor_kind
from psychophysics.sampling.donors import reserve_donor_photos, select_donors
from psychophysics.sampling.main_targets import select_main_targets
from psychophysics.sampling.practice_catch import select_practice_and_catch_targets
from psychophysics.stimuli.scene import DonorKind

# When the main trials could use every photo, practice and catch trials get at most this fraction.
MAX_PRACTICE_CATCH_FRACTION = 1 / 5


@dataclass(frozen=True)
class TargetSelection:
    main: list[Candidate]
    practice: list[Candidate]
    catch: list[Candidate]
    donors: dict[Candidate, dict[DonorKind, str]] = field(default_factory=dict)


def select_targets(
    candidates: Sequence[Candidate],
    categories_by_photo: CategoriesByPhoto,
    design: Design,
    seed: int,
) -> TargetSelection:
    """Select targets ignoring labels, then again preferring labelled ones if any is unlabelled.

    A labelling study created from a selection therefore does not change that selection.
    """
    labelled_ids = {candidate.annotation for candidate in candidates if candidate.is_labelled}
    unlabelled_candidates = [
        replace(candidate, is_labelled=False) if candidate.is_labelled else candidate
        for candidate in candidates
    ]
    selection = _build_selection(unlabelled_candidates, categories_by_photo, design, seed)
    if labelled_ids and any(
        candidate.annotation not in labelled_ids for candidate in selection.main
    ):
        return _build_selection(candidates, categories_by_photo, design, seed)
    return selection


def add_practice_and_catch_targets(
    main_targets: list[Candidate], candidates: Sequence[Candidate], design: Design, seed: int
) -> TargetSelection:
    """Return `main_targets` with practice and catch targets selected from other photos."""
    main_photos = {candidate.photo for candidate in main_targets}
    available_candidates = [
        candidate for candidate in candidates if candidate.photo not in main_photos
    ]
    return TargetSelection(
        main_targets,
        *select_practice_and_catch_targets(
            available_candidates,
            (),
            len({candidate.photo for candidate in available_candidates}),
            design,
            seed,
        ),
    )


def _build_selection(
    candidates: Sequence[Candidate],
    categories_by_photo: CategoriesByPhoto,
    design: Design,
    seed: int,
) -> TargetSelection:
    eligible_candidates = [
        candidate
        for candidate in candidates
        if (not design.sizes or candidate.size in design.sizes)
        and any(map(candidate.allows_condition, design.conditions))
    ]
    if not eligible_candidates:
        raise UserError(_describe_ineligibility(candidates, design))
    photos = {candidate.photo for candidate in eligible_candidates}
    target_count = (
        len(photos) if design.targets.count == "all" else min(design.targets.count, len(photos))
    )
    if target_count > MAX_TARGETS:
        raise UserError(
            f"A study has at most {MAX_TARGETS:,} targets. Ask for fewer with --targets."
        )

    labelled_photos = {candidate.photo for candidate in candidates if candidate.is_labelled}
    donor_kinds = {kind for condition in design.conditions if (kind := get_donor_kind(condition))}
    categories = {candidate.category for candidate in eligible_candidates}
    reserved_photos = (
        reserve_donor_photos(categories_by_photo, categories, labelled_photos, seed)
        if donor_kinds
        else set()
    )
    if photos <= reserved_photos:
        reserved_photos = set()
    available_candidates = [
        candidate for candidate in candidates if candidate.photo not in reserved_photos
    ]
    practice_targets, catch_targets = _reserve_practice_and_catch_targets(
        available_candidates, photos - reserved_photos, target_count, design, seed
    )
    practice_catch_photos = {candidate.photo for candidate in (*practice_targets, *catch_targets)}

    donor_categories = frozenset().union(*(categories_by_photo[photo] for photo in reserved_photos))

    def count_infeasible_conditions(candidate: Candidate) -> int:
        lacks_donor = "congruent" in donor_kinds and candidate.category not in donor_categories
        return lacks_donor + sum(
            not candidate.allows_condition(condition) for condition in design.conditions
        )

    unavailable_photos = reserved_photos | practice_catch_photos
    main_targets = select_main_targets(
        [
            candidate
            for candidate in eligible_candidates
            if candidate.photo not in unavailable_photos
        ],
        target_count,
        seed,
        count_infeasible_conditions,
    )
    if not donor_kinds:
        return TargetSelection(main_targets, practice_targets, catch_targets)
    donor_pool = (
        categories_by_photo.keys()
        - practice_catch_photos
        - {candidate.photo for candidate in main_targets}
    )
    list_count = len(design.conditions) * ceil(len(main_targets) / design.lists.trials)
    return TargetSelection(
        main_targets,
        practice_targets,
        catch_targets,
        select_donors(main_targets, donor_kinds, categories_by_photo, donor_pool, list_count, seed),
    )


def _reserve_practice_and_catch_targets(
    available_candidates: list[Candidate],
    eligible_photos: set[str],
    target_count: int,
    design: Design,
    seed: int,
) -> tuple[list[Candidate], list[Candidate]]:
    """Select practice and catch targets, using as few eligible or labelled photos as possible."""
    requested_count = design.lists.practice + design.lists.catch
    max_eligible_count = max(
        len(eligible_photos) - target_count, int(len(eligible_photos) * MAX_PRACTICE_CATCH_FRACTION)
    )
    max_count = min(
        requested_count,
        len({candidate.photo for candidate in available_candidates} - eligible_photos)
        + max_eligible_count,
    )
    labelled_photos = {
        candidate.photo for candidate in available_candidates if candidate.is_labelled
    } & eligible_photos
    # If the requested count is within the limit, every unlabelled photo is available.
    available_count = (
        max(requested_count, len(eligible_photos - labelled_photos))
        if max_eligible_count >= requested_count
        else max_eligible_count
    )
    ranked_photos = sorted(
        eligible_photos,
        key=lambda photo: (photo in labelled_photos, hash_to_unit_interval(seed, "extra", photo)),
    )
    protected_photos = set(ranked_photos[available_count:])
    available_candidates = [
        candidate for candidate in available_candidates if candidate.photo not in protected_photos
    ]
    return select_practice_and_catch_targets(
        available_candidates,
        eligible_photos if len(eligible_photos) < target_count + requested_count else (),
        max_count,
        design,
        seed,
    )


def _describe_ineligibility(candidates: Sequence[Candidate], design: Design) -> str:
    if design.sizes and not any(candidate.size in design.sizes for candidate in candidates):
        ranges = ", ".join(
            "{:g}–{:g}".format(*design.targets.size_px[size]) for size in design.sizes
        )
        return (
            f"No object has one of the design's sizes ({ranges} px on the canvas). "
            "Set targets.sizes = [] in a design file to take objects of any size."
        )
    return "No image allows any of the design's conditions. Check their parameters and `only`."
