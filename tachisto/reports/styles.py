"""A colour and a marker symbol for each observer, from the Okabe–Ito colour-blind-safe palette."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle

from django.db.models import Max

from models_app.models import ModelStyle
from psychophysics.reserved_names import PEOPLE

PUBLISHED_LABEL = "Zhang et al. 2020, B5"
GLYPHS = {"circle": "●", "square": "■", "diamond": "◆", "triangle-up": "▲", "triangle-down": "▼"}


@dataclass(frozen=True)
class ObserverStyle:
    light: str
    dark: str
    symbol: str

    @property
    def glyph(self) -> str:
        return GLYPHS.get(self.symbol, "○")


HUMAN_STYLE = ObserverStyle("#1f2937", "#f3f4f6", "circle")
GROUP_STYLES = (
    HUMAN_STYLE,
    ObserverStyle("#8c510a", "#d8b365", "circle"),
    ObserverStyle("#6a3d9a", "#b79ce0", "circle"),
    ObserverStyle("#6b7a1f", "#b8c95a", "circle"),
    ObserverStyle("#9e1b42", "#f07c9b", "circle"),
    ObserverStyle("#01665e", "#80cdc1", "circle"),
)
PUBLISHED_STYLE = ObserverStyle("#8b93a1", "#7d8796", "circle-open")
COLOURS = (
    ("#0072b2", "#3fa2e8"),
    ("#d55e00", "#ff7f3a"),
    ("#009e73", "#1fc99a"),
    ("#cc79a7", "#e795c3"),
    ("#e69f00", "#f0e442"),
    ("#56b4e9", "#a9ddfa"),
)
SYMBOLS = ("square", "diamond", "triangle-up", "triangle-down", "circle")
# The numbers of colours and symbols are coprime, so the first 30 styles are distinct.
MODEL_STYLES = tuple(
    ObserverStyle(*COLOURS[index % len(COLOURS)], SYMBOLS[index % len(SYMBOLS)])
    for index in range(len(COLOURS) * len(SYMBOLS))
)
BUILT_IN_MODELS = ("catnet", "cortex")


def get_observer_label(observer: str, is_simulated: bool) -> str:
    return "simulated people" if is_simulated and observer == PEOPLE else observer


def get_observer_styles(
    models: Iterable[str], groups: Sequence[str] = (PEOPLE,)
) -> dict[str, ObserverStyle]:
    """Map observers to styles. A model's index is stored; a group's is its index in `groups`."""
    indices = _assign_style_indices(set(models))
    model_styles = {
        name: MODEL_STYLES[index % len(MODEL_STYLES)] for name, index in indices.items()
    }
    return (
        dict(zip(groups, cycle(GROUP_STYLES))) | {PUBLISHED_LABEL: PUBLISHED_STYLE} | model_styles
    )


def _assign_style_indices(names: set[str]) -> dict[str, int]:
    """Return the style index of each of `names`, storing the next unused index for new ones."""
    reserved_indices = {name: index for index, name in enumerate(BUILT_IN_MODELS) if name in names}
    while True:
        stored_indices = ModelStyle.objects.filter(name__in=names).values_list("name", "index")
        indices = dict(stored_indices) | reserved_indices
        if not (new_names := sorted(names - indices.keys())):
            return indices
        last_index = ModelStyle.objects.aggregate(
            last=Max("index", default=len(BUILT_IN_MODELS) - 1)
        )["last"]
        rows = [
            ModelStyle(name=name, index=index)
            for index, name in enumerate(new_names, last_index + 1)
        ]
        # A row that conflicts with a concurrent request's is retried in the next iteration.
        ModelStyle.objects.bulk_create(rows, ignore_conflicts=True)
