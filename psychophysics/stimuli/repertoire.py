"""The registry of image manipulations that `show` can name: built-in and from entry points."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import entry_points
from typing import Any

from PIL import Image
from pydantic import BaseModel, ConfigDict, create_model

from psychophysics.errors import UserError
from psychophysics.stimuli import masks, pictures
from psychophysics.stimuli.layout import compute_context_window, list_movable_tiles
from psychophysics.stimuli.scene import DonorKind
from psychophysics.stimuli.timeline import ImageRole

ENTRY_POINT_GROUP = "tachisto.conditions"


@dataclass(frozen=True)
class Picture:
    """An image manipulation's function, and the metadata needed to plan a study with it."""

    draw: Callable[..., Image.Image | None]
    """Takes a `Scene` and keyword parameters. Returns None if the target does not allow it."""
    role: ImageRole = "image"
    needs_box: bool = False
    donor: DonorKind | None = None
    fits: Callable[..., object] | None = None
    """Takes the box, the photo's extent and the parameters, and is falsy if `draw` returns None."""

    @cached_property
    def parameters(self) -> type[BaseModel]:
        """The pydantic model, derived from the signature of `draw`, that validates parameters."""
        _scene, *parameters = inspect.signature(self.draw, eval_str=True).parameters.values()
        fields: dict[str, Any] = {
            parameter.name: (
                Any if parameter.annotation is parameter.empty else parameter.annotation,
                ... if parameter.default is parameter.empty else parameter.default,
            )
            for parameter in parameters
        }
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        return create_model("Parameters", __config__=config, **fields)


BUILT_IN_MANIPULATIONS = {
    "full": Picture(pictures.render_full),
    "minimal": Picture(pictures.render_minimal, needs_box=True),
    "window": Picture(pictures.render_context_window, needs_box=True, fits=compute_context_window),
    "context-only": Picture(pictures.render_context_only, role="context", needs_box=True),
    "blur": Picture(pictures.render_blur),
    "context-blur": Picture(pictures.render_context_blur, needs_box=True),
    "object-blur": Picture(pictures.render_object_blur, needs_box=True),
    "jigsaw": Picture(pictures.render_jigsaw, fits=list_movable_tiles),
    "congruent": Picture(pictures.render_congruent, needs_box=True, donor="congruent"),
    "incongruent": Picture(pictures.render_incongruent, needs_box=True, donor="incongruent"),
    "texture": Picture(masks.render_texture_context, needs_box=True),
    "mask": Picture(masks.render_texture_mask, role="mask"),
    "noise-mask": Picture(masks.render_noise_mask, role="mask"),
    "phase-mask": Picture(masks.render_phase_mask, role="mask"),
}


def list_manipulation_names() -> list[str]:
    return [
        *BUILT_IN_MANIPULATIONS,
        *sorted(entry_points(group=ENTRY_POINT_GROUP).names - set(BUILT_IN_MANIPULATIONS)),
    ]


@cache
def get_manipulation(name: str) -> Picture:
    if name in BUILT_IN_MANIPULATIONS:
        return BUILT_IN_MANIPULATIONS[name]
    for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=name):
        try:
            plugin = entry_point.load()
        except Exception as error:
            raise UserError(
                f"{name!r} comes from {entry_point.value}, which does not load ({error}). "
                "Repair or reinstall that package."
            ) from error
        return plugin if isinstance(plugin, Picture) else Picture(plugin)
    raise UserError(
        f"{name!r} is not a known manipulation. Use one of: {', '.join(list_manipulation_names())}."
    )
