"""Plan a study, and build it in steps that any number of workers can run in parallel."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import TYPE_CHECKING, Any, ClassVar

from django.db import IntegrityError, transaction

from psychophysics.building.lists import add_lists, lock_unstarted_study, rebuild_lists, set_dropped
from psychophysics.designs.loader import Design, dump_design, parse_design
from psychophysics.designs.schema import CATCH_CONDITION, MAX_TARGETS
from psychophysics.errors import UserError
from psychophysics.frame_storage import reset_incomplete_targets
from psychophysics.hashing import compute_digest
from psychophysics.jobs.definition import JobDefinition, ProgressCallback
from psychophysics.models import Dataset, LabelSource, PendingTarget, Stimulus, Study, Target
from psychophysics.models.bulk import delete_unreferenced_lists

if TYPE_CHECKING:
    from psychophysics.building.planning import StudyPlan

__all__ = [
    "BuildStudy",
    "add_lists",
    "plan_study",
    "rebuild_lists",
    "requires_rebuild",
    "revise_design",
    "set_dropped",
]

MAX_SEED = 2**31 - 1
TARGETS_PER_STEP = 4
FINAL_STEP_ID = "lists"


def plan_study(
    design_toml: str,
    dataset: Dataset,
    slug: str,
    target_count: int | None = None,
    seed: int = 0,
    owner: Any = None,
    study_to_label: Study | None = None,
) -> Study:
    """Create a study and select its targets, which `BuildStudy` then renders.

    Repeating a request returns the same study. `study_to_label` restricts a labelling study to the
    targets of one timed study, and sets its language to that study's.
    """
    design = _parse_requested_design(design_toml, dataset, slug, target_count, seed, study_to_label)
    arguments = (
        dump_design(design),
        dataset.pk,
        seed,
        study_to_label and study_to_label.pk,
        owner and owner.pk,
    )
    request_digest = compute_digest(*arguments)
    if not Study.objects.filter(slug=slug).exists():
        from psychophysics.building.planning import build_study_plan

        plan = build_study_plan(design, dataset, seed, owner, study_to_label)
        study = Study(slug=slug, dataset=dataset, seed=seed, owner=owner, request=request_digest)
        try:
            with transaction.atomic():
                _write_plan(study, plan)
                if study_to_label and (owner is None or study_to_label.is_managed_by(owner)):
                    LabelSource.objects.get_or_create(study=study_to_label, source=study)
                if study_to_label and study_to_label.owner and study_to_label.owner != owner:
                    study.shared_with.add(study_to_label.owner)  # so that its owner can attach it
        except IntegrityError:
            if not Study.objects.filter(slug=slug).exists():
                raise
    study = Study.objects.get(slug=slug)
    if study.request != request_digest:
        raise UserError(
            f"A study named {slug!r} exists, made with another design, data set, count or seed. "
            "Choose another name, or delete that study in the admin."
        )
    return study


def requires_rebuild(study: Study, design_toml: str) -> bool:
    """Return whether `revise_design` would select and render the study's targets again."""
    return _get_rendering_settings(parse_design(design_toml)) != _get_rendering_settings(
        study.design
    )


def revise_design(study: Study, design_toml: str) -> bool:
    """Change the design before launch, and return whether `BuildStudy` must run again."""
    from psychophysics.building.planning import build_study_plan

    new_design, old_design = parse_design(design_toml), study.design
    if study.dataset is None or study.is_rehearsal:
        raise UserError(
            f"{study} was not built from a design of its own, so it has none to change."
        )
    plan = None
    if requires_rebuild(study, design_toml):
        # A labelling study keeps its targets.
        study_to_label = (
            study
            if new_design.targets == old_design.targets and old_design.kind == "labelling"
            else None
        )
        plan = build_study_plan(new_design, study.dataset, study.seed, study.owner, study_to_label)
    else:
        new_design.check_choice_labels(set(study.targets.values_list("category", flat=True)))
    with transaction.atomic():
        lock_unstarted_study(study)
        study.refresh_from_db()
        if plan:
            dropped_annotation_ids = list(
                study.targets.filter(dropped=True).values_list("annotation", flat=True)
            )
            delete_unreferenced_lists(study.pk)
            study.targets.all().delete()
            _write_plan(study, plan)
            if (
                study.targets.filter(role=Target.Role.MAIN)
                .exclude(annotation__in=dropped_annotation_ids)
                .exists()
            ):
                study.targets.filter(annotation__in=dropped_annotation_ids).update(dropped=True)
        else:
            study.design_toml = dump_design(new_design)
            study.save(update_fields=["design_toml"])
            if new_design.lists != old_design.lists and study.state != Study.State.BUILDING:
                rebuild_lists(study)
    return study.state == Study.State.BUILDING


