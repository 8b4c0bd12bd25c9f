"""Select a study's targets and conditions, without decoding images or writing to the database."""

from dataclasses import dataclass, replace
from typing import Any

from psychophysics.building.candidates import (
    CandidatePool,
    filter_main_targets,
    read_candidate_pool,
    resolve_design_categories,
)
from psychophysics.designs.loader import dump_design, parse_design, read_built_in_design
from psychophysics.designs.schema import MAX_TARGETS, Design
from psychophysics.errors import UserError
from psychophysics.models import Dataset, Study, Target
from psychophysics.sampling.candidates import Candidate, get_donor_kind
from psychophysics.sampling.targets import (
    TargetSelection,
    add_practice_and_catch_targets,
    select_targets,
)


@dataclass(frozen=True)
class StudyPlan:
    design: Design
    selection: TargetSelection
    photo_ids: dict[str, int]

    def list_main_conditions(self, target: Candidate) -> list[str]:
        donor_kinds = {None, *self.selection.donors.get(target, ())}
        return [
            condition.name
            for condition in self.design.conditions
            if target.allows_condition(condition) and get_donor_kind(condition) in donor_kinds
        ]

    def list_practice_conditions(self, target: Candidate) -> list[str]:
        """Return the conditions to try in order, rotated by the target's practice index."""
        condition_names = self.list_main_conditions(target)
        start_index = (
            len(condition_names)
            * self.selection.practice.index(target)
            // len(self.selection.practice)
        )
        return condition_names[start_index:] + condition_names[:start_index]

    def get_donor_ids(self, target: Candidate) -> dict[str, int]:
        donors = self.selection.donors.get(target, {})
        return {kind: self.photo_ids[photo] for kind, photo in donors.items()}


def build_study_plan(
    design: Design, dataset: Dataset, seed: int, owner: Any, study_to_label: Study | None
) -> StudyPlan:
    pool = read_candidate_pool(dataset, design)
    if not pool.candidates:
        raise UserError(f"The data set {dataset} has no object to show. Import one that has some.")
    is_labelling = design.kind == "labelling"
    if is_labelling and not any(candidate.box for candidate in pool.candidates):
        design = design.with_targets(whole_image=True, sizes=())
        design = design.model_copy(update={"lists": design.lists.model_copy(update={"catch": 0})})
    categories = resolve_design_categories(dataset, design)
    candidates = [
        candidate
        for candidate in _filter_by_framing(pool, design, dataset)
        if candidate.category in categories
    ]
    if not candidates:
        raise UserError(
            f"{dataset} has no object of the design's categories. Widen targets.categories."
        )
    if not is_labelling:
        design = _split_conditions_by_manifest(design, candidates)
        selection = select_targets(candidates, pool.categories_by_photo, design, seed)
    elif timed_targets := _list_timed_study_targets(
        pool, design, dataset, owner, study_to_label, seed
    ):
        selection = add_practice_and_catch_targets(timed_targets, candidates, design, seed)
    else:
        if design.targets.count == "all" and not design.targets.whole_image:
            design = design.with_targets(
                count=parse_design(read_built_in_design("A1")).targets.count
            )
        selection = select_targets(candidates, pool.categories_by_photo, design, seed)
    design.check_choice_labels(
        {
            candidate.category
            for candidate in (*selection.main, *selection.practice, *selection.catch)
        }
    )
    return StudyPlan(design, selection, pool.photo_ids)


def _filter_by_framing(pool: CandidatePool, design: Design, dataset: Dataset) -> list[Candidate]:
    """Return the candidates with boxes or, for a whole-image design, the unambiguous images.

    An image is unambiguous if its annotation has no box, or if it contains a single category.
    """
    if not design.targets.whole_image:
        if boxed_candidates := [candidate for candidate in pool.candidates if candidate.box]:
            return boxed_candidates
        raise UserError(
            f"The images of {dataset} have no boxes, and this design needs them. "
            "Use a design file with whole_image = true under [targets]."
        )
    whole_images = [
        replace(candidate, box=None, has_silhouette=False)
        for candidate in pool.candidates
        if not candidate.box or len(pool.categories_by_photo[candidate.photo]) == 1
    ]
    if not whole_images:
        raise UserError(
            f"Every photo of {dataset} contains several categories, so a whole image has no single "
            "category. Remove targets.whole_image from the design."
        )
    return whole_images


def _split_conditions_by_manifest(design: Design, candidates: list[Candidate]) -> Design:
    """Split the design's conditions by manifest condition, unless any of them sets `only`."""
    manifest_conditions = sorted(
        {name for candidate in candidates for name in candidate.manifest_conditions}
    )
    for condition in design.conditions:
        if condition.only and condition.only not in manifest_conditions:
            valid_names = ", ".join(filter(None, manifest_conditions))
            hint = (
                f"Use one of: {valid_names}."
                if valid_names
                else "Its manifest has no conditions: remove `only`."
            )
            raise UserError(
                f"No image of the data set has the condition {condition.only!r}. {hint}"
            )
    if len(manifest_conditions) == 1 or any(
        condition.only is not None for condition in design.conditions
    ):
        return design
    if set(design.condition_names) <= set(manifest_conditions):
        condition_specs = [
            (condition, condition.name, condition.name) for condition in design.conditions
        ]
    elif len(design.conditions) == 1:
        condition_specs = [
            (condition, manifest_condition, manifest_condition or condition.name)
            for manifest_condition in manifest_conditions
            for condition in design.conditions
        ]
    else:
        condition_specs = [
            (
                condition,
                manifest_condition,
                f"{manifest_condition}-{condition.name}" if manifest_condition else condition.name,
            )
            for manifest_condition in manifest_conditions
            for condition in design.conditions
        ]
    conditions = tuple(
        condition.model_copy(update={"only": manifest_condition, "name": name})
        for condition, manifest_condition, name in condition_specs
    )
    split_design = design.model_copy(update={"conditions": conditions, "experiment": None})
    return parse_design(dump_design(split_design))


def _list_timed_study_targets(
    pool: CandidatePool,
    design: Design,
    dataset: Dataset,
    owner: Any,
    study_to_label: Study | None,
    seed: int,
) -> list[Candidate]:
    targets = filter_main_targets(Study.Kind.TIMED, dataset)
    if study_to_label:
        targets = study_to_label.targets.filter(role=Target.Role.MAIN, dropped=False)
    elif owner:
        targets = targets.filter(study__in=Study.filter_visible_to(owner))
    boxes = dict(targets.order_by("pk").values_list("annotation", "box"))
    timed_targets = [
        candidate if boxes[candidate.annotation] else replace(candidate, box=None, size=None)
        for candidate in pool.candidates
        if candidate.annotation in boxes
    ]
    timed_targets.sort(key=lambda candidate: (candidate.is_labelled, candidate.compute_hash(seed)))
    max_count = MAX_TARGETS if design.targets.count == "all" else design.targets.count
    return sorted(
        timed_targets[:max_count],
        key=lambda candidate: (
            candidate.category,
            candidate.size or 0,
            candidate.compute_hash(seed),
        ),
    )
