"""Request and response bodies of the participant API, which also generate its OpenAPI schema."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from psychophysics.designs.procedure import MAX_REPLY_LENGTH

# PostgreSQL cannot store a NUL.
BoundedText = Annotated[
    str, Field(max_length=MAX_REPLY_LENGTH), AfterValidator(lambda text: text.replace("\0", ""))
]
NonNegativeFloat = Annotated[float, Field(ge=0, le=1e10)]
PositiveFloat = Annotated[float, Field(ge=1e-3, le=1e6)]
MAX_FRAMES = 100


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class DeviceInfo(Message):
    refresh_hz: NonNegativeFloat | None = None
    screen_width: NonNegativeFloat | None = None
    screen_height: NonNegativeFloat | None = None
    pixel_ratio: NonNegativeFloat | None = None
    colour_depth: NonNegativeFloat | None = None
    user_agent: BoundedText = ""


class EntryRequest(Message):
    browser: BoundedText = Field("", description="A random string that this browser keeps.")
    parameters: dict[BoundedText, BoundedText] = Field(
        {}, max_length=20, description="From the link."
    )


class ResumeRequest(EntryRequest):
    take_over: bool = Field(True, description="If false, another active browser stays active.")


class JoinRequest(EntryRequest):
    consent: BoundedText = Field(description="The version of the consent text that was agreed to.")
    device: DeviceInfo = DeviceInfo()


class Calibration(Message):
    pixels_per_mm: PositiveFloat = Field(description="CSS pixels, at this pixel ratio.")
    pixel_ratio: PositiveFloat
    distance_mm: PositiveFloat


class ProfileUpdate(Message):
    replies: dict[BoundedText, BoundedText] | None = Field(None, max_length=20)
    calibration: Calibration | None = None
    all_reported: bool = Field(
        False, description="This superseded browser has sent every trial that it showed."
    )
    cancelled_withdrawal: int = Field(
        0, ge=0, le=1_000_000, description="Void the withdrawal requests up to this number."
    )


class FrameTiming(Message):
    requested_ms: NonNegativeFloat | None
    planned_ms: NonNegativeFloat | None
    measured_ms: NonNegativeFloat | None = Field(
        description="By the browser's clock, not a photodiode."
    )


class TrialDisplay(Message):
    refresh_hz: NonNegativeFloat
    scale: NonNegativeFloat = Field(description="CSS pixels per canvas pixel.")
    pixel_ratio: NonNegativeFloat
    fullscreen: bool
    pixels_per_degree: NonNegativeFloat | None = Field(
        description="Canvas pixels; null if not calibrated."
    )


class TrialResult(Message):
    """One trial's result. Response times are measured from the onset of its first image."""

    text: BoundedText
    flag: Literal["", "timing", "hidden", "interrupted", "refused"] = ""
    first_key_ms: NonNegativeFloat | None = None
    submit_ms: NonNegativeFloat | None = None
    timing: list[FrameTiming] = Field([], max_length=MAX_FRAMES)
    display: TrialDisplay | None = None
    shown_at_ms: float | None = Field(
        None, ge=0, le=1e14, description="Unix time by the server's clock. It orders repeats."
    )


class Feedback(Message):
    correct: bool
    category: str


class SaveResponse(Message):
    """Confirmation that the trial is committed to disk."""

    visit: int = Field(description="A tab whose own visit is older than this one must stop.")
    feedback: Feedback | None = Field(None, description="Only for a practice trial.")


class PlannedFrame(Message):
    role: Literal["fixation", "cue", "image"]
    url: str | None
    ms: float | None = Field(description="Null for an image that is shown until the answer.")


class PlannedTrial(Message):
    box: tuple[int, int, int, int] | None
    frames: list[PlannedFrame]


class Choice(Message):
    category: str = Field(description="The answer's text.")
    label: str = Field(description="In the study's language.")


class CompletionResponse(Message):
    code: str
    exit_url: str


class PlayerSession(Message):
    visit: int
    trials: list[PlannedTrial]
    practice_trials: int = Field(description="How many of the first trials are practice.")
    choices: list[Choice] = Field(description="For forced choice: the same list on every trial.")
    saved: list[int] = Field([], description="The positions that are stored already.")
    replied: bool = False
    calibration: Calibration | None = None


class ResumeResponse(Message):
    consent: str = Field(description="The version of the consent text, for joining.")
    session: PlayerSession | None = Field(
        description="Null for someone who has yet to join or take over."
    )
    status: Literal["new", "active", "superseded", "resumable"] = Field(
        description="Another browser is active if this one is `superseded` (it was active before) "
        "or `resumable` (it was not)."
    )


class ErrorResponse(Message):
    code: str
    detail: str
    questions: list[str] = Field([], description="For `invalid-reply`: the questions' names.")
