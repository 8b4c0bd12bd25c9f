from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psychophysics.answer_keys.builder import AnswerKeyBuilder
from psychophysics.designs.loader import dump_design, parse_design
from psychophysics.models import Decision, Synonym
from psychophysics.scoring.word_index import WordIndex
from psychophysics.trial_table import labels as label_counts
from psychophysics.trial_table.builder import TrialTableBuilder
from tests.support.answers import create_participant, get_verdicts
from tests.support.factories import CATEGORIES, make_study

pytestmark = pytest.mark.django_db
WORDS = (
    *("umbrella", "umbrellas", "umbrela", "umbrelas", "parasol", "parasols", "parasoll", "canopy"),
    *("horse", "horses", "hrose", "pony", "dog", "don't know", "an umbrella", "um brella"),
)
PROPERTY_SETTINGS = settings(max_examples=60, deadline=None, derandomize=True)


def get_target(study, category):
    return study.targets.get(role="main", category=category)


def test_one_labeller_removes_no_built_in_synonym():
    study = make_study()
    create_participant(study, {"dog": "puppy", "bicycle": "bike", "horse": "pony", "chair": "seat"})
    create_participant(make_study("labelling"))
    results = TrialTableBuilder(study)
    assert results.keys.unlabelled_target_count == 0
    assert results.build_table()["correct"].all()


@pytest.mark.parametrize(
    ("label_texts", "answer", "expected"),
    [
        (["dog", "dog", "horse"], "horse", False),
        (["dog", "dog", "Horses"], "horse", False),
        (["dog", "dog", "pony"], "pony", False),
        (["dog", "dog", "hrose"], "hrose", False),
        (["dog", "dog", "steed"], "steed", False),
        (["dog", "horse"], "horse", False),
        (["no idea", "no idea", "horse"], "horse", False),
        (["dog", "horse", "horses"], "horse", True),
        (["dog", "horse", "pony"], "pony", True),
        (["dog", "dog", "wolf"], "wolf", True),
    ],
)
def test_a_label_that_names_another_category_needs_a_majority(label_texts, answer, expected):
    study = make_study()
    Synonym.objects.create(study=study, category="horse", word="steed")
    dog = get_target(study, "dog")
    keys = AnswerKeyBuilder(study, {dog.annotation_id: Counter(label_texts)})
    assert keys.score_answer(dog.pk, answer).correct == expected


def test_under_the_papers_rule_every_label_counts():
    default, paper = make_study(), make_study(slug="paper", scoring={"answer_key": "paper"})
    labelling = make_study("labelling")
    for word in ("dog", "dog", "horse"):
        create_participant(labelling, {"dog": word})
    for study, expected in ((default, (False, "no-match")), (paper, (True, "exact"))):
        create_participant(study, {"dog": "horse"})
        assert get_verdicts(TrialTableBuilder(study).build_table(), "dog") == {expected}


def test_the_default_rule_is_skipped_of_the_text_that_a_request_hashes():
    assert "answer_key" not in dump_design(parse_design('extends = "A1"'))
    paper = parse_design('extends = "A1"\n[scoring]\nanswer_key = "paper"')
    assert parse_design(dump_design(paper)).scoring.answer_key == "paper"


def test_labels_never_lower_a_score_and_strict_is_never_more_lenient():
    study = make_study()
    target = get_target(study, "umbrella")

    @PROPERTY_SETTINGS
    @given(
        st.lists(st.sampled_from(WORDS), max_size=5),
        st.dictionaries(st.sampled_from(WORDS), st.booleans(), max_size=4),
    )
    def check_verdicts(label_texts, decisions):
        Decision.objects.all().delete()
        for word, accepted in decisions.items():
            target.decisions.create(word=word, accepted=accepted)
        unlabelled_keys = AnswerKeyBuilder(study)
        labelled_keys = AnswerKeyBuilder(study, {target.annotation_id: Counter(label_texts)})
        keys = [
            labelled_keys.get_target_key(target.pk, strict=True),
            unlabelled_keys.get_target_key(target.pk),
            labelled_keys.get_target_key(target.pk),
        ]
        for answer in WORDS:
            strict, before, after = (key.score_answer(answer).correct for key in keys)
            assert strict <= before <= after, answer

    check_verdicts()


def test_no_minority_of_labels_makes_another_category_correct():
    study = make_study()
    target = get_target(study, "umbrella")

    @PROPERTY_SETTINGS
    @given(st.lists(st.sampled_from([*WORDS, *CATEGORIES]), max_size=4))
    def check_categories(label_texts):
        counts = Counter([*label_texts, *["umbrella"] * len(label_texts)])
        keys = AnswerKeyBuilder(study, {target.annotation_id: counts})
        assert [name for name in CATEGORIES if keys.score_answer(target.pk, name).correct] == [
            "umbrella"
        ]

    check_categories()


def test_exclusions_read_no_labels(monkeypatch):
    study, labelling = make_study(), make_study("labelling")
    create_participant(study)
    create_participant(labelling)
    read_sources = []
    count_labels = label_counts._count_labels
    monkeypatch.setattr(
        label_counts,
        "_count_labels",
        lambda source: read_sources.append(source) or count_labels(source),
    )
    results = TrialTableBuilder(study)
    assert (list(results.participants.values()), read_sources) == ([""], [])
    results.build_table()
    assert read_sources == [labelling]


def test_a_synonym_list_is_indexed_once_however_the_targets_differ(monkeypatch):
    study = make_study(targets=16)
    Synonym.objects.bulk_create(
        Synonym(study=study, category="dog", word=f"breed {number}") for number in range(500)
    )
    dogs = study.targets.filter(role="main", category="dog")
    keys = AnswerKeyBuilder(
        study, {dog.annotation_id: Counter([f"label {dog.pk}"]) for dog in dogs}
    )
    index_sizes = []
    initialise = WordIndex.__init__

    def record_size(index, texts, language):
        initialise(index, texts, language)
        index_sizes.append(len(index.words))

    monkeypatch.setattr(WordIndex, "__init__", record_size)
    assert [keys.score_answer(dog.pk, "Breed 499").correct for dog in dogs] == [True, True]
    assert index_sizes.count(500) == 1
