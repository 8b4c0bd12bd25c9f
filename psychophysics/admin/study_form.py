"""The admin form that creates a study from a design."""

from typing import Any

from django import forms
from django.core.validators import MaxValueValidator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from psychophysics.admin.fields import DesignField, convert_to_validation_error
from psychophysics.admin.pages import render_page
from psychophysics.errors import UserError
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Annotation, Dataset, Study

WHOLE_IMAGE_DESIGN_NAME = "own"
WHOLE_IMAGE_DESIGN_TOML = """\
# Each picture is shown whole, then masked, and people choose its category.
title = "Whole pictures"

[targets]
whole_image = true

[lists]
trials = 160
per_category = 20

[procedure]
answers = "choice"

[[conditions]]
name = "masked"
frames = [{ show = "full", ms = 200 }, { show = "noise-mask", ms = 200 }]
"""


def load_design_templates() -> dict[str, str]:
    from psychophysics.designs.loader import BUILT_IN_DESIGNS, read_built_in_design

    return {name: read_built_in_design(name) for name in BUILT_IN_DESIGNS} | {
        WHOLE_IMAGE_DESIGN_NAME: WHOLE_IMAGE_DESIGN_TOML
    }


class NewStudyForm(forms.Form):
    name = forms.SlugField(
        max_length=50, help_text="Letters, digits, - and _. Participants see it in their link."
    )
    dataset: Any = forms.ModelChoiceField(
        None, label="Data set", to_field_name="name", empty_label=None
    )
    design = forms.ChoiceField(label="Start from")
    labels: Any = forms.ModelChoiceField(
        None,
        required=False,
        to_field_name="slug",
        label="Label the targets of",
        empty_label="Every timed study of the data set",
    )
    targets = forms.IntegerField(
        required=False, min_value=1, help_text="Leave it empty for the design's own count."
    )
    seed = forms.IntegerField(
        initial=0,
        min_value=0,
        max_value=2**31 - 1,
        help_text="The same seed chooses the same targets and makes the same frames.",
    )
    toml = DesignField(required=False)

    def __init__(self, request: HttpRequest) -> None:
        from psychophysics.designs.loader import parse_stored_design

        super().__init__(request.POST if request.method == "POST" else None)
        self.texts = load_design_templates()
        datasets = Dataset.filter_visible_to(request.user).order_by("-created")
        studies = Study.filter_visible_to(request.user).exclude(dataset=None).order_by("-created")
        fields: dict[str, Any] = self.fields
        fields["dataset"].queryset = datasets
        fields["labels"].queryset = studies.filter(kind=Study.Kind.TIMED, rehearsal_of=None)
        titles = {
            name: parse_stored_design(design_toml).title for name, design_toml in self.texts.items()
        }
        choices = {
            name: title if name in (WHOLE_IMAGE_DESIGN_NAME, "labelling") else f"{name}: {title}"
            for name, title in titles.items()
        }
        query_parameters = {
            key: request.GET.get(key, "").replace("\0", "") for key in ("dataset", "copy", "labels")
        }
        study_to_label = fields["labels"].queryset.filter(slug=query_parameters["labels"]).first()
        study_to_copy = studies.filter(slug=query_parameters["copy"]).first()
        source_study = study_to_copy or study_to_label
        dataset_name = (
            source_study.dataset.name
            if source_study and source_study.dataset
            else query_parameters["dataset"]
        )
        dataset = (datasets.filter(name=dataset_name) if dataset_name else datasets).first()
        self.notices = [
            f"There is no study named {slug} that you can use, so nothing was taken from it."
            for slug, study in (
                (query_parameters["copy"], study_to_copy),
                (query_parameters["labels"], study_to_label),
            )
            if slug and not study
        ]
        if dataset_name and not dataset:
            fields["dataset"].empty_label = "Choose a data set"
            self.notices.append(
                f"The data set {dataset_name} is not shared with you. Ask its owner to share it, "
                "or choose another data set, which gives other targets."
            )
        has_boxes = Annotation.objects.filter(photo__dataset=dataset, x__isnull=False).exists()
        initial_design = (
            "labelling" if study_to_label else "A1" if has_boxes else WHOLE_IMAGE_DESIGN_NAME
        )
        if study_to_copy:
            initial_design = "copy"
            self.texts[initial_design], choices[initial_design] = (
                study_to_copy.design_toml,
                f"The design of {study_to_copy}",
            )
        fields["design"].choices = list(choices.items())
        self.initial = {
            "dataset": dataset,
            "design": initial_design,
            "toml": self.texts[initial_design],
        }
        if study_to_copy:
            self.initial["seed"] = study_to_copy.seed
        if study_to_label:
            self.initial |= {"labels": study_to_label, "name": f"{study_to_label.slug[:43]}-labels"}

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Study.objects.filter(slug=name).exists():
            raise forms.ValidationError(f"There is already a study named {name}. Choose another.")
        return name

    def clean_targets(self) -> int | None:
        from psychophysics.designs.schema import MAX_TARGETS

        target_count: int | None = self.cleaned_data["targets"]
        MaxValueValidator(MAX_TARGETS)(target_count or 0)
        return target_count

    def clean_toml(self) -> str:
        from psychophysics.designs.loader import parse_design

        design_toml: str = self.cleaned_data["toml"]
        if not design_toml.strip():
            return self.texts.get(self.cleaned_data.get("design", ""), "")
        with convert_to_validation_error():
            parse_design(design_toml)
        return design_toml


def create_study_view(request: HttpRequest) -> HttpResponse:
    from psychophysics.building.studies import BuildStudy, plan_study

    form = NewStudyForm(request)
    if form.is_valid():
        form_data = form.cleaned_data
        try:
            study = plan_study(
                form_data["toml"],
                form_data["dataset"],
                form_data["name"],
                form_data["targets"],
                form_data["seed"],
                request.user,
                form_data["labels"],
            )
        except UserError as error:
            form.add_error("toml", str(error))
        else:
            enqueue_job(BuildStudy(study.pk), request.user, study)
            return redirect("study-gallery", study.slug)
    return render_page(request, "studies/new.html", "New study", form=form)
