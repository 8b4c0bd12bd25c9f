"""The Answer keys tab: the labels of each target, label sources and synonyms."""

from collections import defaultdict
from dataclasses import dataclass

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from psychophysics.admin.pages import render_page
from psychophysics.csv_io import MAX_TABLE_BYTES
from psychophysics.errors import UserError
from psychophysics.models import Study
from psychophysics.participation.assignment import sync_lists_with_exclusions
from tachisto.dashboard.access import require_study_access
from tachisto.dashboard.target_images import get_target_images

TARGETS_PER_PAGE = 24


@dataclass(frozen=True)
class LabelSourceRow:
    source: Study
    is_attached: bool
    is_visible: bool


@require_study_access
def show_answer_keys(request: HttpRequest, study: Study) -> HttpResponse:
    from psychophysics.trial_table.builder import TrialTableBuilder

    key_builder = TrialTableBuilder(study).keys
    target_keys = key_builder.list_main_target_keys()
    category = request.GET.get("category", "")
    filtered_keys = [
        key
        for key in target_keys
        if category in ("", key.category)
        and (key.missing_labeller_count or "needy" not in request.GET)
    ]
    page = Paginator(filtered_keys, TARGETS_PER_PAGE).get_page(request.GET.get("page"))
    images = get_target_images(study, (key.target_id for key in page))
    synonyms_by_category = defaultdict(list)
    for category_name, word in sorted(study.synonyms.values_list("category", "word")):
        synonyms_by_category[category_name].append(word)
    can_manage = study.is_managed_by(request.user)
    return render_page(
        request,
        "scoring/keys.html",
        "Answer keys",
        study=study,
        keys=key_builder,
        targets=len(target_keys),
        complete=sum(not key.missing_labeller_count for key in target_keys),
        needed=sum(key.missing_labeller_count for key in target_keys),
        label_sources=(
            _list_label_sources(request, study) if key_builder.response_mode.is_free_text else []
        ),
        can_manage=can_manage,
        can_attach=can_manage and study.is_timed and not study.is_rehearsal,
        categories=sorted({key.category for key in target_keys}),
        category=category,
        page=page,
        cards=[(key, images.get(key.target_id)) for key in page],
        synonyms=list(synonyms_by_category.items()),
    )


def _list_label_sources(request: HttpRequest, study: Study) -> list[LabelSourceRow]:
    """List the attached labelling studies, and those that the researcher could attach."""
    from psychophysics.answer_keys.label_sources import (
        list_compatible_sources,
        list_labelling_studies,
    )

    attached_sources = list_labelling_studies(study)
    visible_studies = set(Study.filter_visible_to(request.user).filter(dataset=study.dataset_id))
    return [
        LabelSourceRow(source, source in attached_sources, source in visible_studies)
        for source in list_compatible_sources(study)
        if source != study
        and (source in attached_sources or (source in visible_studies and study.is_timed))
    ]


@require_study_access
@require_POST
def change_label_source(request: HttpRequest, study: Study) -> HttpResponse:
    from psychophysics.answer_keys.label_sources import attach_label_source, detach_label_source

    study.require_manager(request.user, "attach or detach labels")
    attached_sources = Study.objects.filter(pk__in=study.label_sources.values("source"))
    sources = Study.filter_visible_to(request.user) | attached_sources
    source = get_object_or_404(sources, slug=request.POST.get("source", ""))
    actions = {"attach": attach_label_source, "detach": detach_label_source}
    try:
        if (action := request.POST.get("change", "")) not in actions:
            raise UserError(f"change is {action!r}. Choose Attach or Detach.")
        messages.success(request, actions[action](study, source))
    except UserError as error:
        messages.error(request, str(error))
    return redirect("study-keys", study.slug)


@require_study_access
@require_POST
def update_synonyms(request: HttpRequest, study: Study) -> HttpResponse:
    from psychophysics.answer_keys.synonym_lists import import_synonyms

    study.require_manager(request.user, "change its synonyms")
    if "clear" in request.POST:
        study.synonyms.all().delete()
        sync_lists_with_exclusions(study)
        messages.success(request, "Removed the imported synonyms.")
    elif file := request.FILES.get("file"):
        try:
            content = file.read(MAX_TABLE_BYTES + 1)
            messages.success(request, import_synonyms(study, content, file.name or "The file"))
        except UserError as error:
            messages.error(request, str(error))
    else:
        messages.error(request, "No file was chosen. Choose a CSV file.")
    return redirect("study-keys", study.slug)
