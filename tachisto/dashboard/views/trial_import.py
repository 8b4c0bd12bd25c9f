"""Upload trials that were collected elsewhere, and remove them again."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_POST

from psychophysics.admin.pages import render_page
from psychophysics.errors import UserError
from psychophysics.models import Study
from tachisto.dashboard.access import require_researcher, require_study_access
from tachisto.dashboard.forms.trial_import import (
    NO_COLUMN,
    TrialImportForm,
)


@require_researcher
def upload_trials(request: HttpRequest) -> HttpResponse:
    from psychophysics.trial_import.importer import import_trials

    studies = (
        Study.filter_visible_to(request.user)
        .filter(rehearsal_of=None)
        .exclude(kind=Study.Kind.LABELLING)
    )
    slug = request.GET.get("study", "")
    form = TrialImportForm(
        request.POST or None, request.FILES or None, initial={"slug": slug}, label_suffix=""
    )
    if "preview" in request.POST:
        return _render_preview(request, form)
    if form.is_valid():
        try:
            summary = import_trials(**form.get_options(), owner=request.user)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, " ".join(summary.format_lines()))
            return redirect("study", summary.study.slug)
    existing_study = studies.filter(slug=slug).first()
    observers = existing_study and existing_study.imported_sessions.values(
        "observer", "kind"
    ).annotate(count=Count("trials"))
    return render_page(
        request,
        "scoring/import.html",
        "Import trials",
        form=form,
        slugs=studies.order_by("slug").values_list("slug", flat=True),
        joined=existing_study,
        can_remove=existing_study and existing_study.is_managed_by(request.user),
        observers=sorted(observers or (), key=lambda row: row["observer"]),
    )


def _render_preview(request: HttpRequest, form: TrialImportForm) -> JsonResponse:
    """Return a dry run of the import as JSON, for the script that holds the selected files."""
    from psychophysics.trial_import.preview import build_preview

    is_valid = form.is_valid()
    errors = [
        f"{form[name].label}: {' '.join(map(str, form.errors[name]))}" for name in form.errors
    ]
    preview = None
    if "files" in form.cleaned_data:
        preview = build_preview(**form.get_options(), owner=request.user)
    context = {"preview": preview, "errors": errors, "no_column": NO_COLUMN}
    return JsonResponse(
        {
            "html": render_to_string("scoring/import_preview.html", context),
            "can_import": is_valid and preview is not None and not preview.error,
        }
    )


@require_study_access
@require_POST
def remove_imported_trials(request: HttpRequest, study: Study) -> HttpResponse:
    from psychophysics.trial_import.session_storage import delete_expired_sessions, discard_sessions

    study.require_manager(request.user, "remove its imported trials")
    observer_names = request.POST.getlist("observer")
    discard_sessions(study.imported_sessions.filter(observer__in=observer_names))
    delete_expired_sessions()
    messages.success(request, f"Removed the imported trials of {len(observer_names)} observers.")
    return redirect(f"{reverse('import-trials')}?study={study.slug}")
