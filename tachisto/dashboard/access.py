"""Decorators that require a login and access to the study, and safe redirects."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme

from psychophysics.models import Study

ViewFunction = Callable[..., HttpResponseBase]


def require_researcher(view: ViewFunction) -> ViewFunction:
    """Decorate `view` so that it requires an admin login."""
    return admin.site.admin_view(view)  # type: ignore[type-var]


def require_study_access(view: ViewFunction) -> ViewFunction:
    """Call `view(request, study)` for the URL's `slug`, or raise 404 if the user lacks access."""

    @wraps(view)
    def call_with_study(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
        study = get_object_or_404(Study.filter_visible_to(request.user), slug=slug)
        return view(request, study, **arguments)

    return require_researcher(call_with_study)


def redirect_to_next(request: HttpRequest, fallback_url: str) -> HttpResponse:
    """Redirect to the POST parameter `next` if it is a local URL, otherwise to `fallback_url`."""
    next_url = request.POST.get("next", "")
    is_local = next_url.startswith("/") and url_has_allowed_host_and_scheme(
        next_url, allowed_hosts=None
    )
    return redirect(next_url if is_local else fallback_url)
