"""jsPsych 6 to 8: one row for each screen, as CSV or JSON."""

from psychophysics.trial_import.formats import base, jspsych_screens
from psychophysics.trial_import.trial_sources import TrialSource, mark_filled

SETUP_PLUGINS = "instructions|preload|fullscreen|call-function|browser-check|external-html|pavlovia"


def is_jspsych(source: TrialSource) -> bool:
    """Detect jsPsych by `trial_type` with `time_elapsed` or with plugin names as its values."""
    plugins = source.get_column("trial_type")
    return "trial_type" in source.table and (
        "time_elapsed" in source.table or plugins.str.contains("-response|^survey|^categor").any()
    )


def select_trials(source: TrialSource) -> None:
    starts_run = source.get_column("trial_index") == "0"
    base.assign_observers(source, starts_run)
    base.use_verdict_column(source)
    if "answer" in source.cells:
        source.cells["answer"] = source.cells["answer"].replace("null", "")
    plugins, stimuli = source.table["trial_type"], source.get_column("stimulus")
    source.skip_rows(plugins.str.fullmatch(SETUP_PLUGINS), base.NO_RESPONSE_SCREEN)
    # Timeline variables and `on_finish` can put a category or a verdict on fixation rows too.
    has_response = mark_filled(source.get_field("answer")) | mark_filled(source.get_column("rt"))
    is_active = has_response | base.mark_correct(source)
    is_text_screen = ~stimuli.str.contains(jspsych_screens.MEDIA_SUFFIX_PATTERN) & (
        stimuli.str.fullmatch(r"(?s)(?:<[^<>]*>|\s)*\+(?:<[^<>]*>|\s)*") | (stimuli == "")
    )
    is_passive = ~base.mark_any_in_group(is_active, [plugins]) | (
        is_text_screen & ~base.mark_any_in_group(is_active, [plugins, stimuli])
    )
    if is_active.any():
        source.skip_rows(is_passive, base.NO_RESPONSE_SCREEN)
    base.skip_unscored_rows(source)
    jspsych_screens.skip_auxiliary_screens(source, has_response)
    jspsych_screens.assign_stimuli(source, starts_run)
    base.exclude_practice(source)


FORMAT = base.TrialFormat(
    "jsPsych",
    is_jspsych,
    select_trials,
    {
        "observer": base.OBSERVER_HEADERS,
        "answer": ("response", "responses", "key_press", "button_pressed", "answer"),
        "correct": (),
        "rt_ms": ("rt_ms", "rt"),
    },
)
