"""The form that evaluates a model on a study."""

from typing import Any

from django import forms

from models_app.jobs.evaluation import EvaluateModel, check_evaluation_valid, check_study_evaluable
from models_app.jobs.planning import plan_model
from models_app.models import TrainedModel
from models_app.observers.registry import MODEL_SPECS, list_model_entry_points
from psychophysics.admin.fields import convert_to_validation_error
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Study


class EvaluationForm(forms.Form):
    """Accepts no import path, so that only the server's operator decides which code runs."""

    model = forms.ChoiceField()

    def __init__(self, user: Any, study: Study, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.user, self.study = user, study
        self.models = {
            str(model.pk): model for model in TrainedModel.filter_visible_to(user).order_by("name")
        }
        pretrained_kinds = [name for name, spec in MODEL_SPECS.items() if not spec.is_trainable]
        existing_kinds = {model.kind for model in self.models.values()}
        fields: dict[str, Any] = self.fields
        fields["model"].choices = [
            *((pk, model.name) for pk, model in self.models.items()),
            *((f"new {name}", name) for name in pretrained_kinds if name not in existing_kinds),
            *((f"new {name}", f"{name} (plugin)") for name in list_model_entry_points()),
        ]

    def clean_model(self) -> TrainedModel:
        choice = self.cleaned_data["model"]
        with convert_to_validation_error():
            check_study_evaluable(self.study)
            model = self.models.get(choice) or plan_model(choice[4:], owner=self.user)
            check_evaluation_valid(model, self.study)
        return model

    def enqueue_evaluation(self) -> None:
        enqueue_job(
            EvaluateModel(self.cleaned_data["model"].pk, self.study.pk), self.user, self.study
        )
