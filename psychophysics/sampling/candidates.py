"""Candidate targets: the annotation data that sampling uses."""

from collections.abc import Mapping
from dataclasses import dataclass

from psychophysics.designs.schema import Condition
from psychophysics.hashing import hash_to_unit_interval
from psychophysics.stimuli.repertoire import get_manipulation
from psychophysics.stimuli.scene import DonorKind
from psychophysics.stimuli.timeline import Box

CategoriesByPhoto = Mapping[str, frozenset[str]]
"""Every category in each photo, by the photo's hash."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """An object that could be a target. `box` and `extent` are on the design's canvas."""

    annotation: int
    photo: str
    category: str
    box: Box | None
    extent: Box
    size: int | None = None
    has_silhouette: bool = False
    manifest_condition: str = ""
    is_labelled: bool = False
    variant_conditions: tuple[str, ...] = ()
    """The conditions of a target that a manifest gives several images."""

    @property
    def manifest_conditions(self) -> tuple[str, ...]:
        return self.variant_conditions or (self.manifest_condition,)

    def compute_hash(self, seed: int) -> float:
        """Return a uniform number in [0, 1) from `seed` and the candidate, for tie-breaking."""
        return hash_to_unit_interval(
            seed, self.photo, self.category, self.box, self.manifest_condition
        )

    def allows_condition(self, condition: Condition) -> bool:
        """Return whether `condition` is feasible, judged from geometry and the manifest only."""
        if condition.only not in (None, *self.manifest_conditions):
            return False
        return all(
            is_feasible(self.box, self.extent, **frame.parameters)
            for frame in condition.frames
            if (is_feasible := get_manipulation(frame.show).fits)
        )


def get_donor_kind(condition: Condition) -> DonorKind | None:
    return next(
        filter(None, (get_manipulation(frame.show).donor for frame in condition.frames)), None
    )
