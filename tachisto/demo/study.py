"""Build and open a short version of experiment A1, rehearse it, and evaluate both models."""

from django.contrib.auth.models import User

from models_app.jobs.evaluation import EvaluateModel
from models_app.jobs.planning import find_model, list_study_photos, plan_model
from models_app.models import TrainedModel
from psychophysics.building.studies import BuildStudy, plan_study, rebuild_lists
from psychophysics.jobs.queue import enqueue_job
from psychophysics.jobs.terminal import run_in_terminal
from psychophysics.models import Annotation, Dataset, Job, Study, Target
from psychophysics.participation.assignment import set_participant_quota
from psychophysics.participation.lifecycle import set_state
from tachisto.demo.registry import choose_free_name, find_demo_row, register_demo_row
from tachisto.simulation.rehearsal import rehearse_study

MODEL_KINDS = ("cortex", "catnet")
MAX_TRAINING_PHOTOS = 300
SIMULATED_PARTICIPANT_COUNT = 48
ROTATION_COUNT = 8
DESIGN_TOML = """
extends = "A1"

[lists]
trials = 16
practice = 2
catch = 1
"""


def open_demo_study(
    dataset: Dataset, training_dataset: Dataset, target_count: int, owner: User
) -> Study:
    study = find_demo_row(Study, str(dataset.pk))
    if study is None:
        # At least half of a small data set is left to train on.
        max_targets = (
            target_count
            if training_dataset != dataset
            else min(target_count, dataset.photos.count() // 2)
        )
        slug = choose_free_name(dataset.name, lambda name: Study.objects.filter(slug=name))
        study = plan_study(DESIGN_TOML, dataset, slug, max(max_targets, 1), owner=owner)
        register_demo_row(study, str(dataset.pk))
    run_in_terminal(BuildStudy(study.pk))
    study.refresh_from_db()
    if study.state == Study.State.DRAFT:
        _drop_untrainable_targets(study, training_dataset)
        set_participant_quota(study, ROTATION_COUNT * study.lists_per_rotation)
        set_state(study, Study.State.OPEN)
    return study


def _drop_untrainable_targets(study: Study, training_dataset: Dataset) -> None:
    """Drop the main targets whose category is in no training photo outside `study`."""
    training_annotations = Annotation.objects.filter(
        photo__dataset=training_dataset, is_crowd=False
    ).exclude(photo__sha256__in=list_study_photos(study).values("sha256"))
    main_targets = study.targets.filter(role=Target.Role.MAIN, dropped=False)
    if main_targets.exclude(category__in=training_annotations.values("category")).update(
        dropped=True
    ):
        rebuild_lists(study)


def get_or_create_rehearsal(study: Study) -> Study:
    return study.rehearsals.order_by("pk").first() or rehearse_study(
        study, SIMULATED_PARTICIPANT_COUNT
    )


def enqueue_evaluations(study: Study, training_dataset: Dataset, owner: User) -> list[Job]:
    models = (_get_or_plan_model(kind, study, training_dataset, owner) for kind in MODEL_KINDS)
    evaluations = (EvaluateModel(model.pk, study.pk) for model in models)
    return [
        enqueue_job(evaluation, owner, study)
        for evaluation in evaluations
        if evaluation.list_pending_steps()
    ]


def _get_or_plan_model(
    kind: str, study: Study, training_dataset: Dataset, owner: User
) -> TrainedModel:
    key = f"{kind} {study.pk}"
    if model := find_demo_row(TrainedModel, key):
        return model
    # A name refers to its newest model, so sharing a real model's name would hide that model.
    name = choose_free_name(f"demo-{kind}", find_model) if find_model(kind) else kind
    model = plan_model(
        kind,
        training_dataset,
        name=name,
        excluded_studies=[study],
        max_photos=MAX_TRAINING_PHOTOS,
        owner=owner,
    )
    register_demo_row(model, key)
    return model
