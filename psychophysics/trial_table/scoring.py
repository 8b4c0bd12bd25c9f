"""Score a table of answers, evaluating each distinct pair of answer key and word once."""

import numpy as np
import pandas as pd

from psychophysics.answer_keys.builder import AnswerKeyBuilder
from psychophysics.scoring import AnswerKey, Rule
from psychophysics.scoring.synonyms import translate_category
from psychophysics.trial_table.columns import to_categorical

NO_TARGET = 0
RULES = to_categorical([rule.value for rule in Rule])
RULE_CODES = {rule: code for code, rule in enumerate(Rule)}


def score_trials(
    rows: pd.DataFrame, key_builder: AnswerKeyBuilder, strict: bool = False, is_model: bool = False
) -> pd.DataFrame:
    """Return `correct` and `rule` for `rows` of `target_id`, `category` and `answer`.

    `target_id` is `NO_TARGET` for a trial without a known target.
    """
    categories = [*rows["category"].cat.categories, ""]
    # Imported rows may bring more categories, which must not change a known target's key.
    vocabulary = key_builder.get_vocabulary(categories[:-1])
    answers = [*rows["answer"].cat.categories.tolist(), ""]
    if is_model:
        # A model names categories as its data set does; the keys are in the study's language.
        answers = [translate_category(answer, key_builder.language) for answer in answers]
    target_ids = rows["target_id"].to_numpy()
    item_codes, items = pd.factorize(
        target_ids * len(categories) + _get_codes(rows["category"], len(categories))
    )
    index_by_key: dict[tuple[AnswerKey, str], int] = {}
    item_key_indices = []
    for item in items.tolist():
        target_id, category_index = divmod(item, len(categories))
        key = (
            key_builder.get_category_key(categories[category_index], strict, vocabulary)
            if target_id == NO_TARGET
            else key_builder.get_target_key(target_id, strict)
        )
        item_key_indices.append(
            index_by_key.setdefault((key, categories[category_index]), len(index_by_key))
        )

    key_codes = np.array(item_key_indices, dtype=np.int64)[item_codes]
    pair_codes, pairs = pd.factorize(
        key_codes * len(answers) + _get_codes(rows["answer"], len(answers))
    )
    distinct_keys = list(index_by_key)
    verdicts = []
    for pair in pairs.tolist():
        key_index, answer_index = divmod(pair, len(answers))
        key, name = distinct_keys[key_index]
        verdicts.append(key_builder.score_with_key(key, name, answers[answer_index], vocabulary))
    correct = np.array([verdict.correct for verdict in verdicts], dtype=bool)
    rules = np.array([RULE_CODES[verdict.rule] for verdict in verdicts], dtype=int)
    return pd.DataFrame(
        {"correct": correct[pair_codes], "rule": RULES.take(rules[pair_codes])}, index=rows.index
    )


def _get_codes(column: pd.Series, code_count: int) -> np.ndarray:
    """Return the category codes of `column`, with `code_count` - 1 for a missing value."""
    return column.cat.codes.to_numpy().astype(np.int64) % code_count
