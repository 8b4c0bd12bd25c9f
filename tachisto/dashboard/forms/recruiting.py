"""The form for a study's recruiter, consent text and quota."""

from copy import copy
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest

from psychophysics.models import Recruiting, Study
from psychophysics.participation import assignment, lifecycle
from psychophysics.participation.recruiters import RECRUITER_FIELDS, RECRUITERS


class RecruitingForm(forms.ModelForm[Recruiting]):
    places = forms.IntegerField(
        label="Participant quota",
        min_value=1,
        max_value=assignment.MAX_QUOTA,
    )
    recruiter = forms.ChoiceField(
        choices=[(key, recruiter.label) for key, recruiter in RECRUITERS.items()]
    )

    class Meta:
        model = Recruiting
        fields = (
            *("places", "recruiter", "done_code", "no_consent_code", "unfit_code", "exit_url"),
            *("contact", "idle_minutes", "excludes", "consent"),
        )
        widgets = {  # noqa: RUF012
            "excludes": forms.CheckboxSelectMultiple,
            "exit_url": forms.TextInput({"size": 80}),
            "contact": forms.TextInput({"size": 80}),
        }

    def __init__(self, request: HttpRequest, study: Study) -> None:
        super().__init__(
            request.POST or None,
            instance=Recruiting.get_for_study(study),
            initial={"places": study.trial_lists.count()},
            label_suffix="",
        )
        self.study, self.stored_settings = study, copy(self.instance)
        for name in RECRUITER_FIELDS:
            recruiter_keys = [
                key for key, recruiter in RECRUITERS.items() if name in recruiter.fields
            ]
            self.fields[name].widget.attrs["data-recruiters"] = " ".join(recruiter_keys)
        self.fields["places"].help_text = (
            f"Rounded up to a multiple of {study.lists_per_rotation} for counterbalancing. "
            "Participants who leave or are excluded are replaced."
        )
        other_studies = (
            Study.filter_visible_to(request.user).filter(rehearsal_of=None).exclude(pk=study.pk)
        )
        self.excludable_studies = other_studies.exclude(kind=Study.Kind.IMPORTED).order_by("slug")
        self.fields["excludes"].queryset = self.excludable_studies  # type: ignore[attr-defined]

    def clean_excludes(self) -> list[Study]:
        """Preserve the excluded studies that a colleague selected and this user cannot see."""
        hidden_studies = (
            self.instance.excludes.exclude(pk__in=self.excludable_studies)
            if self.instance.pk
            else []
        )
        return [*self.cleaned_data["excludes"], *hidden_studies]

    def clean(self) -> dict[str, Any]:
        cleaned_data = self.cleaned_data
        if recruiter_key := cleaned_data.get("recruiter"):
            # A value that was not edited belongs to the stored recruiter.
            field_names = {
                *self.changed_data,
                *RECRUITERS[recruiter_key].required_fields,
            } & cleaned_data.keys()
            new_settings = copy(self.stored_settings)
            lifecycle.select_recruiter(
                new_settings, recruiter_key, {name: cleaned_data[name] for name in field_names}
            )
            cleaned_data |= {name: getattr(new_settings, name) for name in RECRUITER_FIELDS}
        return cleaned_data

    def save_settings(self, should_open: bool) -> None:
        with transaction.atomic():
            lifecycle.save_recruiting(self.instance)
            self.save()
            if should_open:
                lifecycle.set_state(self.study, Study.State.OPEN)
        # Outside the transaction, which would block participants' saves while lists are written.
        if "places" in self.changed_data:
            assignment.set_participant_quota(self.study, self.cleaned_data["places"])
