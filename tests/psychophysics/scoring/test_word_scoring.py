import csv
from collections import Counter, defaultdict
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psychophysics.answer_keys.synonym_lists import read_synonyms
from psychophysics.context_paper.categories import CATEGORIES
from psychophysics.scoring import AnswerKey, judge
from psychophysics.scoring.synonyms import list_built_in_synonyms, translate_category


@pytest.mark.parametrize(
    ("answer", "word", "rule"),
    [
        ("Bananna ", "banana", "typo"),
        ("aple", "apple", "typo"),
        ("applse", "apple", "typo"),
        ("bycicle", "bicycle", "typo"),  # two edits in seven letters, but it sounds the same
        ("bacucle", "bicycle", "no-match"),
        ("chiar", "chair", "typo"),
        ("skatbord", "skateboard", "typo"),
        ("wine glas", "wine glass", "typo"),
        ("knives", "knife", "plural"),
        ("mice", "mouse", "plural"),
        ("ski", "skis", "plural"),
        ("wine glasses", "wine glass", "plural"),
        ("  The STOP-sign!", "stop sign", "exact"),
        ("tooth brush", "toothbrush", "exact"),
        ("a pple", "apple", "exact"),
        ("cafe", "café", "exact"),
        ("狗", "狗", "exact"),
        ("chair", "car", "no-match"),
        ("kite", "tie", "no-match"),
        ("skateboard", "boat", "no-match"),
        ("house", "mouse", "no-match"),
        ("houses", "mouse", "no-match"),
        ("cart", "car", "no-match"),
        ("cares", "car", "no-match"),
        ("dgo", "dog", "no-match"),
        ("skies", "skis", "no-match"),
        ("bowling", "bowl", "no-match"),
        ("baseball hat", "baseball bat", "no-match"),
        ("basebal hat", "baseball bat", "no-match"),
        ("greeble1", "greeble2", "no-match"),
        ("I don’t know", "dog", "non-answer"),
        ("???", "dog", "non-answer"),
        ("", "dog", "non-answer"),
    ],
)
def test_english(answer, word, rule):
    verdict = judge(answer, accepted={word}, language="en")
    assert (verdict.rule, verdict.correct) == (rule, rule in ("exact", "plural", "typo"))


@pytest.mark.parametrize(
    ("answer", "word", "rule"),
    [
        ("der BÄR", "Bär", "exact"),
        ("Baer", "Bär", "exact"),
        ("FUSSBALL", "Fußball", "exact"),
        ("Bar", "Bär", "no-match"),
        ("Äpfel", "Apfel", "plural"),
        ("Maeuse", "Maus", "plural"),
        ("Fahrräder", "Fahrrad", "plural"),
        ("Küchen", "Kuchen", "no-match"),
        ("Farrad", "Fahrrad", "typo"),
        ("Kirsche", "Kirche", "no-match"),
        ("Schlüssel", "Schüssel", "no-match"),
        ("weiß nicht", "Hund", "non-answer"),
    ],
)
def test_german(answer, word, rule):
    assert judge(answer, {word}, "de").rule == rule


@pytest.mark.parametrize("language", ["en", "de"])
def test_no_category_is_accepted_for_another(language):
    keys = {
        category: AnswerKey(
            [
                category,
                translate_category(category, language),
                *list_built_in_synonyms(category, language),
            ],
            language,
        )
        for category in CATEGORIES
    }
    pairs = list(permutations(CATEGORIES, 2))
    assert len(pairs) == 55 * 54
    confusions = [
        (name, target_category)
        for answer_category, target_category in pairs
        for name in {answer_category, translate_category(answer_category, language)}
        if keys[target_category].score_answer(name).correct
    ]
    assert confusions == []
    assert all(
        keys[category].score_answer(translate_category(category, language)).correct
        for category in CATEGORIES
    )
    assert sum(bool(list_built_in_synonyms(category, language)) for category in CATEGORIES) > 45


def test_a_rejected_word_overrides_the_key_and_typo_tolerance():
    key = AnswerKey(
        {"banana", "fruit"}, approved_words={"nana"}, rejected_words={"fruit", "bananna"}
    )
    rules = [
        key.score_answer(word).rule for word in ("Fruit", "fruits", "bananna", "nana", "banan")
    ]
    assert rules == ["rejected", "rejected", "rejected", "accepted", "typo"]


def test_typed_german_answers_are_rarely_rejected_wrongly(test_data):
    directory = test_data / "human" / "typed-german"
    alternatives = defaultdict(set)
    for item, word in read_synonyms((directory / "alternatives.csv").read_bytes(), "alternatives"):
        alternatives[item.lower()].add(word)
    counts = Counter()
    with (directory / "answers.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            verdict = judge(row["answer"], {row["item"], *alternatives[row["item"]]}, "de")
            counts[row["judged_correct"] == "1", verdict.correct] += 1
    print(f"(right, accepted): {dict(counts)}")
    assert counts.total() == 2950
    assert counts[True, False] <= 26
    assert counts[False, True] <= 9


@given(st.sampled_from(CATEGORIES), st.text(" .,!?-_\"'\t"), st.text(" .,!?-"), st.booleans())
def test_case_spacing_and_punctuation_never_matter(category, before, after, upper):
    answer = before + (category.upper() if upper else category) + after
    assert judge(answer, {category}).rule == "exact"


@given(st.text(), st.sampled_from(["en", "de", "fr", "xx"]))
def test_any_text_matches_itself_unless_it_is_empty_of_words(text, language):
    assert judge(text, {text}, language).rule in ("exact", "non-answer")
