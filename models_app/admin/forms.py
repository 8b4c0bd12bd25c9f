"""The forms that train, import and evaluate a model."""

from typing import Any

from django import forms

from models_app.filenames import WEIGHTS
from models_app.jobs.evaluation import check_evaluation_valid
from models_app.jobs.planning import plan_model
from models_app.jobs.transfer import check_file_size, import_model
from models_app.observers.registry import MODEL_SPECS, TIMM_PREFIX, get_model_spec
from psychophysics.admin.fields import convert_to_validation_error
from psychophysics.errors import UserError
from psychophysics.models import Dataset, Study

NAME_HELP = "What results call it. If the name is taken, it becomes NAME@2."


class ModelTrainingForm(forms.Form):
    kind = forms.ChoiceField(
        label="Model",
        choices=[
            *(
                (name, f"{name} · {kind.summary}")
                for name, kind in MODEL_SPECS.items()
                if kind.is_trainable
            ),
            (TIMM_PREFIX, "A timm backbone with a trained head"),
        ],
    )
    backbone = forms.CharField(
        required=False, max_length=140, help_text="For timm: a name such as resnet50.a1_in1k."
    )
    dataset = forms.ModelChoiceField(Dataset.objects.none(), label="Data set", empty_label=None)
    photos = forms.IntegerField(
        required=False, min_value=1, label="At most this many photos", help_text="For a quick try."
    )
    study = forms.ModelChoiceField(
        Study.objects.none(),
        required=False,
        label="Then evaluate it on",
        empty_label="No study yet",
        help_text="The photos that this study shows are left out of the training.",
    )
    recipe = forms.ChoiceField(
        choices=[
            ("quick", "quick · a frozen backbone"),
            ("paper", "paper · end to end, for a GPU"),
        ],
        help_text="For CATNet and its ablations.",
    )
    name = forms.CharField(required=False, max_length=150, help_text=NAME_HELP)
    seed = forms.IntegerField(min_value=0, max_value=2**31 - 1, initial=0)
    changes = forms.CharField(
        required=False,
        max_length=2000,
        label="Other settings",
        help_text="Such as: epochs=12 retina=true",
    )

    def __init__(self, user: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user
        fields: dict[str, Any] = self.fields
        fields["dataset"].queryset = Dataset.filter_visible_to(user).order_by("name")
        studies = Study.filter_visible_to(user).filter(kind=Study.Kind.TIMED, rehearsal_of=None)
        fields["study"].queryset = studies.order_by("slug")

    def clean(self) -> None:
        if self.errors:
            return
        cleaned_data = self.cleaned_data
        kind_name, study = cleaned_data["kind"], cleaned_data["study"]
        if kind_name == TIMM_PREFIX and not cleaned_data["backbone"]:
            raise forms.ValidationError({"backbone": "Name the backbone."})
        kind_name += (
            cleaned_data["backbone"].removeprefix(TIMM_PREFIX) if kind_name == TIMM_PREFIX else ""
        )
        with convert_to_validation_error():
            overrides = dict(_parse_assignments(cleaned_data["changes"]))
            if get_model_spec(kind_name).has_recipes:
                overrides.setdefault("recipe", cleaned_data["recipe"])
            self.model = plan_model(
                kind_name,
                cleaned_data["dataset"],
                overrides=overrides,
                seed=cleaned_data["seed"],
                name=cleaned_data["name"],
                excluded_studies=[study] if study else [],
                max_photos=cleaned_data["photos"],
                owner=self.user,
            )
            try:
                if study:
                    check_evaluation_valid(self.model, study)
            except UserError:
                if self.model.is_new:
                    self.model.delete()
                raise


def _parse_assignments(text: str) -> list[tuple[str, str]]:
    assignments = [token.partition("=") for token in text.replace(",", " ").split()]
    if not all(name and value for name, _, value in assignments):
        raise UserError("Write each of the other settings as NAME=VALUE, without spaces.")
    return [(name, value) for name, _, value in assignments]


class ModelImportForm(forms.Form):
    prefix = "import"

    description = forms.FileField(label="model.json")
    weights = forms.FileField(label=WEIGHTS)
    name = forms.CharField(required=False, max_length=150, help_text=NAME_HELP)

    def __init__(self, user: Any, *args: Any) -> None:
        super().__init__(*args)
        self.user = user

    def clean(self) -> None:
        if self.errors:
            return
        description, weights = self.cleaned_data["description"], self.cleaned_data["weights"]
        with convert_to_validation_error():
            check_file_size("model.json", description.size)
            check_file_size(WEIGHTS, weights.size)
            name = self.cleaned_data["name"]
            self.model = import_model(description.read(), weights.read(), name, self.user)
