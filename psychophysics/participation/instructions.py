"""The steps of a trial as the instructions show them, with images of a practice trial."""

from dataclasses import dataclass

from psychophysics.models import Stimulus, Study, Target
from psychophysics.participation.frames import get_frame_url
from psychophysics.stimuli.timeline import ImageRole


@dataclass(frozen=True)
class InstructionStep:
    role: str
    # None without a practice frame of this role: a scored image must not be shown in advance.
    url: str | None
    is_in_every_trial: bool
    is_timed: bool


def list_practice_stimuli(stimulus_ids: list[int]) -> list[Stimulus]:
    """Return the practice stimuli among `stimulus_ids`, those with the most frames first."""
    practice_stimuli = Stimulus.objects.filter(
        pk__in=stimulus_ids, target__role=Target.Role.PRACTICE
    )
    return sorted(
        practice_stimuli.select_related("target"),
        key=lambda stimulus: (-len(stimulus.frames), stimulus.pk),
    )


def list_image_steps(study: Study, practice_stimuli: list[Stimulus]) -> list[InstructionStep]:
    """Return one step for each frame role in the design, in the order of presentation."""
    conditions = [
        {frame.role or "image": frame.ms for frame in condition.frames}
        for condition in study.design.conditions
    ]
    roles: list[ImageRole] = []
    for condition in sorted(conditions, key=len, reverse=True):
        index = 0
        for role in condition:
            if role not in roles:
                roles.insert(index, role)
            index = roles.index(role) + 1
    # The first stimulus takes precedence, so that the steps show one trial where possible.
    urls = {
        frame["role"]: get_frame_url(frame["file"])
        for stimulus in reversed(practice_stimuli)
        for frame in stimulus.frames
        if frame["file"]
    }
    return [
        InstructionStep(
            role=role,
            url=urls.get(role),
            is_in_every_trial=all(role in condition for condition in conditions),
            is_timed=any(
                condition.get(role) not in (None, "until-answer") for condition in conditions
            ),
        )
        for role in roles
    ]
