"""Add a snapshot to each POST form that the admin renders, and check it when the form is posted."""

import time
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from secrets import token_urlsafe
from typing import Any

from django.contrib.messages.storage.cookie import CookieStorage
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.html import format_html

from tachisto.dashboard.views.errors import render_error_page
from tachisto.middleware.form_guard import snapshots, submissions
from tachisto.middleware.form_guard.parsing import find_post_forms
from tachisto.middleware.form_guard.snapshots import Snapshot

CONFLICT_MESSAGE = "Someone saved a change after you opened this page, perhaps you in another tab."
EXPIRED_MESSAGE = f"This page was opened more than {submissions.RETENTION.days} days ago."
NEW_LOGIN_MESSAGE = "You logged in again after you opened this page."
LOGGED_OUT_MESSAGE = (
    "Nothing was saved, as you are logged out. Log in from another tab, then reload this."
)
NOT_FOUND_MESSAGE = (
    "Nothing was saved. What this form changes was deleted, or is no longer shared with you."
)
PENDING_MESSAGE = (
    "This form was already submitted and has not finished. Reload this page to check again."
)


class FormGuardMiddleware:
    """Must be the last middleware: it calls `get_response` again to re-render a form."""

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> Any:
        if not request.path_info.startswith("/admin/") or not request.accepts("text/html"):
            return self.get_response(request)
        snapshot = snapshots.read_snapshot(request.POST)
        if snapshot is None:
            return _add_snapshots(request, self.get_response(request))
        edits = snapshots.list_edits(snapshot.baseline, request.POST)
        request.unsaved_edits = edits  # type: ignore[attr-defined]
        if snapshot.user_id != request.user.pk:
            if edits:
                return render_error_page(request, "Logged out", LOGGED_OUT_MESSAGE, status=403)
            return self.get_response(request)
        try:
            response = submissions.run_once(request, lambda: self._submit_form(request, snapshot))
        except submissions.SubmissionPendingError:
            return render_error_page(request, "Still working", PENDING_MESSAGE, status=409)
        if response.status_code == 404:
            return render_error_page(request, "Not found", NOT_FOUND_MESSAGE, status=404)
        return response

    def _submit_form(self, request: HttpRequest, snapshot: Snapshot) -> Any:
        # An older submission's record may have expired, so a duplicate would go undetected.
        if time.time() - snapshot.created_s > submissions.RETENTION.total_seconds():
            if page := self._restore_form(request, snapshot, EXPIRED_MESSAGE):
                return page
            return render_error_page(request, "Page expired", EXPIRED_MESSAGE, status=409)
        if snapshot.baseline and not snapshot.is_creation:
            with submissions.lock_page(snapshot.page_path):
                if page := self._restore_form(request, snapshot, CONFLICT_MESSAGE):
                    return page
                response = self.get_response(request)
        else:
            response = self.get_response(request)
        if response.status_code == 403 and not hasattr(request, "csrf_processing_done"):
            return self._restore_form(request, snapshot, NEW_LOGIN_MESSAGE) or response
        return _add_snapshots(request, response, snapshot)

    def _restore_form(self, request: HttpRequest, snapshot: Snapshot, reason: str) -> Any:
        """Re-render the form's page from current data, with `reason` and the user's edits.

        Return None if the form no longer exists, or if `reason` is CONFLICT_MESSAGE and there is no
        conflict.
        """
        page_request = _build_page_request(request, snapshot)
        page = self.get_response(page_request)
        if page.status_code != 200 or not submissions.is_html_page(page):
            return None
        html = page.text
        form = next(
            (
                candidate
                for candidate in find_post_forms(html)
                if candidate.key == snapshot.form_key
            ),
            None,
        )
        if form is None:
            return None
        conflicts = snapshots.find_conflicts(snapshot.baseline, form.fields, request.POST)
        if reason == CONFLICT_MESSAGE and not conflicts:
            return None
        context = {
            "reason": reason,
            "conflicts": conflicts,
            "edits": snapshots.merge_edits(snapshot.baseline, form.fields, request.POST),
            "has_files": bool(request.FILES),
            "page_url": page_request.get_full_path(),
        }
        notice = render_to_string("pages/conflict.html", context)
        page.content = html[: form.content_offset] + notice + html[form.content_offset :]
        _add_snapshots(page_request, page).status_code = 409
        return page


def _build_page_request(request: HttpRequest, snapshot: Snapshot) -> HttpRequest:
    environ = request.META | {
        "REQUEST_METHOD": "GET",
        "PATH_INFO": snapshot.page_path,
        "QUERY_STRING": snapshot.page_query,
        "CONTENT_TYPE": "",
        "CONTENT_LENGTH": "0",
        "wsgi.input": BytesIO(),
    }
    page_request: Any = WSGIRequest(environ)
    page_request.user, page_request.session = request.user, request.session
    # Separate storage, so that the user's pending messages are not consumed.
    page_request._messages = CookieStorage(page_request)
    return page_request


def _add_snapshots(
    request: HttpRequest, response: Any, posted_snapshot: Snapshot | None = None
) -> Any:
    """Insert a snapshot into each POST form of `response`. `posted_snapshot` is the request's."""
    if not (submissions.is_html_page(response) and request.user.is_staff):
        return response
    html = response.text
    url_name = request.resolver_match and request.resolver_match.url_name
    page_snapshot = posted_snapshot or Snapshot(
        nonce="",
        created_s=0,
        user_id=request.user.pk or 0,
        page_path=request.META["PATH_INFO"],
        page_query=request.META.get("QUERY_STRING", ""),
        form_key="",
        baseline={},
        is_creation=(url_name or "").endswith("_add"),
    )
    html_fragments, offset = [], 0
    for form in find_post_forms(html):
        baseline = snapshots.build_baseline(form.fields)
        if request.method == "POST" and (
            posted_snapshot is None or form.key == posted_snapshot.form_key
        ):
            # A bound form shows what was typed, not what is stored.
            baseline = page_snapshot.baseline
        snapshot = replace(
            page_snapshot,
            nonce=token_urlsafe(12),
            created_s=int(time.time()),
            form_key=form.key,
            baseline=baseline,
        )
        field = format_html(
            '<input type="hidden" name="{}" value="{}" autocomplete="off">',
            snapshots.FIELD_NAME,
            snapshot.sign(),
        )
        html_fragments += [html[offset : form.content_offset], field]
        offset = form.content_offset
    if html_fragments:
        response.content = "".join([*html_fragments, html[offset:]])
    return response
