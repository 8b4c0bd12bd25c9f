"""Render custom pages with the admin site's context."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from psychophysics.models import Job


def render_page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    """Render a template that extends `pages/base.html`, or `pages/study.html` given `study`."""
    if study := context.get("study"):
        context["study_jobs"] = Job.filter_active_or_failed().filter(
            study__in=[study.pk, study.source_study_id]
        )
    return render(
        request, template, {**admin.site.each_context(request), "title": title, **context}
    )