@dataclass(frozen=True)
class BuildStudy(JobDefinition):
    study_id: int

    is_threaded: ClassVar[bool] = True

    @property
    def title(self) -> str:
        return f"Build {Study.objects.get(pk=self.study_id)}"

    def list_pending_steps(self) -> Sequence[str]:
        if not Study.objects.filter(pk=self.study_id, state=Study.State.BUILDING).exists():
            return []
        unrendered_targets = PendingTarget.objects.filter(
            target__study=self.study_id, stimuli__isnull=True
        )
        target_ids = [
            str(pk) for pk in unrendered_targets.order_by("pk").values_list("pk", flat=True)
        ]
        return [
            " ".join(batch) for batch in batched(target_ids, TARGETS_PER_STEP, strict=False)
        ] or [FINAL_STEP_ID]

    def run_step(self, step_id: str, progress: ProgressCallback) -> None:
        from psychophysics.building.rendering import render_target_stimuli

        if step_id == FINAL_STEP_ID:
            return None if reset_incomplete_targets(self.study_id) else self._finish_build()
        target_ids = list(map(int, step_id.split()))
        batch = PendingTarget.objects.filter(pk__in=target_ids, stimuli__isnull=True)
        pending_targets = list(batch.select_related("target__annotation__photo", "target__study"))
        for index, pending_target in enumerate(pending_targets):
            progress(index / len(pending_targets), "Drawing frames")
            study = pending_target.target.study
            batch.filter(pk=pending_target.pk).update(
                stimuli=render_target_stimuli(pending_target, study.design, study.seed)
            )

    @transaction.atomic
    def _finish_build(self) -> None:
        """Insert all stimuli in target order, so that their ids do not depend on the workers."""
        study = Study.objects.select_for_update().get(pk=self.study_id)
        rendered_targets = PendingTarget.objects.filter(target__study=study).order_by("pk")
        if (
            study.state != Study.State.BUILDING
            or rendered_targets.filter(stimuli__isnull=True).exists()
        ):
            return
        Stimulus.objects.bulk_create(
            (
                Stimulus(target_id=pending_target.pk, **fields)
                for pending_target in rendered_targets.iterator()
                for fields in pending_target.stimuli or ()
            ),
            batch_size=200,
        )
        rendered_targets.delete()
        study.targets.filter(stimuli=None).delete()
        if not study.targets.filter(role=Target.Role.MAIN).exists():
            raise UserError(
                "No target allows any of the design's conditions. Check their parameters."
            )
        rebuild_lists(study)
        study.state = Study.State.DRAFT
        study.save(update_fields=["state"])


def _parse_requested_design(
    design_toml: str,
    dataset: Dataset,
    slug: str,
    target_count: int | None,
    seed: int,
    study_to_label: Study | None,
) -> Design:
    Study.check_slug(slug)
    if not 0 <= seed <= MAX_SEED:
        raise UserError(f"The seed is {seed}. Use an integer from 0 to {MAX_SEED}.")
    if target_count is not None and not 1 <= target_count <= MAX_TARGETS:
        raise UserError(f"The number of targets is {target_count}. Use 1 to {MAX_TARGETS:,}.")
    design = parse_design(design_toml)
    if study_to_label and design.kind != "labelling":
        raise UserError("Only a labelling design labels another study's targets. Use `labelling`.")
    if study_to_label and (
        study_to_label.dataset != dataset
        or not study_to_label.is_timed
        or study_to_label.is_rehearsal
    ):
        raise UserError(
            f"{study_to_label} is not a timed study of the data set {dataset}. Name one that is."
        )
    if study_to_label:
        procedure = design.procedure.model_copy(
            update={"language": study_to_label.design.procedure.language}
        )
        design = design.model_copy(update={"procedure": procedure})
    return design.with_targets(count=target_count) if target_count else design


def _get_rendering_settings(design: Design) -> object:
    """Return the settings of `design` that determine its targets and frames."""
    practice_catch_settings = design.lists.practice, design.lists.catch, design.lists.catch_ms
    return (
        design.kind,
        design.canvas,
        design.targets,
        design.trial,
        design.conditions,
        practice_catch_settings,
    )


@transaction.atomic
def _write_plan(study: Study, plan: StudyPlan) -> None:
    study.kind, study.state = plan.design.kind, Study.State.BUILDING
    study.design_toml = dump_design(plan.design)
    study.save()
    selection = plan.selection
    target_specs = [
        *(
            (Target.Role.MAIN, candidate, plan.list_main_conditions(candidate))
            for candidate in selection.main
        ),
        *(
            (Target.Role.PRACTICE, candidate, plan.list_practice_conditions(candidate))
            for candidate in selection.practice
        ),
        *((Target.Role.CATCH, candidate, [CATCH_CONDITION]) for candidate in selection.catch),
    ]
    targets = Target.objects.bulk_create(
        Target(
            study=study,
            annotation_id=candidate.annotation,
            role=role,
            category=candidate.category,
            size=candidate.size,
            box=candidate.box,
        )
        for role, candidate, _ in target_specs
    )
    PendingTarget.objects.bulk_create(
        PendingTarget(target=target, conditions=conditions, donors=plan.get_donor_ids(candidate))
        for target, (_, candidate, conditions) in zip(targets, target_specs, strict=True)
    )
