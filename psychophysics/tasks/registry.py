"""Look up a response mode by its name."""

from psychophysics.tasks.base import ResponseMode
from psychophysics.tasks.choice import ChoiceMode
from psychophysics.tasks.typed import TypedMode

RESPONSE_MODES: dict[str, ResponseMode] = {mode.name: mode for mode in (TypedMode(), ChoiceMode())}


def get_response_mode(name: str) -> ResponseMode:
    return RESPONSE_MODES[name]
