"""Build the session sent to the browser. Its trials have only images, boxes and durations."""

from typing import Any

from psychophysics.models import Participant, Stimulus, Study, Target, TrialList
from psychophysics.participation.errors import ParticipantAPIError
from psychophysics.participation.frames import get_frame_url
from psychophysics.participation.schemas import Choice, PlannedFrame, PlannedTrial, PlayerSession


def _build_planned_frame(frame: dict[str, Any]) -> PlannedFrame:
    if not frame["file"]:
        return PlannedFrame(role=frame["role"], url=None, ms=frame["ms"])
    # The role `mask` or `context` would reveal the condition.
    return PlannedFrame(role="image", url=get_frame_url(frame["file"]), ms=frame["ms"])


def count_practice_trials(trial_list: TrialList) -> int:
    stimuli = Stimulus.objects.filter(pk__in=trial_list.stimulus_ids)
    return stimuli.filter(target__role=Target.Role.PRACTICE).count()


def _list_choices(study: Study) -> list[Choice]:
    if not study.design.procedure.response_mode.has_alternatives:
        return []
    choices = [
        Choice(category=category, label=study.design.get_choice_label(category))
        for category in study.list_alternatives()
    ]
    return sorted(choices, key=lambda choice: choice.label.casefold())


def _list_trials(trial_list: TrialList) -> list[PlannedTrial]:
    stimuli = Stimulus.objects.filter(pk__in=trial_list.stimulus_ids)
    trials = {
        pk: PlannedTrial(box=box, frames=[_build_planned_frame(frame) for frame in frames])
        for pk, box, frames in stimuli.values_list("pk", "target__box", "frames")
    }
    return [trials[pk] for pk in trial_list.stimulus_ids]


def build_session(participant: Participant) -> PlayerSession:
    assert participant.trial_list
    saved_positions = list(participant.answers.values_list("position", flat=True))
    is_complete = len(saved_positions) == len(participant.trial_list.stimulus_ids)
    return PlayerSession(
        visit=participant.visits,
        trials=_list_trials(participant.trial_list),
        practice_trials=participant.practice_trials,
        choices=_list_choices(participant.study),
        saved=saved_positions,
        replied=participant.replies is not None,
        calibration=None if is_complete else participant.calibration,
    )


def get_preview_list(study: Study) -> TrialList:
    if trial_list := study.trial_lists.order_by("number").first():
        return trial_list
    raise ParticipantAPIError("draft")


def build_preview_session(study: Study) -> PlayerSession:
    trial_list = get_preview_list(study)
    return PlayerSession(
        visit=0,
        trials=_list_trials(trial_list),
        practice_trials=count_practice_trials(trial_list),
        choices=_list_choices(study),
    )
