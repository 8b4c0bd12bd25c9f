"""Manage the labelling studies whose labels enter a study's answer keys."""

from psychophysics.answer_keys.builder import get_study_language
from psychophysics.errors import UserError
from psychophysics.models import LabelSource, Study


def list_labelling_studies(study: Study) -> list[Study]:
    """List the labelling studies whose labels enter the keys of `study`, possibly itself."""
    source_study = study.source_study
    source_ids = {source_study.pk, *source_study.label_sources.values_list("source", flat=True)}
    return [source for source in list_compatible_sources(source_study) if source.pk in source_ids]


def list_label_source_slugs(study: Study) -> list[str]:
    """Return the slugs of the label sources, for a report. A forced choice has none."""
    if not study.design.procedure.response_mode.is_free_text:
        return []
    return [source.slug for source in list_labelling_studies(study)]


def list_compatible_sources(study: Study) -> list[Study]:
    """List every labelling study with the data set and language of `study`, whoever owns it."""
    if study.dataset_id is None:
        return []
    candidates = Study.objects.filter(
        kind=Study.Kind.LABELLING, dataset=study.dataset_id, rehearsal_of=None
    )
    language = get_study_language(study)
    return [
        source for source in candidates.order_by("pk") if get_study_language(source) == language
    ]


def list_dependent_studies(source: Study) -> list[Study]:
    """List the timed studies whose keys use the labels of `source`, whoever owns them."""
    studies = Study.objects.filter(
        label_sources__source=source, kind=Study.Kind.TIMED, rehearsal_of=None
    )
    return [
        study for study in studies.order_by("pk") if source.slug in list_label_source_slugs(study)
    ]


def attach_label_source(study: Study, source: Study) -> str:
    """Add the labels of `source` to the answer keys of `study`, and return a summary."""
    if not study.is_timed or study.is_rehearsal:
        raise UserError(f"{study} is not a timed study, so it uses no labels. Name one that is.")
    if not study.design.procedure.response_mode.is_free_text:
        raise UserError(f"{study} is a forced choice, in which only the category is correct.")
    if source not in list_compatible_sources(study):
        raise UserError(
            f"{source} is not a labelling study with the data set ({study.dataset}) and language "
            f"({get_study_language(study)}) of {study}. Name one that is."
        )
    _, created = LabelSource.objects.get_or_create(study=study, source=source)
    return f"The labels of {source} {'now' if created else 'already'} count in {study}."


def detach_label_source(study: Study, source: Study) -> str:
    """Remove the labels of `source` from the answer keys of `study`, and return a summary."""
    if study.is_rehearsal:
        raise UserError(f"{study} is a rehearsal. Detach {source} from {study.source_study}.")
    deleted_count, _ = study.label_sources.filter(source=source).delete()
    return f"The labels of {source} {'no longer' if deleted_count else 'did not'} count in {study}."
