"""Token-authenticated endpoints for studies, trial tables, reports and export files."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.utils.urls import replace_query_param
from rest_framework.viewsets import ReadOnlyModelViewSet

from psychophysics.errors import UserError
from psychophysics.models import Study
from tachisto.api import serializers
from tachisto.export.downloads import ARCHIVE_NAME, download_export_file


class IgnoreAcceptNegotiation(BaseContentNegotiation):
    """Ignores the Accept header, so a client that requests text/csv still gets JSON errors."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class StudyViewSet(ReadOnlyModelViewSet[Study]):
    """The studies that the token's researcher owns or that are shared with them."""

    queryset = Study.objects.none()
    serializer_class = serializers.StudySerializer
    lookup_field = "slug"
    content_negotiation_class = IgnoreAcceptNegotiation

    def get_queryset(self) -> QuerySet[Study]:
        studies = Study.filter_visible_to(self.request.user)
        return studies.select_related("dataset", "rehearsal_of").order_by("pk")

    @extend_schema(parameters=[serializers.TrialQuery], responses=serializers.TrialPage)
    @action(detail=True, url_path="trials", url_name="trials")
    def list_trials(self, request: Request, slug: str) -> Response:
        """Return one page of the human and model trials. `trials.csv` has all of them."""
        from models_app.trial_table import build_trial_table

        study, query = self.get_object(), _parse_query(serializers.TrialQuery, request)
        table = build_trial_table(study, query["strict"], query["include_excluded"])
        end_offset = query["offset"] + query["limit"]
        page = table.iloc[query["offset"] : end_offset][list(serializers.TrialRow().fields)].astype(
            object
        )
        next_url = replace_query_param(request.build_absolute_uri(), "offset", end_offset)
        return Response(
            {
                "count": len(table),
                "next": next_url if end_offset < len(table) else None,
                "results": page.where(page.notna(), None).to_dict("records"),
            }
        )

    @extend_schema(parameters=[serializers.ReportQuery], responses=OpenApiTypes.OBJECT)
    @action(detail=True, url_path="report", url_name="report")
    def get_report(self, request: Request, slug: str) -> Response:
        """Return the study's statistics, as `tachisto report --json` prints them."""
        from tachisto.reports.report import build_report

        return Response(
            build_report(self.get_object(), **_parse_query(serializers.ReportQuery, request))
        )

    @extend_schema(operation_id="studies_files_list", responses=serializers.File(many=True))
    @action(detail=True, url_path="files", url_name="files")
    def list_files(self, request: Request, slug: str) -> Response:
        """List the export's files. The frames, named in `stimuli.json`, are served here too."""
        from tachisto.export.bundle import ExportBundle

        base_url = request.build_absolute_uri(reverse("api-study-files", args=[slug]))
        file_names = [ARCHIVE_NAME, *ExportBundle(self.get_object()).list_documents()]
        return Response([{"name": name, "url": base_url + name} for name in file_names])

    @extend_schema(
        parameters=[serializers.FileQuery],
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
    )
    def download_file(self, request: Request, slug: str, name: str) -> HttpResponseBase:
        """Stream the export file `name`, such as `trials.csv`, or all files as `export.zip`."""
        return download_export_file(request._request, self.get_object(), name)

    def handle_exception(self, exc: Exception) -> Response:
        return super().handle_exception(NotFound(str(exc)) if isinstance(exc, UserError) else exc)


def _parse_query(serializer_class: type[Serializer[None]], request: Request) -> dict[str, Any]:
    query = serializer_class(data=request.query_params.dict())
    query.is_valid(raise_exception=True)
    return dict(query.validated_data)
