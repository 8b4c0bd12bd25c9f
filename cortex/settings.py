"""The classifier's hyperparameters and its two presets."""

from dataclasses import dataclass
from typing import Literal

from cortex.errors import CortexError

MAX_PROTOTYPES = 4096  # matching keeps a prototype's index in the low bits of its score


@dataclass(frozen=True)
class Window:
    """The geometry of one type of neighbourhood feature, which has its own prototypes."""

    span: int  # cells on a side
    gap: int  # stride between sampled cells
    dimensions: int  # after whitening, including two for the position; a multiple of 16
    prototypes: int
    place_weight: float
    weight: float  # its fraction of the signature's energy


@dataclass(frozen=True)
class Settings:
    sides_px: tuple[int, ...]  # the pyramid's levels, largest first; multiples of 4
    gabor: tuple[float, float, float, float]  # γ, ψ, b and λ, before any tuning
    tuning: bool
    inhibition: bool
    map_field: Literal["ridge", "artmap"]
    shrinkage: float = 0.1  # the ridge's λ
    vigilance: float = 0.1  # ART's ρ
    winners: int = 3  # known features that each image feature activates
    sharpness: float = 12.0

    # V2 features are neighbourhoods if there are windows, and arms otherwise.
    windows: tuple[Window, ...] = ()
    column_inhibition: float = 0.6
    softness: float = 0.01

    v2: bool = True  # False replaces arms and children with the complex cells' responses
    rotation_invariant: bool = True
    har: bool = True
    features_per_image: int = 128
    known_features: int = 16384

    def __post_init__(self) -> None:
        min_side_px = max(
            [16, *(4 * (window.gap * (window.span - 1) + 2) for window in self.windows)]
        )
        if not self.sides_px or any(
            side_px % 4 or side_px < min_side_px for side_px in self.sides_px
        ):
            raise CortexError(
                f"Each of sides_px must be a multiple of 4, and at least {min_side_px}."
            )
        for window in self.windows:
            if window.dimensions % 16 or not 0 < window.dimensions <= 8 * window.span**2:
                raise CortexError("A window's dimensions must be a multiple of 16, up to 8 span².")
            if min(window.span, window.gap, window.weight) <= 0:
                raise CortexError("A window's span, gap and weight must be above 0.")
            if not 0 < self.winners <= window.prototypes <= MAX_PROTOTYPES:
                raise CortexError(f"Keep 1 ≤ winners ≤ a window's prototypes ≤ {MAX_PROTOTYPES}.")
        if min(self.features_per_image, self.known_features, self.softness, *self.gabor[2:]) <= 0:
            raise CortexError("Feature counts, softness, and the Gabor's b and λ must be above 0.")
        if self.map_field not in ("ridge", "artmap") or self.shrinkage < 1e-3:
            raise CortexError("map_field must be ridge or artmap, and shrinkage at least 0.001.")


PRESETS = {
    "default": Settings(
        sides_px=(256, 176, 120),
        gabor=(0.8, 1.5708, 4.9, 4.0),
        tuning=False,
        inhibition=True,
        map_field="ridge",
        windows=(Window(4, 2, 64, 512, 1.3, 0.6), Window(3, 1, 48, 256, 0.7, 0.4)),
    ),
    "paper": Settings(
        sides_px=(256, 144, 76, 40),
        gabor=(0.6, 0.0, 1.1, 3.0),
        tuning=True,
        inhibition=True,
        map_field="artmap",
        vigilance=0.0,
        sharpness=2.0,
    ),
}


def resolve_preset(preset: str | Settings) -> Settings:
    if isinstance(preset, Settings):
        return preset
    if preset not in PRESETS:
        raise CortexError(f"There is no preset {preset!r}. Use {' or '.join(PRESETS)}.")
    return PRESETS[preset]
