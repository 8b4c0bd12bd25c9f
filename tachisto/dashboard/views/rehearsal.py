"""The Rehearsal tab."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from models_app.models import Rehearsal
from psychophysics.admin.pages import render_page
from psychophysics.errors import UserError
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Study
from tachisto.dashboard.access import require_study_access
from tachisto.dashboard.forms.rehearsal import PowerForm, RehearsalForm
from tachisto.simulation.accuracy import get_assumed_accuracy
from tachisto.simulation.rehearsal import RehearseStudy


@require_study_access
def show_rehearsals(request: HttpRequest, study: Study) -> HttpResponse:
    if study.is_rehearsal:
        return redirect("study-rehearsal", study.source_study.slug)
    try:
        get_assumed_accuracy(study)
    except UserError as error:
        return render_page(request, "dashboard/refused.html", "Rehearsal", study=study, why=error)

    form = RehearsalForm(study, request.POST or None)
    if form.is_valid():
        job_definition = RehearseStudy(
            study.pk, form.cleaned_data["participants"], form.cleaned_data["model"]
        )
        try:
            if job_definition.list_pending_steps():
                enqueue_job(job_definition, request.user, study)
                return redirect("study-rehearsal", study.slug)
            form.add_error(None, "That rehearsal has been run already, and is listed here.")
        except UserError as error:
            form.add_error(None, str(error))
    rehearsals = Rehearsal.objects.filter(
        study__in=Study.filter_visible_to(request.user), study__rehearsal_of=study
    )
    return render_page(
        request,
        "dashboard/rehearsal.html",
        f"Rehearsal of {study}",
        study=study,
        form=form,
        rehearsals=rehearsals.select_related("study").order_by("-pk"),
        **(_build_power_context(request, study) if len(study.design.conditions) > 1 else {}),
    )


def _build_power_context(request: HttpRequest, study: Study) -> dict[str, Any]:
    from tachisto.reports.charts import build_power_chart, serialize_chart
    from tachisto.reports.tables import build_power_table, describe_power
    from tachisto.simulation.power import TARGET_POWER, compute_power_curve

    form = PowerForm(study, request.GET)
    if not form.is_valid():
        return {"power_form": form}
    parameters = form.cleaned_data
    try:
        difference = parameters["difference"] and parameters["difference"] / 100
        curve = compute_power_curve(study, **parameters | {"difference": difference})
    except UserError as error:
        form.add_error(None, str(error))
        return {"power_form": form}
    chart = build_power_chart(f"{study}-power", curve, TARGET_POWER)
    return {
        "power_form": form,
        "power_summary": describe_power(curve),
        "curve": curve,
        "table": build_power_table(curve),
        "charts": {"power": serialize_chart(chart)} if chart else {},
    }
