from itertools import permutations

import pytest
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from psychophysics.context_paper.categories import CATEGORIES
from psychophysics.models import Study
from psychophysics.scoring import AnswerKey, judge
from psychophysics.scoring.edit_index import EditIndex
from psychophysics.scoring.vocabulary import Vocabulary
from psychophysics.trial_table.builder import TrialTableBuilder

CONFUSABLE_CATEGORIES = (
    *("duck", "mug", "taxi", "glass", "street sign", "sign", "cricket bat", "bat_(animal)"),
    *("bow_(weapon)", "bow_(ribbon)", "car_(railway)", "hot dog", "handbag", "balls", "plant"),
)


def import_answers(tmp_path, pairs, language="en"):
    """Import (category, answer) pairs, and return their results."""
    file = tmp_path / "trials.csv"
    lines = [f'p1,"{category}","{answer}"' for category, answer in pairs]
    file.write_text("\n".join(["observer,category,answer", *lines]), encoding="utf-8")
    call_command("import_trials", str(file), "--name=typed", f"--language={language}")
    return TrialTableBuilder(Study.objects.get(slug="typed"))


def build_key(category, vocabulary):
    words = [*vocabulary.list_names(category), *vocabulary.list_synonyms(category)]
    return AnswerKey(words, vocabulary.language)


@pytest.mark.django_db
def test_a_qualified_category_is_named_without_its_qualifier(tmp_path):
    cases = {
        ("car_(automobile)", "car"): True,
        ("car_(automobile)", "Cars"): True,
        ("bat_(animal)", "bat"): True,
        ("crane [bird]", "a crane"): True,
        ("mouse_(computer_equipment)", "mouse"): True,
        ("bat_(animal)", "animal"): False,
        ("bat_(animal)", "mouse"): False,
        ("bow_(weapon)", "bow_(weapon)"): True,
        ("bow_(weapon)", "bow_(ribbon)"): False,
        ("bow_(ribbon)", "bow"): False,
    }
    results = import_answers(tmp_path, cases)
    for strict in (False, True):
        assert results.build_table(strict)["correct"].tolist() == list(cases.values())


@pytest.mark.parametrize(
    ("language", "word", "answer", "expected"),
    [
        ("de", "Delfin", "Delphin", True),
        ("de", "Yacht", "Jacht", True),
        ("de", "Jacht", "Yacht", True),
        ("de", "Telefon", "Telephon", True),
        ("de", "Joghurt", "Yoghurt", True),
        ("de", "Brokkoli", "Broccoli", True),
        ("de", "Xylophon", "Ksilofon", True),
        ("de", "Elefant", "Elephanten", True),
        ("de", "Graf", "Graph", False),
        ("de", "Fase", "Phase", False),
        ("de", "Seite", "Saite", False),
        ("de", "Lerche", "Lärche", False),
        ("en", "elephant", "elefant", True),
        ("en", "elephant", "elefants", True),
        ("en", "broccoli", "brocolli", True),
        ("en", "bicycle", "bycicle", True),
        ("en", "frisbee", "frisby", True),
        ("en", "scissors", "sizzors", True),
        ("en", "giraffe", "jiraf", True),
        ("en", "tire", "tyre", True),
        ("en", "tire", "tyres", True),
        ("en", "flower", "flour", False),
        ("en", "plane", "plain", False),
        ("en", "knight", "night", False),
        ("en", "cat", "kat", False),
        ("en", "greeble11", "greeble1", False),
    ],
)
def test_variant_and_phonetic_spellings(language, word, answer, expected):
    assert judge(answer, {word}, language).correct == expected


@pytest.mark.django_db
def test_two_categories_that_are_spellings_of_one_word_stay_distinct(tmp_path):
    pairs = [("Delfin", "Delphin"), ("Delphin", "Delfin"), ("Yacht", "Jacht")]
    assert import_answers(tmp_path, pairs, "de").build_table()["correct"].tolist() == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("language", "category", "head_word", "competing_category"),
    [
        ("en", "stop sign", "sign", "street sign"),
        ("en", "stop_sign", "signs", "sign"),
        ("en", "traffic light", "light", "flashlight"),
        ("en", "backpack", "bag", "handbag"),
        ("en", "backpack", "bag", "shopping bag"),
        ("en", "baseball bat", "bat", "bat_(animal)"),
        ("en", "parking meter", "meter", "gas meter"),
        ("en", "wine glass", "glass", "cup"),
        ("en", "chest of drawers", "chest", "tool chest"),
        ("de", "tennis racket", "Schläger", "baseball bat"),
    ],
)
def test_a_head_word_counts_unless_it_fits_two_categories(
    language, category, head_word, competing_category
):
    for other, expected in (("dog", True), (competing_category, False)):
        vocabulary = Vocabulary(frozenset({category, other}), language)
        assert build_key(category, vocabulary).score_answer(head_word).correct == expected


@pytest.mark.django_db
def test_head_words_count_in_results_but_not_under_strict_scoring(tmp_path):
    pairs = [("stop sign", "sign"), ("traffic light", "light"), ("backpack", "bag")]
    results = import_answers(tmp_path, pairs)
    assert results.build_table()["correct"].all()
    assert not results.build_table(strict=True)["correct"].any()


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.frozensets(st.sampled_from([*CATEGORIES, *CONFUSABLE_CATEGORIES]), min_size=2, max_size=40),
    st.sampled_from(["en", "de"]),
)
def test_no_category_of_a_study_is_accepted_for_another(categories, language):
    vocabulary = Vocabulary(categories, language)
    keys = {category: build_key(category, vocabulary) for category in categories}
    confusions = [
        (name, category)
        for other, category in permutations(categories, 2)
        for name in vocabulary.list_names(other)
        if keys[category].score_answer(name, vocabulary.normalised_names).correct
    ]
    assert confusions == []


@settings(deadline=None, derandomize=True)
@given(st.lists(st.text("abcd!ä", max_size=6)), st.text("abcd!ä", max_size=6), st.integers(0, 2))
def test_the_edit_index_finds_what_a_full_scan_finds(strings, query, max_edits):
    expected = [i for i, text in enumerate(strings) if OSA.distance(query, text) <= max_edits]
    assert sorted(EditIndex(strings).find_within_distance(query, max_edits)) == expected


@pytest.mark.parametrize(
    ("category", "answer", "other_category", "expected"),
    [
        ("car_(automobile)", "automobile", "car_(railway)", True),
        ("car_(automobile)", "car", "car_(railway)", False),
        ("car_(railway)", "automobile", "dog", False),
        ("dog_(animal)", "puppy", "cup", True),
        ("dog_(animal)", "puppy", "puppy", False),
        ("mouse_(animal)", "computer mouse", "cup", False),
        ("bird_(duck)", "swan", "bird_(swan)", False),
        ("tabby, tabby cat", "tabby", "tiger cat", True),
        ("tabby,_tabby_cat", "tabby cat", "tiger cat", True),
        ("tabby, tabby cat", "tiger cat", "tiger cat", False),
        ("maillot, tank suit", "maillot", "maillot", False),
        ("dog, left", "dog", "dog, right", False),
        ("car", "taxi", "cab, hack, taxi", False),
        ("1,5", "5", "dog", False),
    ],
)
def test_qualified_names_and_name_lists(category, answer, other_category, expected):
    vocabulary = Vocabulary(frozenset({category, other_category}), "en")
    assert build_key(category, vocabulary).score_answer(answer).correct == expected
