"""The base class and model look-ups of the management commands."""

import sys
from pathlib import Path

from models_app.jobs.planning import find_model, plan_model
from models_app.models import TrainedModel
from psychophysics.errors import UserError
from psychophysics.jobs.definition import JobDefinition
from psychophysics.management.base import JobCommand, get_by_name_or_error
from psychophysics.models import Study


class ModelCommand(JobCommand):
    def start_model_job(
        self,
        model: TrainedModel,
        definition: JobDefinition,
        queue: bool,
        study: Study | None = None,
    ) -> bool:
        """Start the job, and delete a new `model` if the job fails before its first epoch."""
        try:
            return self.start_job(definition, queue, study)
        except UserError:
            if model.is_new:
                TrainedModel.objects.filter(pk=model.pk, is_ready=False, curves=[]).delete()
            raise


def get_model_by_name(name: str) -> TrainedModel:
    model = find_model(name) or get_by_name_or_error(TrainedModel, name=name.removesuffix("@1"))
    if model.is_deleted:
        raise UserError(f"The model {name} was deleted. Train or import it again.")
    return model


def get_or_plan_model(name: str) -> TrainedModel:
    """Return the trained model `name`, or create the row of a model that needs no training."""
    from models_app.observers.registry import get_model_spec

    sys.path.append(str(Path.cwd()))  # to import a custom class from the working directory
    existing_model = find_model(name)
    if "@" in name or (existing_model and existing_model.kind != name):
        return get_model_by_name(name)
    spec = get_model_spec(name)
    if spec.is_trainable:
        return existing_model or plan_model(name)
    if spec.defaults.get("path") == name:
        from models_app.observers.custom import compute_source_version

        return plan_model(name, overrides={"version": compute_source_version(name)})
    return plan_model(name)
