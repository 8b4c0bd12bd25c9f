"""Serve frames over HTTP. A frame's name is its content hash, so it is cached as immutable."""

import re

from django.core.cache.backends.locmem import LocMemCache
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from psychophysics import files
from psychophysics.frame_storage import FRAME_DIRECTORY, list_missing_frames
from psychophysics.models import Study

CONTENT_TYPES = {"jpg": "image/jpeg", "png": "image/png"}
NAME_PATTERN = rf"[0-9a-f]{{64}}\.(?:{'|'.join(CONTENT_TYPES)})"
OPEN_RANGE_PATTERN = re.compile(r"bytes=([0-9]{1,12})-")
CHECK_INTERVAL_S = 60
_complete_studies = LocMemCache("complete-studies", {"TIMEOUT": CHECK_INTERVAL_S})


def has_all_frames(study: Study) -> bool:
    """Whether every frame that `study` shows is in storage.

    A positive result is reused for `CHECK_INTERVAL_S`, or until a local frame directory changes.
    """
    modified_at = None
    if isinstance(default_storage, FileSystemStorage) and default_storage.exists(FRAME_DIRECTORY):
        modified_at = default_storage.get_modified_time(FRAME_DIRECTORY).isoformat()
    cache_key = f"{study.pk}/{study.created.isoformat()}/{modified_at}"
    if cache_key not in _complete_studies:
        if list_missing_frames(study.pk):
            return False
        _complete_studies.set(cache_key, True)
    return True


def get_frame_url(storage_name: str) -> str:
    """Return the URL of a stored frame such as `frames/<hash>.jpg`, faster than `reverse`."""
    return f"/{storage_name}"


@require_safe
def serve_frame(request: HttpRequest, name: str) -> HttpResponse:
    try:
        data = files.read_stored_file(f"frames/{name}")
    except FileNotFoundError:
        raise Http404 from None
    headers = {
        "Content-Type": CONTENT_TYPES[name.rpartition(".")[2]],
        "Cache-Control": "public, max-age=31536000, immutable",
        "Accept-Ranges": "bytes",
        "ETag": f'"{name}"',
    }
    # The player aborts a download when a trial starts, and resumes it with a range request.
    range_match = OPEN_RANGE_PATTERN.fullmatch(request.headers.get("Range", ""))
    if range_match and (start_byte := int(range_match[1])) < len(data):
        headers["Content-Range"] = f"bytes {start_byte}-{len(data) - 1}/{len(data)}"
        data = data[start_byte:]
    headers["Content-Length"] = str(len(data))
    return HttpResponse(data, headers=headers, status=206 if "Content-Range" in headers else 200)
