"""Stream an export over HTTP while it is generated, for the Export tab and the API."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from psychophysics.errors import UserError
from psychophysics.models import Study
from tachisto.export.packing import stream_zip

CONTENT_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".jpg": "image/jpeg",
    ".json": "application/json",
    ".png": "image/png",
    ".zip": "application/zip",
}
ARCHIVE_NAME = "export.zip"


def download_export_file(request: HttpRequest, study: Study, name: str) -> StreamingHttpResponse:
    """Stream the export file `name` of `study`, or all files if `name` is `export.zip`."""
    from tachisto.export.bundle import ExportBundle

    try:
        export = ExportBundle(
            study, include_recruiter_ids=_is_option_enabled(request, "recruiter_ids")
        )
        if name == ARCHIVE_NAME:
            frames = {} if _is_option_enabled(request, "no_frames") else export.list_frames()
            return _build_attachment_response(
                stream_zip(export.list_documents() | frames, study.slug), study, name
            )
        files = export.list_frames(name) if name.startswith("frames/") else export.list_documents()
        if name not in files:
            raise UserError(f"The export of {study.slug} has no file {name!r}.")
        return _build_attachment_response(files[name](), study, name)
    except UserError as error:
        raise Http404(str(error)) from error


def _is_option_enabled(request: HttpRequest, option: str) -> bool:
    return request.GET.get(option, "").lower() in ("1", "true", "on")


def _build_attachment_response(
    chunks: Iterable[bytes], study: Study, name: str
) -> StreamingHttpResponse:
    path = PurePosixPath(name)
    disposition = content_disposition_header(True, f"{study.slug}-{path.name}")
    return StreamingHttpResponse(
        chunks,
        content_type=CONTENT_TYPES.get(path.suffix, "text/plain; charset=utf-8"),
        headers={"Content-Disposition": disposition, "Cache-Control": "private, no-store"},
    )
