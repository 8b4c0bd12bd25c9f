"""The Sharing tab."""

from django.http import HttpRequest, HttpResponse

from psychophysics.admin.pages import render_page
from psychophysics.models import Study
from tachisto.dashboard.access import require_study_access
from tachisto.dashboard.forms.sharing import StudySharingForm


@require_study_access
def edit_sharing(request: HttpRequest, study: Study) -> HttpResponse:
    form = StudySharingForm(request, study)
    return form.save_if_submitted() or render_page(
        request,
        "studies/sharing.html",
        "Sharing",
        study=study,
        form=form,
        may_manage=study.is_managed_by(request.user),
    )
