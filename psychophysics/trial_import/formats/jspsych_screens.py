"""Separate a jsPsych trial's scored screen from its stimulus, fixation, mask and feedback screens.

Timeline variables and `on_finish` can put a category or a verdict on all of them.
"""

import re

import pandas as pd

from psychophysics.trial_import.formats import base
from psychophysics.trial_import.trial_sources import (
    FIELDS,
    NOT_SELECTED,
    TrialSource,
    map_unique,
    mark_filled,
)

MEDIA_SUFFIX_PATTERN = r"(?i)\.(?:jpe?g|png|gif|webp|bmp|svg|mp3|wav|mp4)"
IMAGE_HEADERS = (*FIELDS["stimulus"][1:], "imagefile", "image_file", "img", "picture")
AUXILIARY_FILE_WORDS = {
    *("fixation", "fix", "cross", "fixcross", "mask", "noise", "blank"),
    *("feedback", "correct", "incorrect", "wrong"),
}
FEEDBACK_TEXT = re.compile(
    r"\W*(correct|incorrect|wrong|error|too slow|well done|richtig|falsch|zu langsam)\b"
)
# The fraction of trials that a screen must accompany to be part of every trial's sequence.
MIN_SEQUENCE_SHARE = 0.9
MIN_SEQUENCE_TRIALS = 3
MIN_PROMPT_WORDS = 3


def skip_auxiliary_screens(source: TrialSource, has_response: pd.Series) -> None:
    """Skip the retained rows that are not a trial's scored screen, or reject them if ambiguous."""
    is_retained, plugins = source.is_retained, source.table["trial_type"]
    is_answered = has_response & is_retained
    if not is_answered.any():
        return
    stimuli = source.get_column("stimulus")
    has_media = stimuli.str.contains(MEDIA_SUFFIX_PATTERN)
    is_passive = is_retained & ~base.mark_any_in_group(is_answered, [plugins, stimuli])
    is_passive_plugin = ~base.mark_any_in_group(is_answered, [plugins])
    has_auxiliary_name = map_unique(stimuli, _is_auxiliary_name).astype(bool)

    # A single timeout on a stimulus such as `cross.png` or the word "wrong" is still a trial.
    is_named = is_passive & has_auxiliary_name
    is_auxiliary = is_named & (
        (is_named.sum() >= is_answered.sum() / 2)
        | is_passive_plugin
        | stimuli.where(is_named).duplicated(keep=False)
        | stimuli.str.contains("(?i)fixation|feedback|!")
    )
    if "correct" in source.cells:
        verdicts = base.mark_correct(source)[is_retained]
        is_new_verdict = (verdicts != verdicts.shift()).reindex(stimuli.index, fill_value=False)
        is_auxiliary |= is_passive_plugin & ~base.mark_any_in_group(is_new_verdict, [plugins])
    if not (is_answered & has_media).any():
        # The responses are on a prompt screen, so an image without one is the stimulus display.
        is_auxiliary |= is_passive & has_media
    source.skip_rows(is_auxiliary, base.NO_RESPONSE_SCREEN)

    if "stimulus" in source.filtered_columns:
        return
    is_suspect = (is_passive | has_auxiliary_name)[source.is_retained]
    if (~is_suspect).sum() >= MIN_SEQUENCE_TRIALS:
        for offset in (1, -1):
            has_suspect_neighbour = is_suspect.shift(offset, fill_value=False)[~is_suspect]
            if has_suspect_neighbour.mean() >= MIN_SEQUENCE_SHARE:
                source.reject_rows(
                    is_suspect,
                    "screens like this one accompany nearly every trial, and may be fixation, "
                    "masks or feedback. Select the trials with --where, as in --where "
                    "'stimulus!=mask.png'. If all are trials, use --where 'stimulus!='.",
                )


def assign_stimuli(source: TrialSource, starts_run: pd.Series) -> None:
    """Set the stimulus of each scored row whose `stimulus` names no image."""
    if "stimulus" in source.mapping or source.field_columns.get("stimulus") != "stimulus":
        return
    stimuli, is_retained = source.cells["stimulus"], source.is_retained
    has_media = stimuli.str.contains(MEDIA_SUFFIX_PATTERN)
    needs_image = is_retained & ~has_media
    if not needs_image.any():
        return
    fallbacks = [
        (source.headers[column], source.table[column])
        for column in IMAGE_HEADERS
        if column in source.table
    ]
    fallbacks.append(("the preceding image", _find_preceding_images(source, starts_run, has_media)))
    origins = [source.origins["stimulus"]] if (is_retained & has_media).any() else []
    for origin, cells in fallbacks:
        if (is_resolved := needs_image & mark_filled(cells)).any():
            stimuli, needs_image = stimuli.mask(is_resolved, cells), needs_image & ~is_resolved
            origins.append(origin)
    texts = stimuli[needs_image & mark_filled(stimuli)]
    is_repeated = pd.concat([texts, starts_run.cumsum()[texts.index]], axis=1).duplicated()
    word_counts = map_unique(texts[is_repeated], lambda text: len(_strip_tags(text).split()))
    if texts.nunique() == 1 or (word_counts >= MIN_PROMPT_WORDS).any():
        stimuli = stimuli.mask(needs_image, "")
        source.counts["show a prompt and no single image, so have no stimulus"] += len(texts)
    if not stimuli.equals(source.cells["stimulus"]):
        source.set_field("stimulus", stimuli, " or ".join(origins) or "no column")


def _find_preceding_images(
    source: TrialSource, starts_run: pd.Series, has_media: pd.Series
) -> pd.Series:
    """Return, for each row, the only stimulus image since the previous trial, or else ""."""
    stimuli = source.cells["stimulus"]
    ends_trial = source.is_retained | (
        (source.skip_reasons == NOT_SELECTED) & stimuli.isin(stimuli[source.is_retained])
    )
    trial_ids = (ends_trial.shift(fill_value=False) | starts_run).cumsum()
    is_candidate = has_media & ~ends_trial & ~map_unique(stimuli, _is_auxiliary_name).astype(bool)
    images = pd.DataFrame({"trial_id": trial_ids, "image": stimuli})[is_candidate].drop_duplicates()
    trial_counts = images.groupby("image")["trial_id"].transform("size")
    is_constant = trial_counts >= max(2, MIN_SEQUENCE_SHARE * images["trial_id"].nunique())
    images = images[~is_constant].drop_duplicates("trial_id", keep=False)
    image_by_trial = dict(zip(images["trial_id"], images["image"], strict=True))
    return map_unique(trial_ids, lambda trial_id: image_by_trial.get(trial_id, ""))


def _is_auxiliary_name(stimulus: str) -> bool:
    """Return whether `stimulus` is named as fixation, a mask or feedback."""
    stimulus = stimulus.lower()
    if not (suffix := re.search(MEDIA_SUFFIX_PATTERN, stimulus)):
        return bool(FEEDBACK_TEXT.match(_strip_tags(stimulus)))
    *directories, stem = re.split(r"""[/\\"'=]""", stimulus[: suffix.start()])
    words = set(re.findall("[a-z]+", stem))
    return directories[-1:] in (["mask"], ["masks"]) or (
        bool(words) and words <= AUXILIARY_FILE_WORDS
    )


def _strip_tags(html: str) -> str:
    return re.sub("<[^<>]*>", " ", html)
