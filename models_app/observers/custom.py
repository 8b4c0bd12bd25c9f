"""Adapt a user-defined class with the method `predict(frames, box)` to the observer interface."""

import inspect
import math
from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from models_app.observers.base import CacheStore, ModelInput, Observer, Probabilities
from models_app.observers.config import CustomSettings
from models_app.observers.registry import list_model_entry_points
from psychophysics.errors import UserError

MAX_LABEL_LENGTH = 200


def import_custom_class(path: str) -> type:
    try:
        custom_class = resolve_name(path)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise UserError(
            f"Could not import {path}: {error}. Name it as MODULE:CLASS, with the module "
            "installed, on PYTHONPATH or in the working directory."
        ) from error
    if not (isinstance(custom_class, type) and hasattr(custom_class, "predict")):
        raise UserError(f"{path} is not a class with a method predict(frames, box). Give it one.")
    return custom_class


def compute_source_version(path: str) -> str:
    """Return a hash of the source file of the class `path`, so that edited code is a new model."""
    return _hash_class_source(import_custom_class(path))


@cache
def _hash_class_source(custom_class: type) -> str:
    return sha256(Path(inspect.getfile(custom_class)).read_bytes()).hexdigest()[:12]


def _check_version(settings: CustomSettings) -> None:
    entry_points = [
        entry_point
        for entry_point in list_model_entry_points().values()
        if entry_point.value == settings.path
    ]
    installed_versions = [
        entry_point.dist.version for entry_point in entry_points if entry_point.dist
    ]
    if settings.version not in ("", *installed_versions, compute_source_version(settings.path)):
        raise UserError(
            f"The code of {settings.path} is not the version that this model was made with. "
            "Restart the workers, and evaluate it by its name to make a new model."
        )


class CustomObserver(Observer):
    settings: CustomSettings

    def __init__(
        self, settings: Any, categories: Sequence[str], seed: int, store: CacheStore
    ) -> None:
        _check_version(settings)
        self.model = import_custom_class(settings.path)()
        super().__init__(settings, getattr(self.model, "categories", ()), seed, store)

    def predict(self, model_inputs: Sequence[ModelInput]) -> list[Probabilities]:
        answers = []
        for model_input in model_inputs:
            frames = [
                (model_input.load_image(frame).copy(), frame.ms) for frame in model_input.frames
            ]
            answers.append(
                self._validate_answer(self.model.predict(frames, model_input.timeline.box))
            )
        return answers

    def _validate_answer(self, answer: Any) -> Probabilities:
        scores = {answer: 1} if isinstance(answer, str) else answer
        if isinstance(scores, Mapping) and all(
            isinstance(label, str)
            and len(label) <= MAX_LABEL_LENGTH
            and hasattr(score, "__float__")
            for label, score in scores.items()
        ):
            total = sum(map(float, scores.values()))
            if 0 < total < math.inf and min(scores.values()) >= 0:
                return {label: float(score) / total for label, score in scores.items()}
        raise UserError(
            f"{self.settings.path}.predict returned {' '.join(repr(answer).split()):.80}. Return "
            "a category's name, or a dict of names and probabilities that are not all zero."
        )
