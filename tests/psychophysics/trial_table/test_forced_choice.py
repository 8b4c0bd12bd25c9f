import pytest

from psychophysics.trial_table.builder import TrialTableBuilder
from tests.support.answers import create_participant
from tests.support.factories import make_dataset, make_study

DESIGN = """
targets = { whole_image = true }
procedure = { answers = "choice" }
lists = { per_category = 20 }
conditions = [{ name = "plain", frames = [{ show = "full", ms = 200 }] }]
"""


@pytest.mark.django_db
@pytest.mark.parametrize("buttons", [("+45", "-45"), ("nothing", "something"), ("A", "a")])
def test_only_the_categorys_button_is_correct(buttons):
    dataset = make_dataset(photos=14, categories=buttons, boxes=False)
    labels = dict(zip(buttons, ("first", "second"), strict=True))
    study = make_study(DESIGN, targets=12, dataset=dataset, response={"labels": labels})
    correct_participant = create_participant(study)
    incorrect_participant = create_participant(
        study, dict(zip(buttons, reversed(buttons), strict=True))
    )
    accuracy = (
        TrialTableBuilder(study).build_table().groupby("observer")["correct"].agg(["mean", "size"])
    )
    assert accuracy.T.to_dict("list") == {
        str(correct_participant): [1, 12],
        str(incorrect_participant): [0, 12],
    }


@pytest.mark.django_db
def test_the_published_key_is_the_category_alone():
    study = make_study(DESIGN, dataset=make_dataset(boxes=False))
    assert all(
        key.accepted_words == [key.category]
        for key in TrialTableBuilder(study).keys.list_target_keys()
    )
