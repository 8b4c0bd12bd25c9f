"""The content of provenance.json: a study's data sources, models and library versions."""

from importlib.metadata import version
from typing import Any

from django.conf import settings

from models_app.models import TrainedModel
from psychophysics.answer_keys.label_sources import list_labelling_studies
from psychophysics.models import Study

FORMAT_VERSION = 1
LIBRARIES = ("django", "numpy", "pandas", "pillow", "rapidfuzz", "scipy", "simplemma")


def build_provenance(study: Study) -> dict[str, Any]:
    sessions = study.imported_sessions.order_by("pk")
    return {
        "export_format": FORMAT_VERSION,
        "study": study.slug,
        "kind": study.kind,
        "rehearsal_of": study.rehearsal_of and study.rehearsal_of.slug,
        "seed": study.seed if study.dataset else None,
        "dataset": study.dataset and {"name": study.dataset.name, "credit": study.dataset.credit},
        "labelling_studies": [source.slug for source in list_labelling_studies(study)],
        "imported": list(sessions.values("observer", "kind", "source")),
        "models": [
            {
                "name": model.name,
                "kind": model.kind,
                "dataset": model.dataset and model.dataset.name,
                "seed": model.seed,
                "settings": model.settings,
                "provenance": model.provenance,
                "caveat": model.caveat,
            }
            for model in TrainedModel.list_evaluated_on(study)
        ],
        "versions": {"tachisto": settings.VERSION, **{name: version(name) for name in LIBRARIES}},
    }
