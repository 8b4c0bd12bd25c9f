"""Render and store the frames of one target."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any

from PIL import Image

from psychophysics.building.variants import get_variants
from psychophysics.designs.schema import Condition, Design, FrameSpec
from psychophysics.errors import UserError
from psychophysics.files import read_stored_file, store_file
from psychophysics.models import Annotation, PendingTarget, Photo, Target
from psychophysics.sampling.candidates import get_donor_kind
from psychophysics.stimuli.frames import encode_frame
from psychophysics.stimuli.photos import open_photo
from psychophysics.stimuli.render import render_frame_image
from psychophysics.stimuli.scene import Scene
from psychophysics.stimuli.timeline import Box, Frame


def render_target_stimuli(
    pending_target: PendingTarget, design: Design, seed: int
) -> list[dict[str, Any]]:
    """Render a target's frames, and return the fields of its `Stimulus` rows.

    The photo is decoded once, and each distinct frame is rendered once.
    """
    target = pending_target.target
    variants = get_variants(target)
    donors = {
        kind: _open_stored_photo(Photo.objects.get(pk=pk))
        for kind, pk in pending_target.donors.items()
    }
    frame_files: dict[str, str | None] = {}

    @lru_cache(maxsize=1)
    def build_scene(annotation: Annotation) -> Scene:
        return Scene(
            _open_stored_photo(annotation.photo),
            design.canvas,
            Box(*target.box) if target.box else None,
            annotation.segmentation if target.box else None,
            f"{seed} {annotation.photo.sha256}",
            donors,
        )

    def render_frame(annotation: Annotation, frame_spec: FrameSpec) -> str | None:
        has_outline = frame_spec.role != "mask"
        cache_key = repr((annotation.pk, frame_spec.show, frame_spec.parameters, has_outline))
        if cache_key not in frame_files:
            image = render_frame_image(
                build_scene(annotation), frame_spec.show, frame_spec.parameters, has_outline
            )
            data = None if image is None else encode_frame(image, design.canvas)
            frame_files[cache_key] = (
                store_file(data, "frames", design.canvas.suffix) if data else None
            )
        return frame_files[cache_key]

    stimuli = []
    conditions_by_name = {
        condition.name: condition for condition in (*design.conditions, design.catch_condition)
    }
    for condition in map(conditions_by_name.__getitem__, pending_target.conditions):
        source_annotation = variants.get(condition.only, target.annotation)
        render_source_frame = partial(render_frame, source_annotation)
        if all(map(render_source_frame, condition.frames)):
            frames = [
                *_iter_lead_in_frames(design, build_scene(source_annotation)),
                *map(
                    _build_frame,
                    condition.frames,
                    map(render_source_frame, condition.frames),
                    strict=True,
                ),
            ]
            stimuli.append(_build_stimulus_fields(condition, frames, pending_target))
            if target.role != Target.Role.MAIN:
                break
    return stimuli


def _build_frame(frame_spec: FrameSpec, file: str | None) -> Frame:
    return Frame(
        frame_spec.role or "image",
        file,
        None if frame_spec.ms == "until-answer" else _normalise_duration(frame_spec.ms),
    )


def _normalise_duration(duration_ms: float) -> float:
    return int(duration_ms) if duration_ms % 1 == 0 else duration_ms


def _iter_lead_in_frames(design: Design, scene: Scene) -> Iterator[Frame]:
    if design.trial.fixation_ms:
        yield Frame("fixation", None, _normalise_duration(design.trial.fixation_ms))
    if design.trial.cue_ms and scene.target:
        yield Frame("cue", None, _normalise_duration(design.trial.cue_ms))


def _build_stimulus_fields(
    condition: Condition, frames: list[Frame], pending_target: PendingTarget
) -> dict[str, Any]:
    return {
        "condition": condition.name,
        "frames": [asdict(frame) for frame in frames],
        "donor_id": pending_target.donors.get(get_donor_kind(condition)),
    }


def _open_stored_photo(photo: Photo) -> Image.Image:
    try:
        return open_photo(read_stored_file(photo.file))
    except (FileNotFoundError, UserError) as error:
        raise UserError(
            f"The stored copy of {photo.name} is missing or damaged. "
            "Restore it from a backup, or import the data set again."
        ) from error
