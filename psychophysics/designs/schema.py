"""The schema of a design file: each key with its default and its limits."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from psychophysics.designs.procedure import Procedure
from psychophysics.designs.response import Response
from psychophysics.stimuli.canvas import Canvas, compute_size_px
from psychophysics.stimuli.timeline import Box, ImageRole


class ScoringRules(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    min_votes: int = Field(
        1, ge=1, description="How many labellers must give a word for it to enter the answer key."
    )
    labellers: int = Field(3, ge=1, description="How many labellers each target should have.")
    # The default is not serialised, so that `Study.request` stays equal for existing designs.
    answer_key: Literal["additive", "paper"] = Field(
        "additive",
        exclude_if=lambda value: value == "additive",
        description='"additive": labels add to the built-in synonyms, and one that names another '
        'category needs a majority. "paper": labels replace them, and every label counts.',
    )


class ExclusionRules(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    unfinished: bool = Field(True, description="Exclude participants who have not finished.")
    min_catch_accuracy: float = Field(
        0.5, ge=0, le=1, description="Exclude participants with a lower catch trial accuracy."
    )
    max_same_word: float = Field(
        0.5,
        ge=0,
        le=1,
        description="Exclude participants who repeat one word more than this: 0 is as often as "
        "their most frequent category occurred, and 1 is on every trial.",
    )
    max_non_answers: float = Field(
        0.75, ge=0, le=1, description='Exclude participants with a higher rate of "don\'t know".'
    )
    min_trials: int = Field(
        10, ge=1, description="The minimum trial count at which the two limits above apply."
    )
    bad_timing: bool = Field(True, description="Exclude trials with an incorrect frame duration.")
    hidden_page: bool = Field(True, description="Exclude trials during which the page was hidden.")


VERSION = 1
MAX_TARGETS = 20_000
CATCH_CONDITION = "catch"
"""The condition of every catch trial."""

Experiment = Literal["A1", "A2", "B1", "B2", "B3", "B4", "B5", "C1", "C2", "C3"]
Duration = Annotated[float, Field(gt=0, le=60_000)] | Literal["until-answer"]
ConditionName = Annotated[str, Field(min_length=1, max_length=100)]
PositiveCount = Annotated[int, Field(ge=1, le=MAX_TARGETS)]
SizeName = Annotated[int, Field(ge=1, le=1000)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TargetRules(Section):
    """The `[targets]` section: the number, sizes and categories of a study's targets."""

    count: PositiveCount | Literal["all"] = 400
    whole_image: bool = Field(False, description="Show whole images, with no box or size.")
    sizes: tuple[SizeName, ...] = Field((1, 2, 4, 8), description="Empty takes any size.")
    size_px: dict[SizeName, tuple[float, float]] = Field(
        {1: (16, 32), 2: (56, 72), 4: (112, 144), 8: (224, 288)},
        description="The minimum and maximum √(width × height) of each size, in canvas pixels.",
    )
    categories: Literal["auto", "all"] | Annotated[tuple[str, ...], Field(min_length=1)] = Field(
        "auto", description="`auto` is the paper's 55 on COCO, and all on any other data set."
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_whole_image_defaults(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("whole_image") is True:
            return {"count": "all", **values, "sizes": ()}
        return values

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        for size in self.sizes:
            if size not in self.size_px or self.sizes.count(size) > 1:
                defined_sizes = ", ".join(map(str, self.size_px))
                raise ValueError(
                    f"sizes has {size}. Use each of {defined_sizes} at most once, "
                    "or add it to size_px"
                )
        edges = [edge for edges in sorted(self.size_px.values()) for edge in edges]
        if not edges or any(lower_px >= upper_px for lower_px, upper_px in pairwise([0, *edges])):
            raise ValueError("size_px needs [min, max] ranges above 0 that do not overlap")
        return self

    def classify_size(self, box: Box | None) -> int | None:
        box_size_px = compute_size_px(box) if box else 0
        return next(
            (
                size
                for size, (lower_px, upper_px) in self.size_px.items()
                if lower_px <= box_size_px <= upper_px
            ),
            None,
        )


class ListRules(Section):
    """The `[lists]` section: the composition of one participant's trial list."""

    trials: PositiveCount = Field(100, description="The maximum number of main trials in a list.")
    per_category: PositiveCount = Field(
        2, description="The maximum main trials per category in a list."
    )
    practice: int = Field(4, ge=0, le=100)
    catch: int = Field(4, ge=0, le=100)
    catch_ms: Duration = 1000.0


class TrialLeadIn(Section):
    """The `[trial]` section: the frames before every stimulus. A duration of 0 omits a frame."""

    fixation_ms: float = Field(500, ge=0, le=60_000)
    cue_ms: float = Field(1000, ge=0, le=60_000, description="Whole-image trials have no cue.")


class FrameSpec(Section):
    """One frame of a condition. Extra keys are parameters of the function that `show` names."""

    model_config = ConfigDict(extra="allow")

    show: str
    ms: Duration = 200.0
    role: ImageRole | None = Field(None, description="Defaults to the role of `show`.")

    @property
    def parameters(self) -> dict[str, Any]:
        return self.model_extra or {}


class Condition(Section):
    name: ConditionName
    frames: tuple[FrameSpec, ...] = Field(min_length=1, max_length=50)
    only: str | None = Field(None, description="Only images with this condition in a manifest.")

    @model_validator(mode="after")
    def _check_name_and_frames(self) -> Self:
        if not self.name.isprintable():
            raise ValueError("its name holds a character that cannot be printed. Remove it")
        if self.name == CATCH_CONDITION:
            raise ValueError(
                f"the name {CATCH_CONDITION!r} is reserved for catch trials. Rename it"
            )
        if any(frame.ms == "until-answer" for frame in self.frames[:-1]):
            raise ValueError('only the last frame can have ms = "until-answer". Give a number')
        return self


class Design(Section):
    version: Literal[1] = 1
    title: str = Field("", max_length=200)
    kind: Literal["timed", "labelling"] = "timed"
    experiment: Experiment | None = Field(None, description="Which of the paper's ten it is.")
    canvas: Canvas = Canvas()
    targets: TargetRules = TargetRules()
    trial: TrialLeadIn = TrialLeadIn()
    lists: ListRules = ListRules()
    procedure: Procedure = Procedure()
    # None is left out of the stored design, whose text `Study.request` hashes.
    response: Response | None = None
    scoring: ScoringRules = ScoringRules()
    exclusions: ExclusionRules = ExclusionRules()
    conditions: tuple[Condition, ...] = Field(min_length=1, max_length=200)

    @model_validator(mode="before")
    @classmethod
    def _apply_whole_image_catch_default(cls, values: Any) -> Any:
        """Default `lists.catch` to 0 in a whole-image design.

        The difficulty of a whole image is unknown, and a difficult catch trial would exclude
        attentive participants.
        """
        match values:
            case {"targets": {"whole_image": True}} if isinstance(values.get("lists", {}), dict):
                return values | {"lists": {"catch": 0, **values.get("lists", {})}}
        return values

    @model_validator(mode="after")
    def _check_unique_condition_names(self) -> Self:
        name, count = Counter(self.condition_names).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} conditions are named {name!r}. Give each its own name")
        return self

    @property
    def condition_names(self) -> list[str]:
        return [condition.name for condition in self.conditions]

    @property
    def sizes(self) -> tuple[int, ...]:
        """The target sizes, which are empty for a study without sizes."""
        return self.targets.sizes

    def get_choice_label(self, category: str) -> str:
        """Return the text of a category's button in a forced choice."""
        return (self.response or Response()).get_label(category, self.procedure.language)

    def check_choice_labels(self, categories: Collection[str]) -> None:
        if self.procedure.response_mode.has_alternatives:
            (self.response or Response()).check_labels(categories, self.procedure.language)

    def with_targets(self, **values: Any) -> Self:
        return self.model_copy(update={"targets": self.targets.model_copy(update=values)})

    @property
    def catch_condition(self) -> Condition:
        frame = FrameSpec(show="full", ms=self.lists.catch_ms, role="image")
        return Condition.model_construct(name=CATCH_CONDITION, frames=(frame,))
