"""Reject a request whose Content-Length exceeds the limit, before its body is read."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from psychophysics.datasets.limits import MAX_UPLOAD_BYTES, MIB

MAX_ANONYMOUS_BYTES = MIB
Handler = Callable[[HttpRequest], HttpResponse]


def reject_large_bodies(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        content_length = request.META.get("CONTENT_LENGTH", "")
        if content_length.isdecimal() and int(content_length) > MAX_ANONYMOUS_BYTES:
            max_bytes = MAX_UPLOAD_BYTES if request.user.is_staff else MAX_ANONYMOUS_BYTES
            if int(content_length) > max_bytes:
                detail = f"A request may have at most {max_bytes // MIB:,} MiB."
                return JsonResponse({"code": "too-large", "detail": detail}, status=413)
        return get_response(request)

    return middleware
