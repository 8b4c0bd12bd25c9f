"""Build the review queue: the words that no answer key matched."""

from typing import NamedTuple

import pandas as pd

from psychophysics.scoring import Rule
from psychophysics.scoring.words import parse_word
from psychophysics.trial_table.builder import TrialTableBuilder
from psychophysics.trial_table.exclusions import is_analysed
from psychophysics.trial_table.scoring import NO_TARGET


class QueuedWord(NamedTuple):
    target_id: int
    word: str
    times: int


def build_review_queue(
    table_builder: TrialTableBuilder, rule: Rule = Rule.NO_MATCH
) -> list[QueuedWord]:
    """List participants' words that `rule` decided, most frequent first, blind to condition.

    Catch trials of excluded participants are included, since an unmatched word there may have
    caused the exclusion.
    """
    rows = table_builder.responses
    is_analysed_main = is_analysed(rows)
    is_valid_catch = (rows["role"] == "catch") & (rows["fault"] == "")
    rows = table_builder.score_responses(
        rows[
            (is_analysed_main | is_valid_catch)
            & (rows["kind"] == "person")
            & (rows["target_id"] != NO_TARGET)
        ]
    )
    rows = rows[rows["rule"] == rule.value]
    answer_counts = (
        rows.groupby(["target_id", "answer"], observed=True).size().reset_index(name="times")
    )
    words = [
        parse_word(answer_text, table_builder.keys.language)
        for answer_text in answer_counts["answer"].cat.categories
    ]
    codes = answer_counts["answer"].cat.codes.to_numpy()
    word_counts = (
        pd.DataFrame(
            {
                "target_id": answer_counts["target_id"],
                "folded": pd.Categorical([word.normalised for word in words]).take(codes),
                "word": pd.Categorical([word.text for word in words]).take(codes),
                "times": answer_counts["times"],
            }
        )
        .sort_values(["times", "word"], ascending=[False, True])
        .groupby(["target_id", "folded"], as_index=False, observed=True)
        .agg(word=("word", "first"), times=("times", "sum"))
        .sort_values(["times", "target_id", "word"], ascending=[False, True, True])
    )
    return list(
        map(QueuedWord, *(word_counts[name].tolist() for name in QueuedWord._fields), strict=True)
    )
