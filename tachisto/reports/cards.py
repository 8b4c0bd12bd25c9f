"""Stimulus cards: the image, a close-up of the target, and each observer's answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from psychophysics.analysis.disagreement import StimulusAnswers
from psychophysics.models import Stimulus, Study
from psychophysics.participation.frames import get_frame_url
from tachisto.reports.formatting import format_cell

CLOSE_UP_SPAN_FACTOR = 2.2  # times the target's longer side
CLOSE_UP_MAX_WIDTH_FRACTION = 0.16  # of the canvas's width


@dataclass(frozen=True)
class StimulusCard:
    answers: StimulusAnswers
    stimulus: Stimulus | None  # None for imported trials, which have no image
    image_url: str = ""
    close_up_css: str = ""  # the CSS that fits the image into the inset
    corner: str = ""

    @property
    def cell(self) -> str:
        return format_cell(self.answers.size, self.answers.condition)


def build_cards(
    study: Study,
    stimulus_answers: Sequence[StimulusAnswers],
    get_frame_url: Callable[[str], str] = get_frame_url,
) -> list[StimulusCard]:
    has_stimuli = not study.is_imported
    stimulus_ids = [
        answers.stimulus
        for answers in stimulus_answers
        if has_stimuli and answers.stimulus.isdecimal()
    ]
    stimuli = Stimulus.objects.filter(target__study=study, pk__in=stimulus_ids)
    stimuli_by_id = {
        str(stimulus.pk): stimulus
        for stimulus in stimuli.select_related("target__annotation__photo")
    }
    return [
        build_card(study, answers, stimuli_by_id[answers.stimulus], get_frame_url)
        if answers.stimulus in stimuli_by_id
        else StimulusCard(answers, None)
        for answers in stimulus_answers
    ]


def build_card(
    study: Study,
    answers: StimulusAnswers,
    stimulus: Stimulus,
    get_frame_url: Callable[[str], str] = get_frame_url,
) -> StimulusCard:
    image_url = get_frame_url(
        next(frame["file"] for frame in stimulus.frames if frame["role"] == "image")
    )
    canvas, box = study.design.canvas, stimulus.timeline.box
    if not box or max(box.width, box.height) > CLOSE_UP_MAX_WIDTH_FRACTION * canvas.width:
        return StimulusCard(answers, stimulus, image_url)
    span_px = CLOSE_UP_SPAN_FACTOR * max(box.width, box.height)
    x, y = box.x + box.width / 2, box.y + box.height / 2
    close_up_css = (
        f"width:{canvas.width / span_px:.1%};"
        f"left:{0.5 - x / span_px:.1%};top:{0.5 - y / span_px:.1%}"
    )
    return StimulusCard(
        answers, stimulus, image_url, close_up_css, "left" if x > canvas.width / 2 else "right"
    )
