"""lab.js: one row for each component that ended, including sequences and loops."""

from psychophysics.trial_import.formats import base
from psychophysics.trial_import.trial_sources import TrialSource, mark_filled


def select_trials(source: TrialSource) -> None:
    # The Metadata plugin fills `meta` on the first row of a run only.
    base.assign_observers(source, mark_filled(source.get_column("meta")))
    base.use_verdict_column(source)
    source.skip_rows(source.table["sender_type"].str.startswith("flow."), "a sequence or a loop")
    senders, end_reasons = source.table["sender"], source.get_column("ended_on")
    source.skip_rows(end_reasons == "skipped", "a component that was not shown")
    answers = source.get_field("answer")
    has_answer = mark_filled(answers)
    if has_answer.any():
        is_active = base.mark_any_in_group(has_answer | base.mark_correct(source), [senders])
        source.skip_rows(~is_active, base.NO_RESPONSE_SCREEN)
    if source.field_columns.get("rt_ms") == "duration":
        source.cells["rt_ms"] = source.cells["rt_ms"].mask(end_reasons == "timeout", "")
    if "correct" in source.cells:
        # lab.js scores only responses. A timeout is an error in a choice, but not in go/no-go.
        has_verdict = mark_filled(source.cells["correct"])
        response_counts = answers.where(has_answer & has_verdict).groupby(senders).nunique()
        is_timeout = (end_reasons == "timeout") & ~has_verdict & source.is_retained
        is_miss = is_timeout & (senders.map(response_counts) > 1)
        source.cells["correct"] = source.cells["correct"].mask(is_miss, "0")
        source.counts["timed out, and count as incorrect"] += int(is_miss.sum())
        source.skip_rows(is_timeout & ~is_miss, "a timeout without a verdict")
    base.skip_unscored_rows(source)
    base.exclude_practice(source)


FORMAT = base.TrialFormat(
    "lab.js",
    lambda source: {"sender", "sender_type"} <= set(source.table),
    select_trials,
    {
        "observer": (*base.OBSERVER_HEADERS, "openlabid"),
        "answer": ("response", "answer"),
        "correct": (),
        "rt_ms": ("rt_ms", "duration"),
    },
)
