"""The interface that every type of job implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

ProgressCallback = Callable[[float, str], None]
"""Takes the completed fraction of a step and a status note. Raises if the job was cancelled."""


@dataclass(frozen=True)
class JobDefinition(ABC):
    """The base class of jobs. Subclass it as a frozen dataclass with JSON-serialisable fields.

    The runner runs every pending step, and repeats until `list_pending_steps` returns none. A job
    with several stages therefore lists only the steps of its current stage.
    """

    queue: ClassVar[str] = "default"  # or "gpu"
    is_threaded: ClassVar[bool] = False  # whether the terminal runs one step per core

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def list_pending_steps(self) -> Sequence[str]:
        """Return the ids of the steps that can run now, derived from the stored state."""

    @abstractmethod
    def run_step(self, step_id: str, progress: ProgressCallback) -> None:
        """Run one step, which must tolerate being killed midway or run twice concurrently."""
