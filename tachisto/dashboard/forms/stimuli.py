"""The filters of the stimulus gallery."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest

from psychophysics.models import Study, Target


class GalleryFilterForm(forms.Form):
    category = forms.ChoiceField(required=False)
    size = forms.ChoiceField(required=False)
    condition = forms.ChoiceField(required=False)
    show = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Main targets"),
            ("practice", "Practice"),
            ("catch", "Catch trials"),
            ("dropped", "Dropped"),
        ],
    )

    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(request.GET, label_suffix="")
        cells = set(study.targets.values_list("category", "size").distinct())
        options: dict[str, list[Any]] = {
            "category": sorted({category for category, _ in cells}),
            "size": sorted({size for _, size in cells if size}),
            "condition": study.design.condition_names,
        }
        for name, values in options.items():
            field: Any = self.fields[name]
            field.choices = [("", "All"), *((value, value) for value in values)]
            if len(values) < 2:
                del self.fields[name]
        self.full_clean()

    def filter_targets(self, targets: QuerySet[Target]) -> QuerySet[Target]:
        lookups = {"category": "category", "size": "size", "condition": "stimuli__condition"}
        criteria = {lookups[key]: value for key in lookups if (value := self.cleaned_data.get(key))}
        target_group = self.cleaned_data.get("show") or Target.Role.MAIN
        criteria |= {"dropped": True} if target_group == "dropped" else {"role": target_group}
        return targets.filter(**criteria)
