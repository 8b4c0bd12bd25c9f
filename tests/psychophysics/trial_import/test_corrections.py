"""A renamed session is not duplicated, and `--replace` deletes only the session it corrects."""

import pytest

from psychophysics.errors import UserError
from psychophysics.models import ImportedTrial
from tests.psychophysics.trial_import.tables import import_texts, list_cells

pytestmark = pytest.mark.django_db


def build_session(name="dog{}.png", condition="full", first_rt_ms=500, correct=1, row_count=10):
    return "observer,stimulus,condition,correct,rt_ms\n" + "".join(
        f"ann,{name.format(index)},{condition},{correct},{first_rt_ms and first_rt_ms + index}\n"
        for index in range(row_count)
    )


def test_replace_rejects_a_session_in_another_condition():
    import_texts(build_session())
    low = build_session(condition="low", first_rt_ms=700, correct=0)
    with pytest.raises(UserError, match="--add"):
        import_texts(low, overlap="replace")
    summary = import_texts({"a.csv": low, "b.csv": build_session(correct=0)}, overlap="replace")
    assert (summary.replaced_count, ImportedTrial.objects.count()) == (10, 20)
    assert "1 session replaced nothing." in summary.format_lines()


def test_replace_matches_a_relabelled_condition_by_response_times():
    import_texts(build_session())
    summary = import_texts(build_session(condition="low"), overlap="replace")
    assert list_cells(summary, "condition") == ["low"] * 10


@pytest.mark.parametrize(
    ("old_name", "new_name", "first_rt_ms"),
    [
        ("img/dog{}.png", "dog{}.png", 500),
        ("img/dog{}.png", "dog{}.png", ""),
        ("dog{}.png", "img/dog{}.png", ""),
        ("dog{}.png", "photo{}.jpg", 500),
        ("ms.png", "00{}_dog_full_near_day_50_ms.png", 500),
        ("ms.png", "00{}_dog_full_near_day_50_ms.png", ""),
    ],
)
def test_a_session_with_renamed_stimuli_is_not_duplicated(old_name, new_name, first_rt_ms):
    import_texts(build_session(old_name, first_rt_ms=first_rt_ms))
    renamed = build_session(new_name, first_rt_ms=first_rt_ms)
    with pytest.raises(UserError, match="--replace"):
        import_texts(renamed)
    if first_rt_ms:
        assert import_texts(renamed, overlap="add").duplicate_count == 10
    assert import_texts(renamed, overlap="replace").replaced_count == 10
    assert ImportedTrial.objects.count() == 10


def test_renamed_stimuli_replace_every_part_of_an_extended_file():
    import_texts(build_session(row_count=6))
    import_texts(build_session())
    assert import_texts(build_session("photo{}.png"), overlap="replace").replaced_count == 10


def test_equal_deadlines_do_not_identify_a_session():
    text = "observer,stimulus,correct,rt_ms\nann,{0}1,0,2000\nann,{0}2,0,2000\nann,{0}3,1,{1}\n"
    import_texts(text.format("dog", 500))
    assert import_texts(text.format("cat", 600), overlap="replace").replaced_count == 0
