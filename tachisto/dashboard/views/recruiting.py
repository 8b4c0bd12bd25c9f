"""The Recruiting tab: a study's state, links, recruiter, quota and consent text."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from psychophysics.admin.pages import render_page
from psychophysics.errors import UserError
from psychophysics.models import Participant, Study
from psychophysics.participation import assignment, lifecycle
from psychophysics.participation.progress import count_participants
from psychophysics.participation.texts import get_current_consent, render_markdown
from tachisto.dashboard.access import require_study_access
from tachisto.dashboard.forms.recruiting import RecruitingForm

STATE_BUTTON_LABELS = {
    Study.State.OPEN: "Open",
    Study.State.PAUSED: "Pause",
    Study.State.CLOSED: "Close",
}


@require_study_access
def edit_recruiting(request: HttpRequest, study: Study) -> HttpResponse:
    try:
        lifecycle.check_accepts_participants(study)
    except UserError as error:
        return render_page(request, "recruiting/closed.html", "Recruiting", study=study, why=error)
    assignment.release_timed_out_lists(study)
    base_url = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    # Read these first: validating the form writes the posted values into the settings instance.
    participant_path, consent = lifecycle.build_participant_link(study), get_current_consent(study)
    form = RecruitingForm(request, study)
    state = request.POST.get("state", "")
    try:
        # Invalid settings must not prevent pausing or closing the study.
        if state in (Study.State.PAUSED, Study.State.CLOSED):
            lifecycle.set_state(study, state)
        if form.is_valid():
            form.save_settings(should_open=state == Study.State.OPEN)
            messages.success(request, f"Saved. The quota is {study.trial_lists.count()}.")
            return redirect("study-recruiting", study.slug)
    except UserError as error:
        form.add_error(None, str(error))
    consenting_participants = Participant.objects.filter(study=study).exclude(consent=None)
    return render_page(
        request,
        "recruiting/recruiting.html",
        "Recruiting",
        study=study,
        form=form,
        count=count_participants(study),
        changes=[
            (state, STATE_BUTTON_LABELS[state]) for state in lifecycle.NEXT_STATES[study.state]
        ],
        link=base_url + participant_path,
        is_local=not settings.PUBLIC_URL,
        preview=base_url + lifecycle.build_preview_link(study),
        preview_days=lifecycle.PREVIEW_MAX_AGE_DAYS,
        consent=consent,
        consent_html=render_markdown(consent.text),
        versions=consenting_participants.values("consent__version")
        .annotate(people=Count("pk"))
        .order_by("consent"),
        excluded_by=Study.filter_visible_to(request.user).filter(recruiting__excludes=study),
    )


@require_study_access
def show_consent_text(request: HttpRequest, study: Study, version: str) -> HttpResponse:
    consent_markdown = get_object_or_404(study.consents, version=version).text
    return HttpResponse(consent_markdown, content_type="text/plain; charset=utf-8")
