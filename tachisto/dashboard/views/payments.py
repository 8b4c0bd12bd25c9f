"""The Payments page: the pay list, bulk approval, bonuses and the import of submissions."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from psychophysics.admin.pages import render_page
from psychophysics.errors import UserError
from psychophysics.models import Recruiting, Study, Submission
from psychophysics.participation import payments
from psychophysics.participation.submissions import MAX_FILE_BYTES, import_submissions
from tachisto.dashboard.access import require_study_access
from tachisto.dashboard.forms.payments import BonusForm


@require_study_access
def show_payments(request: HttpRequest, study: Study) -> HttpResponse:
    form = BonusForm(request.GET if "amount" in request.GET else None, label_suffix="")
    bonus_lines = None
    if form.is_valid():
        is_for_unfinished = form.cleaned_data["recipients"] == "unfinished"
        bonus_lines = payments.list_bonus_lines(
            study, form.cleaned_data["amount"], is_for_unfinished
        )
    statuses = Submission.objects.filter(participant__study=study).values_list("status")
    return render_page(
        request,
        "recruiting/payments.html",
        "Payments",
        study=study,
        form=form,
        bonus_lines=bonus_lines,
        ids_to_approve=payments.list_ids_to_approve(study),
        status_counts=statuses.annotate(Count("pk")).order_by("status"),
        uses_prolific=Recruiting.get_for_study(study).recruiter == "prolific"
        or study.participants.filter(recruiter="prolific").exists(),
        can_import=study.is_managed_by(request.user),
    )


@require_study_access
def download_pay_list(request: HttpRequest, study: Study) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{study.slug}-pay.csv")
    return StreamingHttpResponse(
        payments.stream_pay_list(study),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


@require_study_access
@require_POST
def upload_submissions(request: HttpRequest, study: Study) -> HttpResponse:
    study.require_manager(request.user, "import its submissions")
    if file := request.FILES.get("file"):
        try:
            content = file.read(MAX_FILE_BYTES + 1)
            messages.success(
                request, str(import_submissions(study, content, file.name or "The file"))
            )
        except UserError as error:
            messages.error(request, str(error))
    else:
        messages.error(request, "No file was chosen. Choose Prolific's CSV export.")
    return redirect("study-payments", study.slug)
