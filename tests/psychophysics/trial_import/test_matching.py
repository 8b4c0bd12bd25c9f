import sys

import pytest

from psychophysics.models import Stimulus, Study
from psychophysics.trial_table.matching import StimulusMetadata, match_stimuli
from tests.psychophysics.trial_import.tables import import_texts, list_cells
from tests.support.factories import make_study

pytestmark = pytest.mark.django_db


def import_names(**names_by_observer):
    rows = [
        f"{observer},{name},1\n" for observer, names in names_by_observer.items() for name in names
    ]
    return import_texts("observer,stimulus,correct\n" + "".join(rows))


def test_long_names_are_not_shortened():
    names = [f"{index:03}_dog_full_near_day_50_ms.png" for index in range(12)]
    summary = import_names(ann=names, net=names)
    assert (summary.image_count, summary.matched_image_count) == (12, 12)


@pytest.mark.parametrize("directory", ["img/", "./", "C:\\lab\\img\\", "https://lab.example/img/"])
def test_a_leading_directory_does_not_prevent_a_match(directory):
    names = ["dog/1.png", "cat/1.png", "hen.png"]
    summary = import_names(ann=[directory + name for name in names], net=names)
    assert (summary.image_count, summary.matched_image_count) == (3, 3)


def test_images_that_differ_only_in_their_directory_stay_distinct():
    summary = import_names(ann=["sharp/1.png", "blurred/1.png"], net=["1.png"])
    assert (summary.image_count, summary.matched_image_count) == (3, 0)


def test_a_path_matches_a_built_studys_photo():
    stimulus = Stimulus.objects.filter(target__study=make_study(), target__role="main").first()
    photo = stimulus.target.annotation.photo.name
    text = f"observer,stimulus,condition,correct\nann,/data/img/{photo},{stimulus.condition},1\n"
    assert list_cells(import_texts(text, "a1"), "stimulus") == [str(stimulus.pk)]


@pytest.mark.parametrize("names", [("a.png", "a.png"), ("a.png", "b.png"), ("", "")])
def test_a_later_condition_does_not_move_a_model_without_one(names):
    header = "observer,kind,stimulus,condition,correct\n"
    import_texts(f"{header}net,model,{names[0]},,1\n")
    import_texts(f"{header}ann,person,{names[0]},short,1\n")
    import_texts(f"{header}bob,person,{names[1]},long,1\n")
    summary = import_texts(f"{header}ann,person,{names[0]},short,0\n", overlap="replace")
    model, ann, _ = list_cells(summary, "stimulus", "condition")
    assert model == ann
    assert model[1] == "short"


def test_a_model_joins_neither_of_two_conditions_that_came_together():
    text = "observer,stimulus,condition,correct\nann,a,short,1\nbob,a,long,1\nnet,a,,1\n"
    assert list_cells(import_texts(text), "condition") == ["short", "long", "all"]


def test_matching_is_linear_in_the_targets_of_one_image():
    def count_calls(target_count):
        imported_stimuli = [
            StimulusMetadata("scene.png", f"t{n}", f"c{n % 7}", None, "")
            for n in range(target_count)
        ]
        events = []
        sys.setprofile(lambda frame, event, argument: events.append(event))
        try:
            matches = match_stimuli(
                imported_stimuli, Study(pk=0, kind="imported"), [range(target_count)]
            )
        finally:
            sys.setprofile(None)
        assert len({match.stimulus for match in matches}) == target_count
        return len(events)

    assert count_calls(5000) < 6 * count_calls(1000)
