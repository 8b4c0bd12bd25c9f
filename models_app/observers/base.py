"""The observer interface and its input and output types."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL.Image import Image

from models_app.observers.transforms import GREY, Colour
from psychophysics.jobs.definition import ProgressCallback
from psychophysics.stimuli.canvas import Canvas
from psychophysics.stimuli.timeline import Box, Frame, Timeline

Probabilities = dict[str, float]
StateDict = dict[str, np.ndarray]


class CacheStore(Protocol):
    """A cache shared by all workers. Writes are atomic, and entries may be evicted."""

    scratch_directory: Path  # a local directory for temporary files

    def has(self, name: str) -> bool: ...
    def get(self, name: str) -> bytes: ...
    def put(self, name: str, data: bytes) -> None: ...


@dataclass(frozen=True)
class ModelInput:
    """A stimulus as a model receives it: the timeline and its images, without its category."""

    timeline: Timeline
    load_image: Callable[[Frame], Image]
    size: tuple[int, int] = Canvas().size
    padding_colour: Colour = GREY  # fills the canvas around the photo

    @property
    def frames(self) -> tuple[Frame, ...]:
        """The frames that have an image, which excludes fixation and cue."""
        return tuple(frame for frame in self.timeline.frames if frame.file)

    @property
    def image_frame(self) -> Frame:
        """The single frame that a feedforward model receives."""
        return next((frame for frame in self.frames if frame.role == "image"), self.frames[0])


@dataclass(frozen=True)
class TrainingExample:
    """A labelled object. If `box` is None, it is the whole photo."""

    category: str
    box: Box | None
    render_silhouette: Callable[[], Image]  # white on black, the size of the canvas


@dataclass(frozen=True)
class TrainingPhoto:
    """A photo in full context, placed on the canvas as in a stimulus."""

    key: str  # changes whenever the output of `render_canvas` would
    examples: tuple[TrainingExample, ...]
    render_canvas: Callable[[], Image]  # draws no box, and is not cached
    size: tuple[int, int] = Canvas().size


@dataclass(frozen=True)
class EpochMetrics:
    """The loss and validation accuracy after one epoch."""

    number: int
    loss: float | None
    validation_accuracy: float | None  # the mean over categories


@dataclass(frozen=True)
class TrainingRun:
    photos: Sequence[TrainingPhoto]
    validation_photos: Sequence[TrainingPhoto]  # may be empty
    progress: ProgressCallback
    record_epoch: Callable[[EpochMetrics], None]
    checkpoint_name: str  # a key in the store, which persists if the process is killed


@dataclass(frozen=True)
class Panel:
    """A row of visualisations of one time step or one layer of a model."""

    title: str
    images: Mapping[str, Image]  # by caption
    probabilities: Probabilities = field(default_factory=dict)


class Observer(ABC):
    """The base class of a model family. `registry.py` lists the models and their settings."""

    def __init__(
        self, settings: Any, categories: Sequence[str], seed: int, store: CacheStore
    ) -> None:
        self.settings = settings
        self.categories = tuple(categories)
        self.seed = seed
        self.store = store

    def resolve_settings(self) -> dict[str, Any]:
        """Return the settings that only loading can decide, to be stored with the model."""
        return {}

    @abstractmethod
    def predict(self, model_inputs: Sequence[ModelInput]) -> list[Probabilities]:
        """Return probabilities for each of `model_inputs`, independent of the rest of the batch."""

    def visualise(self, model_input: ModelInput) -> list[Panel]:
        """Return panels that visualise the computation for `model_input`."""
        image = model_input.load_image(model_input.image_frame)
        return [Panel("Answer", {"Frame": image}, self.predict([model_input])[0])]


class TrainableObserver(Observer):
    """An observer that is trained on a data set."""

    def cache_features(self, photos: Sequence[TrainingPhoto], progress: ProgressCallback) -> None:
        """Store the features of `photos` that `fit` needs. Workers call this in parallel."""

    @abstractmethod
    def fit(self, training: TrainingRun) -> None: ...

    @abstractmethod
    def get_state_dict(self) -> StateDict:
        """Return all trained parameters, to be saved as safetensors."""

    @abstractmethod
    def load_state_dict(self, weights: StateDict) -> None: ...
