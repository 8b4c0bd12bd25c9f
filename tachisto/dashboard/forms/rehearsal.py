"""The forms that start a rehearsal and request a power analysis."""

from typing import Any

from django import forms

from models_app.models import TrainedModel
from psychophysics.models import Study
from tachisto.simulation.rehearsal import MAX_PARTICIPANTS


class AccuracySourceForm(forms.Form):
    model = forms.ChoiceField(label="Accuracy from", required=False)

    def __init__(self, study: Study, data: Any, **options: Any) -> None:
        super().__init__(data, label_suffix="", **options)
        model_names = TrainedModel.list_evaluated_on(study).values_list("name", flat=True)
        self.set_choices("model", model_names, "The published table")

    def set_choices(self, field_name: str, values: Any, blank_label: str | None = None) -> None:
        choices = [(value, value) for value in values]
        self.fields[field_name].choices = [("", blank_label), *choices] if blank_label else choices  # type: ignore[attr-defined]


class RehearsalForm(AccuracySourceForm):
    participants = forms.IntegerField(min_value=1, max_value=MAX_PARTICIPANTS, initial=24)
    field_order = ("participants", "model")


class PowerForm(AccuracySourceForm):
    condition = forms.ChoiceField()
    baseline = forms.ChoiceField(label="Baseline")
    size = forms.TypedChoiceField(coerce=int, empty_value=None, required=False)
    difference = forms.IntegerField(
        label="Difference, points",
        min_value=1,
        max_value=99,
        required=False,
        widget=forms.NumberInput({"placeholder": "as assumed"}),
    )
    field_order = ("condition", "baseline", "size", "model", "difference")

    def __init__(self, study: Study, data: Any) -> None:
        condition_names = study.design.condition_names
        default_contrast = dict(zip(("condition", "baseline"), condition_names, strict=False))
        super().__init__(study, data or default_contrast, auto_id="power_%s")
        self.set_choices("condition", condition_names)
        self.set_choices("baseline", condition_names)
        self.set_choices("size", study.design.sizes, "All")
