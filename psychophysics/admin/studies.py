"""The admin list and deletion pages for studies."""

from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from psychophysics.admin.base import OwnedAdmin
from psychophysics.admin.pages import render_page
from psychophysics.admin.study_form import create_study_view
from psychophysics.models import Answer, ImportedTrial, Participant, Study
from psychophysics.models.bulk import delete_unreferenced_lists


@admin.register(Study)
class StudyAdmin(OwnedAdmin):
    list_display = (
        "name",
        "kind_label",
        "state",
        "dataset_name",
        "finished",
        "owner",
        "created_date",
    )
    list_select_related = ("owner", "dataset")  # type: ignore[assignment]
    list_filter = ("kind", "state")
    search_fields = ("slug",)
    list_before_template = "studies/above_list.html"  # type: ignore[assignment]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Study]:
        finished_count = Count(
            "participants", filter=Q(participants__state=Participant.State.FINISHED)
        )
        return super().get_queryset(request).annotate(finished=finished_count)

    @admin.display(description="Name", ordering="slug")
    def name(self, study: Study) -> str:
        return study.slug

    @admin.display(description="Kind", ordering="kind")
    def kind_label(self, study: Study) -> str:
        return "Rehearsal" if study.is_rehearsal else study.get_kind_display()

    @admin.display(description="Data set", ordering="dataset__name")
    def dataset_name(self, study: Study) -> str | None:
        return study.dataset.name if study.dataset else None

    @admin.display(description="Finished", ordering="finished")
    def finished(self, study: Any) -> str | None:
        if study.is_imported:
            return None
        return f"{study.finished:,}" + (" simulated" if study.is_rehearsal else "")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Studies"})

    def add_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        return create_study_view(request)

    def change_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:  # type: ignore[override]
        return redirect("study", self.get_object_or_404(request, object_id).slug)

    def delete_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:  # type: ignore[override]
        from psychophysics.answer_keys.label_sources import list_dependent_studies

        study = self.get_object_for_deletion(request, object_id)
        is_submitted = request.method == "POST"
        # The row lock prevents a participant from joining between the check and the deletion.
        with transaction.atomic():
            list(Study.objects.filter(pk=study.pk).select_for_update())
            participant_count = study.participants.count()
            answer_count = Answer.objects.filter(participant__study=study).count()
            answer_count += ImportedTrial.objects.filter(session__study=study).count()
            if is_submitted and (
                not (participant_count or answer_count) or request.POST.get("name") == study.slug
            ):
                delete_unreferenced_lists(study.pk)
                study.delete()
                messages.success(request, f"Deleted {study}.")
                return redirect("admin:psychophysics_study_changelist")
        return render_page(
            request,
            "studies/delete.html",
            f"Delete {study}",
            study=study,
            people=participant_count,
            answers=answer_count,
            refused=is_submitted,
            fed_studies=list_dependent_studies(study),
        )
