"""Thumbnails of targets that do not reveal the condition of any trial."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from psychophysics.admin.thumbnails import get_frame_thumbnail_url
from psychophysics.context_paper.conditions import is_full_context
from psychophysics.models import Stimulus, Study


@dataclass(frozen=True)
class TargetImage:
    full_url: str
    close_up_url: str


def get_target_images(study: Study, target_ids: Iterable[int]) -> dict[int, TargetImage]:
    """Map `target_ids` to thumbnail URLs, preferring a `full` condition.

    A target with a stimulus in only one of several conditions is omitted, unless it is a catch
    target, because its image would reveal the condition.
    """
    stimuli_by_target = defaultdict(list)
    for stimulus in Stimulus.objects.filter(target__in=set(target_ids)).order_by("pk"):
        stimuli_by_target[stimulus.target_id].append(stimulus)
    images = {}
    for target_id, target_stimuli in stimuli_by_target.items():
        selected_stimulus = next(
            (stimulus for stimulus in target_stimuli if is_full_context(stimulus.condition)),
            target_stimuli[0],
        )
        if (
            len(target_stimuli) == 1 < len(study.design.conditions)
            and selected_stimulus.condition != "catch"
        ):
            continue
        frame_index = next(
            index
            for index, frame in enumerate(selected_stimulus.frames)
            if frame["role"] == "image"
        )
        url = get_frame_thumbnail_url(study, selected_stimulus, frame_index)
        images[target_id] = TargetImage(url, url + "&close")
    return images
