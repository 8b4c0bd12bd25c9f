"""Delete a model, or its predictions on one study. Only a study's owner changes its results."""

from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet

from models_app.filenames import WEIGHTS
from models_app.jobs.training import discard_checkpoints
from models_app.models import Prediction, TrainedModel
from psychophysics.jobs.queue import cancel_job
from psychophysics.models import Job, Study


def list_model_jobs(model: TrainedModel) -> QuerySet[Job]:
    return Job.filter_active_or_failed().filter(arguments__model_id=model.pk)


def list_own_studies(user: Any) -> QuerySet[Study]:
    """Return the studies that `user` owns. Those without an owner count as a superuser's."""
    is_own = Q(owner=user) | Q(owner=None) if user.is_superuser else Q(owner=user)
    return Study.objects.filter(is_own)


def delete_model(model: TrainedModel, user: Any) -> None:
    """Delete the weights of `model`, and its predictions in the studies of `user`.

    While another user's study has predictions of it, its row remains, marked `is_deleted`, to
    describe them. `is_ready` is cleared, so that a backup does not expect its weights.
    """
    model.require_manager(user, "delete it")
    for job in list_model_jobs(model):
        cancel_job(job)
    discard_checkpoints(model)
    with transaction.atomic():
        TrainedModel.objects.filter(pk=model.pk).update(is_deleted=True, is_ready=False)
        delete_predictions(model, list_own_studies(user))
    default_storage.delete(model.get_storage_path(WEIGHTS))


@transaction.atomic
def delete_predictions(model: TrainedModel, studies: QuerySet[Study]) -> None:
    """Delete the predictions and inspections of `model` in `studies`. The caller checks access."""
    for job in list_model_jobs(model).filter(study__in=studies):
        cancel_job(job)
    model.predictions.filter(stimulus__target__study__in=studies).delete()
    model.inspections.filter(stimulus__target__study__in=studies).delete()
    referenced_model_ids = Prediction.objects.filter(model__is_deleted=True).values("model")
    TrainedModel.objects.filter(is_deleted=True).exclude(pk__in=referenced_model_ids).delete()
