"""The Design tab: edit a study's design until the first participant joins."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from psychophysics.admin.fields import DesignField
from psychophysics.admin.pages import render_page
from psychophysics.errors import UserError
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Dataset, Study
from tachisto.dashboard.access import require_study_access


class DesignForm(forms.Form):
    toml = DesignField()


def _get_read_only_reason(request: HttpRequest, study: Study) -> str:
    if study.is_rehearsal:
        return "A rehearsal keeps the design that its study had when it was made."
    if not study.is_managed_by(request.user):
        return f"Only the owner of {study} can change its design."
    if study.is_frozen:
        return "A participant has joined, so this design is frozen."
    # A new design could expose any other photo of the data set.
    if not Dataset.filter_visible_to(request.user).filter(pk=study.dataset_id or 0).exists():
        return f"To change this design, ask the owner of {study.dataset} to share that data set."
    return ""


@require_study_access
def edit_design(request: HttpRequest, study: Study) -> HttpResponse:
    from psychophysics.building.studies import BuildStudy, requires_rebuild, revise_design

    if not study.dataset_id:
        raise Http404
    if request.method == "POST":
        study.require_manager(request.user, "change its design")
    needs_confirmation = False
    read_only_reason = _get_read_only_reason(request, study)
    form = DesignForm(
        request.POST if request.method == "POST" else None,
        initial={"toml": study.design_toml},
    )
    if form.is_valid():
        try:
            if read_only_reason:
                raise UserError(f"Nothing was saved. {read_only_reason}")
            toml = form.cleaned_data["toml"]
            is_protected = study.state == Study.State.OPEN and "take_offline" not in request.POST
            if is_protected and requires_rebuild(study, toml):
                needs_confirmation = True
            elif revise_design(study, toml):
                enqueue_job(BuildStudy(study.pk), request.user, study)
                messages.success(request, "Saved. The study is being built again.")
                return redirect("study-gallery", study.slug)
            else:
                messages.success(request, "Saved. The frames stay as they are.")
                return redirect("study-design", study.slug)
        except UserError as error:
            study.refresh_from_db()
            form.add_error("toml", str(error))
    return render_page(
        request,
        "studies/design.html",
        "Design",
        study=study,
        form=form,
        fixed=read_only_reason,
        needs_confirmation=needs_confirmation,
    )
