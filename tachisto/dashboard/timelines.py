"""Serialise a stimulus for `replay` in static/player/timeline.js."""

from typing import Any

from psychophysics.models import Stimulus, Study
from psychophysics.participation.frames import get_frame_url


def serialize_timeline(study: Study, stimulus: Stimulus) -> dict[str, Any]:
    return {
        "box": stimulus.target.box,
        "background": study.design.canvas.css_background,
        "frames": [
            {"role": frame.role, "url": frame.file and get_frame_url(frame.file), "ms": frame.ms}
            for frame in stimulus.timeline.frames
        ],
    }
