"""The Export tab."""

from django.http import HttpRequest, HttpResponse

from psychophysics.admin.pages import render_page
from psychophysics.models import Study
from tachisto.dashboard.access import require_study_access


@require_study_access
def show_export(request: HttpRequest, study: Study) -> HttpResponse:
    from tachisto.export.bundle import ExportBundle

    file_names = (
        [] if study.state == Study.State.BUILDING else list(ExportBundle(study).list_documents())
    )
    return render_page(request, "exporting/export.html", "Export", study=study, files=file_names)
