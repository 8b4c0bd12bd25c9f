"""The layouts of trial files: one module for each program that writes them."""

from psychophysics.trial_import.formats import gorilla, jspsych, labjs, opensesame, plain, psychopy
from psychophysics.trial_import.formats.base import TrialFormat
from psychophysics.trial_import.trial_sources import TrialSource

# An export of Tachisto has the columns of the files that were imported, so it is tested first.
FORMATS = (
    plain.EXPORT,
    plain.MODEL_VS_HUMAN,
    gorilla.FORMAT,
    labjs.FORMAT,
    psychopy.FORMAT,
    jspsych.FORMAT,
    opensesame.FORMAT,
    plain.TABLE,
)


def detect_format(source: TrialSource) -> TrialFormat:
    return next(trial_format for trial_format in FORMATS if trial_format.matches(source))
