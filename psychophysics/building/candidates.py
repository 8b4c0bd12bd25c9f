"""Read a data set's annotations as candidate targets for a design."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import cast

from django.db.models import Q, QuerySet

from psychophysics.context_paper.categories import CATEGORIES, is_coco
from psychophysics.designs.schema import Design
from psychophysics.errors import UserError
from psychophysics.models import Annotation, Dataset, Study, Target
from psychophysics.sampling.candidates import Candidate, CategoriesByPhoto
from psychophysics.scoring.category_names import normalise_category_case
from psychophysics.stimuli.canvas import PhotoBox, compute_photo_extent, map_box_to_canvas
from psychophysics.text_formatting import format_names


@dataclass(frozen=True)
class CandidatePool:
    candidates: list[Candidate]
    """Every annotation that is not a crowd, in any category."""
    categories_by_photo: CategoriesByPhoto
    photo_ids: dict[str, int]


def list_categories(dataset: Dataset) -> list[str]:
    rows = Annotation.objects.filter(photo__dataset=dataset).order_by()
    return sorted(rows.values_list("category", flat=True).distinct())


def list_default_categories(dataset: Dataset) -> list[str]:
    """Return the data set's categories, restricted to the paper's 55 if it is a subset of COCO."""
    dataset_categories = list_categories(dataset)
    photo_name = dataset.photos.order_by("name").values_list("name", flat=True).first() or ""
    return (
        [category for category in dataset_categories if category in CATEGORIES]
        if is_coco(dataset_categories, photo_name)
        else dataset_categories
    )


def filter_main_targets(kind: Study.Kind, dataset: Dataset) -> QuerySet[Target]:
    """Return the undropped main targets of the data set's studies of `kind`, except rehearsals."""
    return Target.objects.filter(
        study__dataset=dataset,
        study__kind=kind,
        study__rehearsal_of=None,
        role=Target.Role.MAIN,
        dropped=False,
    )


def read_candidate_pool(dataset: Dataset, design: Design) -> CandidatePool:
    photos, photo_ids = {}, {}
    rows = dataset.photos.order_by("-name").values_list("pk", "sha256", "width", "height")
    for pk, sha256, width, height in rows.iterator():
        photos[pk] = sha256, (width, height), compute_photo_extent((width, height), design.canvas)
        photo_ids[sha256] = pk
    labelled_ids = set(
        filter_main_targets(Study.Kind.LABELLING, dataset).values_list("annotation", flat=True)
    )
    annotations = (
        Annotation.objects.filter(photo__dataset=dataset)
        .annotate(outlined=Q(segmentation__isnull=False))
        .order_by("pk")
        .values_list(
            "pk",
            "photo",
            "category",
            "is_crowd",
            "outlined",
            "condition",
            "target_name",
            "x",
            "y",
            "width",
            "height",
        )
    )
    candidates: list[Candidate] = []
    categories_by_photo: dict[str, set[str]] = defaultdict(set)
    variants: dict[str, list[Candidate]] = defaultdict(list)
    for (
        pk,
        photo,
        category,
        is_crowd,
        has_silhouette,
        condition,
        target_name,
        *coordinates,
    ) in annotations.iterator():
        sha256, photo_size, extent = photos[photo]
        categories_by_photo[sha256].add(category)
        if not is_crowd:
            photo_box = cast(PhotoBox, tuple(coordinates))
            box = (
                None
                if None in coordinates
                else map_box_to_canvas(photo_box, photo_size, design.canvas)
            )
            size = design.targets.classify_size(box) if design.sizes else None
            (variants[target_name] if target_name else candidates).append(
                Candidate(
                    pk,
                    sha256,
                    category,
                    box,
                    extent,
                    size,
                    has_silhouette,
                    condition,
                    pk in labelled_ids,
                )
            )
    use_counts = Counter(candidate.photo for group in variants.values() for candidate in group)
    candidates += [
        _merge_variants(target_name, group, use_counts) for target_name, group in variants.items()
    ]
    # A target's other images must not become donors.
    for photo_hash in use_counts.keys() - {candidate.photo for candidate in candidates}:
        del categories_by_photo[photo_hash]
    return CandidatePool(
        candidates,
        {photo: frozenset(categories) for photo, categories in categories_by_photo.items()},
        photo_ids,
    )


def _merge_variants(name: str, variants: list[Candidate], use_counts: Counter[str]) -> Candidate:
    """Return one candidate for all `variants` of the target `name`.

    A study has one target per photo, so the primary variant is the first whose photo the fewest
    other targets share: at contrast 0 they all have the same image.
    """
    if len({variant.box for variant in variants}) > 1:
        raise UserError(
            f"The images of target {name!r} have their boxes at different positions on the canvas. "
            "Give them one size and one box in the manifest, and import it again."
        )
    primary = min(variants, key=lambda variant: use_counts[variant.photo])
    conditions = tuple(variant.manifest_condition for variant in variants)
    return replace(primary, manifest_condition="", variant_conditions=conditions)


def resolve_design_categories(dataset: Dataset, design: Design) -> set[str]:
    """Return the categories that `design` requests, as `dataset` spells them."""
    if design.targets.categories == "auto":
        return set(list_default_categories(dataset))
    dataset_categories = list_categories(dataset)
    if design.targets.categories == "all":
        return set(dataset_categories)
    requested_names = set(map(normalise_category_case, design.targets.categories))
    if unknown_names := sorted(
        requested_names - set(map(normalise_category_case, dataset_categories))
    ):
        raise UserError(
            f"In the design, targets.categories has {unknown_names[0]!r}, and {dataset} does not. "
            f"Use any of: {format_names(dataset_categories)}."
        )
    return {name for name in dataset_categories if normalise_category_case(name) in requested_names}
