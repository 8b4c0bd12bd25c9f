"""Apply the design's exclusion rules to participants and trials. Main-trial accuracy is unused."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from psychophysics.answer_keys.builder import AnswerKeyBuilder
from psychophysics.designs.schema import ExclusionRules
from psychophysics.models import Answer, Participant, Submission, Target
from psychophysics.models.submissions import EXCLUSION_REASONS
from psychophysics.trial_table.answers import read_answers
from psychophysics.trial_table.columns import to_categorical
from psychophysics.trial_table.scoring import score_trials

SIMULATED = "simulated, in a real study"
WITHDREW = "withdrew"
ERASED = "erased by a researcher"
UNFINISHED = "unfinished"
FAILED_CATCH = "failed catch trials"
NON_ANSWERS = "non-answers too often"
SAME_WORD = "one word too often"
NO_TRIAL = "no usable trial"
PARTICIPANT_REASONS = (
    *(SIMULATED, WITHDREW, ERASED, *EXCLUSION_REASONS.values()),
    *(UNFINISHED, NO_TRIAL, FAILED_CATCH, NON_ANSWERS, SAME_WORD),
)

INTERRUPTED = "interrupted"
REJECTED_RECORD = "record was refused"
POSSIBLE_REPEAT = "possible second viewing"
BAD_TIMING = "timing was off"
HIDDEN_PAGE = "page was hidden"
DROPPED = "target was dropped"
TRIAL_REASONS = (INTERRUPTED, REJECTED_RECORD, POSSIBLE_REPEAT, BAD_TIMING, HIDDEN_PAGE, DROPPED)
# In the order of those reasons.
FLAGS = (
    Answer.Flag.INTERRUPTED,
    Answer.Flag.REFUSED,
    Answer.Flag.REPEAT,
    Answer.Flag.TIMING,
    Answer.Flag.HIDDEN,
)


def get_exclusion_reason(participant: Participant) -> str:
    """Return the first exclusion reason that applies to `participant`, or "" if none does."""
    study = participant.study
    key_builder, answers = AnswerKeyBuilder(study, labels={}), read_answers(study, participant)
    return get_exclusion_reasons(key_builder, [participant], answers)[participant.pk]


def get_exclusion_reasons(
    key_builder: AnswerKeyBuilder, participants: Sequence[Participant], answers: pd.DataFrame
) -> dict[int, str]:
    """Return each participant's exclusion reason by id, given `answers` from `read_answers`."""
    study = key_builder.study
    rules = study.design.exclusions
    is_valid = get_trial_exclusion_reasons(answers, rules) == ""
    catch_answers = answers[is_valid & (answers["role"] == Target.Role.CATCH.value)]
    catch_accuracy = (
        score_trials(catch_answers, key_builder)["correct"]
        .groupby(catch_answers["participant_id"])
        .mean()
    )
    main_answers = answers.loc[
        is_valid & (answers["role"] == Target.Role.MAIN.value),
        ["participant_id", "answer", "category"],
    ]
    response_bias = _compute_response_bias(main_answers, key_builder)
    ids_without_trials = {participant.pk for participant in participants} - set(response_bias.index)
    response_bias = response_bias[response_bias["trials"] >= rules.min_trials]
    submissions = Submission.objects.filter(participant__study=study, status__in=EXCLUSION_REASONS)
    statuses = dict(submissions.values_list("pk", "status"))
    ids_by_reason = {
        SIMULATED: {
            participant.pk
            for participant in participants
            if participant.is_simulated and not study.is_rehearsal
        },
        **{
            reason: {pk for pk in statuses if statuses[pk] == status}
            for status, reason in EXCLUSION_REASONS.items()
        },
        UNFINISHED: {
            participant.pk
            for participant in participants
            if rules.unfinished and participant.state != Participant.State.FINISHED
        },
        NO_TRIAL: ids_without_trials,
        FAILED_CATCH: set(catch_accuracy.index[catch_accuracy < rules.min_catch_accuracy]),
        NON_ANSWERS: set(response_bias.index[response_bias["non_answers"] > rules.max_non_answers]),
        SAME_WORD: set(response_bias.index[response_bias["same_word"] > rules.max_same_word]),
    }
    return {
        participant.pk: next(
            (
                reason
                for reason, excluded_ids in ids_by_reason.items()
                if participant.pk in excluded_ids
            ),
            "",
        )
        for participant in participants
    }


def is_analysed(trial_counts: pd.DataFrame, include_excluded: bool = False) -> pd.Series:
    """Return the mask of the main trials without an exclusion reason.

    With `include_excluded`, only a trial's own reason applies, and not its participant's.
    """
    return (trial_counts["role"] == "main") & (
        trial_counts["fault" if include_excluded else "excluded"] == ""
    )


def list_excluded_flags(rules: ExclusionRules) -> list[str]:
    """List the flags that exclude a trial. A hidden page is not rendered, so has no timing."""
    is_excluded = True, True, True, rules.bad_timing, rules.hidden_page or rules.bad_timing
    return list(compress(FLAGS, is_excluded))


def get_trial_exclusion_reasons(answers: pd.DataFrame, rules: ExclusionRules) -> pd.Categorical:
    """Return each trial's exclusion reason, or "", regardless of its participant's."""
    excluded_flags = list_excluded_flags(rules)
    flag_masks = [(answers["flag"] == flag.value) & (flag in excluded_flags) for flag in FLAGS]
    rule_masks = [*flag_masks, answers["dropped"]]
    return to_categorical([*TRIAL_REASONS, ""]).take(
        np.select(rule_masks, range(len(rule_masks)), len(rule_masks))
    )


def _compute_response_bias(answers: pd.DataFrame, key_builder: AnswerKeyBuilder) -> pd.DataFrame:
    """Compute each participant's fraction of non-answers, and an index of word repetition.

    With two categories, a correct participant gives one word on half the trials. So the index is 0
    when the modal word is as frequent as the modal category, and 1 when it is given on every trial.
    """
    texts = answers["answer"].cat.categories.tolist()
    words = [
        key_builder.response_mode.normalise_answer(text, key_builder.language) for text in texts
    ]
    word_codes = to_categorical(words).codes
    answer_codes = word_codes[answers["answer"].cat.codes.to_numpy()]
    participant_codes, participant_ids = pd.factorize(answers["participant_id"].to_numpy())
    trial_counts = np.bincount(participant_codes)
    is_word = answer_codes >= 0
    modal_word_counts = _count_modal_values(
        participant_codes[is_word], answer_codes[is_word], len(participant_ids)
    )
    modal_category_counts = _count_modal_values(
        participant_codes, answers["category"].cat.codes.to_numpy(), len(participant_ids)
    )
    return pd.DataFrame(
        {
            "trials": trial_counts,
            "non_answers": np.bincount(participant_codes[~is_word], minlength=len(participant_ids))
            / trial_counts,
            "same_word": (modal_word_counts - modal_category_counts)
            / np.maximum(trial_counts - modal_category_counts, 1),
        },
        index=participant_ids,
    )


def _count_modal_values(
    participant_codes: np.ndarray, values: np.ndarray, participant_count: int
) -> np.ndarray:
    """Return the frequency of each participant's modal value."""
    pairs, counts = np.unique(
        values.astype(np.int64) * participant_count + participant_codes, return_counts=True
    )
    max_counts = np.zeros(participant_count, dtype=int)
    np.maximum.at(max_counts, pairs % max(participant_count, 1), counts)
    return max_counts
