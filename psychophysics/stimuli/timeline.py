"""The representation of a stimulus that participants and models both receive."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Role = Literal["fixation", "cue", "context", "image", "mask"]
ImageRole = Literal["context", "image", "mask"]


class Box(NamedTuple):
    """A rectangle in integer canvas pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Frame:
    """One frame of a stimulus.

    `file` is None for fixation and cue, which the player draws. `ms` is None for a frame that is
    displayed until the answer, as in a labelling study.
    """

    role: Role
    file: str | None
    ms: float | None


@dataclass(frozen=True)
class Timeline:
    """A stimulus's frames in order, and the target's box, which is None for a whole image."""

    frames: tuple[Frame, ...]
    box: Box | None
