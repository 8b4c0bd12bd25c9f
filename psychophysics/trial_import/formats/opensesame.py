"""OpenSesame and OSWeb: one row for each run of a logger."""

from psychophysics.trial_import.formats import base
from psychophysics.trial_import.trial_sources import TrialSource


def select_trials(source: TrialSource) -> None:
    base.assign_observers(source, base.mark_first_row(source))
    base.use_verdict_column(source)
    base.skip_unscored_rows(source)
    # OpenSesame logs a timeout as the response `None`, with the deadline as its response time.
    is_timeout = source.get_field("answer") == "None"
    for field in {"answer", "rt_ms", "rt_s"} & set(source.cells):
        source.cells[field] = source.cells[field].mask(is_timeout, "")
    source.counts["timed out, and have no response time"] += int(
        (is_timeout & source.is_retained).sum()
    )
    base.exclude_practice(source)


FORMAT = base.TrialFormat(
    "OpenSesame",
    lambda source: bool({"subject_nr", "opensesame_version"} & set(source.table)),
    select_trials,
    {
        # Under JATOS, every participant can have the same `subject_nr`.
        "observer": ("observer", "jatosstudyresultid", *base.OBSERVER_HEADERS),
        "answer": ("response", "answer"),
        "correct": (),
        "rt_ms": ("rt_ms", "response_time"),
    },
)
