"""The Stimuli tab: every target in every condition, and the counts per design cell."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from psychophysics.admin.pages import render_page
from psychophysics.admin.thumbnails import get_frame_thumbnail_url
from psychophysics.building.balance import compute_balance
from psychophysics.building.lists import set_dropped
from psychophysics.errors import UserError
from psychophysics.jobs.queue import enqueue_job
from psychophysics.models import Job, Stimulus, Study, Target
from psychophysics.participation.frames import get_frame_url
from tachisto.dashboard.access import require_study_access
from tachisto.dashboard.forms.stimuli import GalleryFilterForm
from tachisto.dashboard.timelines import serialize_timeline

if TYPE_CHECKING:
    from psychophysics.building.balance import StudyBalance

TILES_PER_PAGE = 48
MIN_TARGETS_PER_PAGE = 4


@dataclass(frozen=True)
class StimulusTile:
    condition: str
    stimulus_id: int | None = None  # None where the condition could not be rendered
    thumbnail: str = ""
    other_thumbnails: tuple[str, ...] = ()
    image_url: str = ""
    timeline: str = ""


@dataclass(frozen=True)
class TargetCard:
    target: Target
    close_up: str
    tiles: list[StimulusTile]


def _build_tile(study: Study, stimulus: Stimulus) -> StimulusTile:
    frames = stimulus.timeline.frames
    files = {frame_index: frame.file for frame_index, frame in enumerate(frames) if frame.file}
    thumbnails = {
        frame_index: get_frame_thumbnail_url(study, stimulus, frame_index) for frame_index in files
    }
    image_index = next(frame_index for frame_index in files if frames[frame_index].role == "image")
    return StimulusTile(
        stimulus.condition,
        stimulus.pk,
        thumbnails.pop(image_index),
        tuple(thumbnails.values())[:3],
        get_frame_url(files[image_index]),
        json.dumps(serialize_timeline(study, stimulus)),
    )


def _build_target_card(study: Study, target: Target, condition_filter: str | None) -> TargetCard:
    tiles = {stimulus.condition: _build_tile(study, stimulus) for stimulus in target.stimuli.all()}
    conditions = study.design.conditions
    condition_names = list(tiles)
    if target.role == Target.Role.MAIN:
        matching_conditions = (None, target.annotation.condition)
        condition_names = [
            condition.name
            for condition in conditions
            if condition.only in matching_conditions or condition.name in tiles
        ]
    unmodified_conditions = [
        condition.name
        for condition in conditions
        if condition.frames[0].show in ("full", "minimal")
    ]
    close_up_tile = next(
        (tiles[name] for name in [*unmodified_conditions, *tiles] if name in tiles), None
    )
    return TargetCard(
        target,
        f"{close_up_tile.thumbnail}&close" if close_up_tile and target.box else "",
        [
            tiles.get(name, StimulusTile(name))
            for name in condition_names
            if condition_filter in (None, "", name)
        ],
    )


def _build_balance_tables(counts: StudyBalance) -> dict[str, list[tuple[str, list[int], int]]]:
    def build_rows(names: list[str], cells: Any) -> list[tuple[str, list[int], int]]:
        counts_by_name = {name: [cells[name, size] for size in counts.sizes] for name in names}
        return [(name, row, sum(row)) for name, row in counts_by_name.items()]

    return {
        "Condition": build_rows(counts.conditions, counts.counts_by_condition),
        "Category": build_rows(counts.categories, counts.counts_by_category),
    }


@require_study_access
def show_gallery(request: HttpRequest, study: Study) -> HttpResponse:
    if not study.dataset_id:
        raise Http404
    if study.state == Study.State.BUILDING:
        is_queued = study.jobs.filter(state__in=Job.ACTIVE).exists()
        return render_page(
            request, "studies/building.html", "Stimuli", study=study, queued=is_queued
        )
    filter_form = GalleryFilterForm(request, study)
    condition_filter = filter_form.cleaned_data.get("condition")
    targets = (
        filter_form.filter_targets(study.targets.order_by("category", "size", "pk"))
        .select_related("annotation__photo")
        .defer("annotation__segmentation")
        .prefetch_related("stimuli")
    )
    tiles_per_target = 1 + (1 if condition_filter else len(study.design.conditions))
    paginator = Paginator(targets, max(MIN_TARGETS_PER_PAGE, TILES_PER_PAGE // tiles_per_target))
    page = paginator.get_page(request.GET.get("page"))
    counts = compute_balance(study)
    return render_page(
        request,
        "studies/gallery.html",
        "Stimuli",
        study=study,
        filters=filter_form,
        page=page,
        cards=[_build_target_card(study, target, condition_filter) for target in page],
        balance=counts,
        tables=_build_balance_tables(counts),
        can_drop=study.is_managed_by(request.user) and not (study.is_rehearsal or study.is_frozen),
    )


@require_study_access
@require_POST
def drop_or_restore_target(request: HttpRequest, study: Study, target_id: int) -> HttpResponse:
    target = get_object_or_404(study.targets, pk=target_id)
    study.require_manager(request.user, "drop or restore its targets")
    anchor = f"#target-{target.pk}"
    try:
        set_dropped(target, "restore" not in request.POST)
    except UserError as error:
        messages.error(request, str(error))
        anchor = ""
    return redirect(reverse("study-gallery", args=[study.slug], query=request.GET) + anchor)


@require_study_access
@require_POST
def enqueue_build(request: HttpRequest, study: Study) -> HttpResponse:
    from psychophysics.building.studies import BuildStudy

    enqueue_job(BuildStudy(study.pk), request.user, study)
    return redirect("study-gallery", study.slug)
