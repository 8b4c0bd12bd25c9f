"""Preload the dashboard's modules, templates and dictionary before the first request."""

import gc
from importlib import import_module

from django.template.loader import get_template


def preload_dashboard() -> None:
    """Preload at the start of a web process, which saves its first request over a second."""
    from psychophysics.scoring.languages import get_language

    import_module("tachisto.reports.results")
    import_module("psychophysics.designs.loader")
    for template_name in ("results", "findings", "chart", "card"):
        get_template(f"dashboard/{template_name}.html")
    get_language("en").load_dictionary()
    # Loading many answers triggers garbage collection, which would traverse all these objects.
    gc.freeze()
