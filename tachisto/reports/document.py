"""Render the dashboard as one self-contained HTML file that works offline."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from PIL import Image

from psychophysics import files
from psychophysics.models import Study
from tachisto.reports.report import Report
from tachisto.reports.results import build_results_context

JPEG_QUALITY = 70


def render_report_document(report: Report, sem: bool = False, layout: str = "") -> str:
    """Render `report`. `sem` and `layout` select the accuracy chart's error bars and panels."""
    return _render_document(
        build_results_context(report, lambda **_: "", sem, _encode_data_url, layout)
    )


def render_error_document(study: Study, message: str) -> str:
    """Render the page that replaces the report of a study whose trials cannot be analysed."""
    return _render_document({"study": study, "error": message})


def _render_document(context: dict[str, Any]) -> str:
    assets = {
        "css": _read_static_file("pages/pages.css") + _read_static_file("dashboard/dashboard.css"),
        "version": settings.VERSION,
        "script": _read_static_file("dashboard/charts.js"),
    }
    return render_to_string("dashboard/document.html", {**context, **assets, "offline": True})


def _read_static_file(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")


def _encode_data_url(file_name: str) -> str:
    jpeg_buffer = BytesIO()
    Image.open(BytesIO(files.read_stored_file(file_name))).save(
        jpeg_buffer, "JPEG", quality=JPEG_QUALITY
    )
    return f"data:image/jpeg;base64,{b64encode(jpeg_buffer.getvalue()).decode()}"
