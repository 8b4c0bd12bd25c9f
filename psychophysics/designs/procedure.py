"""A design's `[procedure]` section: consent, questions, breaks and display requirements."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, Self
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field, model_validator

from psychophysics.tasks.base import ResponseMode
from psychophysics.tasks.registry import get_response_mode

MAX_REPLY_LENGTH = 500
AGE_RANGE = (0.0, 120.0)
THOUSANDS_SEPARATORS = {"en": ",", "de": "."}
DECIMAL_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,15}(?:[.,][0-9]{0,15})?|[.,][0-9]{1,15})")


def parse_number(text: str, language: str) -> int | float:
    """Parse a number with a decimal point or comma. Raise ValueError if invalid or ambiguous."""
    text = normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if not DECIMAL_NUMBER.fullmatch(text):
        raise ValueError(f"{text!r} is not a decimal number")
    if re.fullmatch(rf"[+-]?[1-9][0-9]{{0,2}}[{THOUSANDS_SEPARATORS[language]}][0-9]{{3}}", text):
        raise ValueError(f"{text!r} may have a decimal separator or a thousands separator")
    return _narrow_number(float(text.replace(",", ".")))


def _narrow_number(value: float) -> int | float:
    return int(value) if value.is_integer() else value


class Question(BaseModel):
    """A question asked once, after consent. `choices` makes it multiple choice for any `kind`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$", description="Its name in exports.")
    text: str = Field(min_length=1)
    kind: Literal["text", "number"] = "text"
    choices: tuple[str, ...] = ()
    required: bool = False
    min: float | None = Field(None, allow_inf_nan=False, description="For a number, inclusive.")
    max: float | None = Field(None, allow_inf_nan=False, description="For a number, inclusive.")

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if (self.min, self.max) != (None, None) and not self.is_numeric:
            raise ValueError('min and max need kind = "number" and no choices')
        minimum, maximum = self.bounds
        if minimum is not None and maximum is not None and minimum > maximum:
            raise ValueError(f"min ({minimum:g}) is greater than max ({maximum:g})")
        return self

    @property
    def is_numeric(self) -> bool:
        return self.kind == "number" and not self.choices

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """`min` and `max`. A question named `age` that sets neither has `AGE_RANGE`."""
        if self.name == "age" and (self.min, self.max) == (None, None):
            return AGE_RANGE
        return self.min, self.max

    def clean_reply(self, reply: str, language: str) -> str:
        """Return `reply` as it is stored, or raise ValueError if it is invalid."""
        if reply in self.choices:
            return reply
        if not (reply := reply.strip()):
            if self.required:
                raise ValueError("a reply is required")
            return ""
        if self.choices:
            raise ValueError(f"{reply!r} is not one of the choices")
        if not self.is_numeric:
            return reply
        value, (minimum, maximum) = parse_number(reply, language), self.bounds
        if (minimum is not None and value < minimum) or (maximum is not None and value > maximum):
            raise ValueError(f"{value} is outside the range from {minimum} to {maximum}")
        return str(value)


class Procedure(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    language: Literal["en", "de"] = Field("en", description="Language of the participant pages.")
    title: str = Field("", description="Shown to participants instead of a neutral one.")
    consent: str = Field("", description="Markdown, instead of the built-in consent text.")
    instructions: str = Field("", description="Markdown, instead of the built-in instructions.")
    debrief: str = Field("", description="Markdown, instead of the built-in debrief.")
    questions: tuple[Question, ...] = Field((), max_length=20)
    answers: Literal["typed", "choice"] = "typed"
    break_every: int = Field(40, ge=0, description="Trials between breaks; 0 for none.")
    gap_ms: float = Field(400, ge=100, le=60_000, description="The inter-trial interval.")
    fullscreen: bool = True
    calibration: bool = Field(False, description="Run the card and blind-spot calibration.")
    pixels_per_degree: float = Field(32, gt=0, le=1000, description="Canvas pixels in a degree.")
    photodiode: bool = Field(False, description="Flash a corner patch with each image.")
    least_refresh_hz: float = Field(50, ge=0, le=500)
    least_screen: tuple[int, int] = Field((900, 600), description="Width, height in CSS pixels.")
    touch_screens: bool = Field(False, description="Admit devices without a mouse or trackpad.")

    @model_validator(mode="after")
    def _check_unique_question_names(self) -> Self:
        names = [question.name for question in self.questions]
        if len(set(names)) < len(names):
            raise ValueError("two questions have the same name: rename one")
        return self

    @property
    def response_mode(self) -> ResponseMode:
        return get_response_mode(self.answers)

    def convert_replies(self, replies: Mapping[str, str]) -> dict[str, str | int | float]:
        """Return stored `replies` with those to numeric questions as numbers."""
        values: dict[str, str | int | float] = dict(replies)
        for question in self.questions:
            if question.is_numeric and question.name in replies:
                with suppress(ValueError):  # An optional question can have an empty reply.
                    values[question.name] = _narrow_number(float(replies[question.name]))
        return values
