"""The admin page that renames a category of a data set."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from psychophysics.admin.pages import render_page
from psychophysics.datasets.renaming import MAX_CATEGORY_LENGTH, rename_category
from psychophysics.errors import UserError
from psychophysics.models import Dataset


class RenameCategoryForm(forms.Form):
    old_name = forms.CharField(label="Category", strip=False, widget=forms.Select)
    new_name = forms.CharField(max_length=MAX_CATEGORY_LENGTH)
    merge = forms.BooleanField(
        required=False,
        label="Merge it, if a category has the new name",
        help_text="A merge cannot be undone.",
    )


def rename_category_view(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset.filter_visible_to(request.user), pk=dataset_id)
    dataset.require_manager(request.user, "rename its categories")
    form = RenameCategoryForm(request.POST if request.method == "POST" else None)
    form.fields["old_name"].widget.choices = [
        (name, f"{name} ({count:,})") for name, count in sorted(dataset.categories.items())
    ]
    if form.is_valid():
        try:
            messages.success(request, rename_category(dataset, **form.cleaned_data))
        except UserError as error:
            form.add_error(None, str(error))
        else:
            return redirect("admin:psychophysics_dataset_change", dataset.pk)
    return render_page(
        request, "datasets/rename.html", "Rename a category", dataset=dataset, form=form
    )
