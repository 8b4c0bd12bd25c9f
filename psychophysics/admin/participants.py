"""The admin page to find a participant by ID or completion code, and export or erase their data."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.actions import delete_selected
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from psychophysics.admin.base import ResearcherAdmin
from psychophysics.models import Participant, Study
from psychophysics.participation.personal_data import erase_participant, export_personal_data


def download_personal_data(participants: QuerySet[Participant]) -> JsonResponse:
    return JsonResponse(
        [
            export_personal_data(participant)
            for participant in participants.select_related("study", "consent")
        ],
        safe=False,
        json_dumps_params={"indent": 1, "ensure_ascii": False},
        headers={"Content-Disposition": content_disposition_header(True, "participants.json")},
    )


@admin.register(Participant)
class ParticipantAdmin(ResearcherAdmin):
    owned_through = "study"
    list_display = ("__str__", "study", "recruiter_id", "state", "completion_code", "joined")
    list_select_related = ("study",)  # type: ignore[assignment]
    list_filter = ("state",)
    search_fields = ("=recruiter_id", "=completion_code", "=study__slug")
    search_help_text = "A recruiter's ID, a completion code or a study"
    actions = ("delete_selected", "export")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Participant]:
        return super().get_queryset(request).filter(is_simulated=False)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Hide the bulk action from users who manage no study.

        `get_deleted_objects` checks the permission for each row.
        """
        studies = Study.filter_visible_to(request.user).only("owner")
        return obj is not None or any(study.is_managed_by(request.user) for study in studies)

    @admin.action(description="Erase them and their answers", permissions=["delete"])
    def delete_selected(self, request: HttpRequest, participants: QuerySet[Participant]) -> Any:
        return delete_selected(self, request, participants)

    @admin.action(description="Export all that is stored about them")
    def export(self, request: HttpRequest, participants: QuerySet[Participant]) -> JsonResponse:
        return download_personal_data(participants)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Check ownership, for single and bulk deletion, and list no individual answers."""
        for study in {participant.study for participant in objs}:
            study.require_manager(request.user, "erase its participants")
        names = [f"{participant} and their answers" for participant in objs]
        return names, {"participants": len(names)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Participant) -> None:
        erase_participant(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Participant]) -> None:
        for participant in queryset:
            erase_participant(participant)

    def change_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:  # type: ignore[override]
        if participant := self.get_object(request, object_id):
            return redirect("study-participant", participant.study.slug, participant.pk)
        raise Http404
