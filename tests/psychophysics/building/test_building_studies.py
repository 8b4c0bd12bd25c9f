from collections import Counter
from io import BytesIO

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from psychophysics.building import rendering
from psychophysics.building.balance import compute_balance
from psychophysics.building.studies import (
    BuildStudy,
    add_lists,
    plan_study,
    revise_design,
    set_dropped,
)
from psychophysics.errors import UserError
from psychophysics.files import read_stored_file
from psychophysics.models import Annotation, Participant, Stimulus, Study, Target
from tests.support.factories import make_dataset, make_design_toml, make_study, run_job_inline
from tests.support.installation import ROOT

pytestmark = pytest.mark.django_db
EDGE_DESIGN_PATH = ROOT / "docs/examples/edge.toml"
WHOLE_IMAGE_DESIGN = (
    '[targets]\nwhole_image = true\n[[conditions]]\nname = "seen"\nframes = [{ show = "full" }]'
)


def count_presentations(study):
    """Return the distinct numbers of times that a main stimulus occurs in the trial lists."""
    listed_ids = Counter(
        pk for trial_list in study.trial_lists.all() for pk in trial_list.stimulus_ids
    )
    return {listed_ids[stimulus.pk] for stimulus in study.get_main_stimuli()}


def get_annotation_ids(study):
    return set(study.targets.filter(role="main").values_list("annotation", flat=True))


def read_pixels(file):
    return np.asarray(Image.open(BytesIO(read_stored_file(file))))


@pytest.mark.parametrize("name", ["A1", "A2", "B1", "B2", "B4", "B5", "C1", "C3"])
def test_stored_frames_show_the_target_at_its_box(name):
    study = make_study(name, canvas={"format": "png"})
    assert study.state == "draft" and count_presentations(study) == {1}
    assert {stimulus.condition for stimulus in study.get_main_stimuli()} == set(
        study.design.condition_names
    )
    for stimulus in study.get_main_stimuli():
        (fixation, cue, *_, image), (x, y, width, height) = (
            stimulus.timeline.frames,
            stimulus.timeline.box,
        )
        assert (fixation.role, fixation.ms, cue.role, cue.ms) == ("fixation", 500, "cue", 1000)
        frame = read_pixels(image.file)
        assert (frame[y - 1, x : x + width] == 255).all()
        if not stimulus.condition.startswith("object-blur"):
            photo, annotation = (
                read_pixels(stimulus.target.annotation.photo.file),
                stimulus.target.annotation,
            )
            middle_row = photo[
                int(annotation.y) + height // 2, int(annotation.x) : int(annotation.x) + width
            ]
            assert (frame[y + height // 2, x + 1 : x + width - 1] == middle_row[1:-1]).all()


def test_a_mask_follows_the_image_and_has_no_box():
    study = make_study("C2", targets=1, lists={"practice": 0}, canvas={"format": "png"})
    masked_timelines = [
        stimulus.timeline
        for stimulus in study.get_main_stimuli().filter(condition__endswith="-masked")
    ]
    assert len(masked_timelines) == 6
    (mask,) = {timeline.frames[-1] for timeline in masked_timelines}
    x, y, width, _ = masked_timelines[0].box
    assert (mask.role, mask.ms) == ("mask", 100)
    assert (read_pixels(mask.file)[y - 1, x : x + width] != 255).any()


def test_a_photo_is_decoded_once(monkeypatch):
    decoded_photos, open_photo = [], rendering.open_photo
    monkeypatch.setattr(
        rendering, "open_photo", lambda data: decoded_photos.append(data) or open_photo(data)
    )
    study = make_study("B1")
    assert len(decoded_photos) == len(set(decoded_photos)) == study.targets.count()


def test_lists_start_with_practice_and_hold_a_catch_trial():
    study = make_study(lists={"practice": 2})
    for trial_list in study.trial_lists.all():
        targets = [Stimulus.objects.get(pk=pk).target for pk in trial_list.stimulus_ids]
        assert [target.role for target in targets[:2]] == ["practice"] * 2
        assert Counter(target.role for target in targets[2:]) == {"main": 8, "catch": 1}
        assert len({target.annotation.photo_id for target in targets}) == 11
    catch = Stimulus.objects.get(target__role="catch")
    assert (catch.condition, catch.target.size, catch.timeline.frames[-1].ms) == ("catch", 8, 1000)


def test_more_lists_repeat_the_rotation_in_new_orders():
    study = make_study("C1")
    added_lists = add_lists(study, rotation_count=2)
    assert [trial_list.number for trial_list in added_lists] == list(
        range(8, 24)
    ) and count_presentations(study) == {3}
    assert len({tuple(trial_list.stimulus_ids) for trial_list in study.trial_lists.all()}) == 24


def test_dropping_a_target_rebuilds_the_lists_until_someone_joins():
    study = make_study()
    dropped_target = study.targets.filter(role="main").first()
    set_dropped(dropped_target)
    listed_ids = {pk for trial_list in study.trial_lists.all() for pk in trial_list.stimulus_ids}
    assert not dropped_target.stimuli.filter(pk__in=listed_ids) and count_presentations(study) == {
        1
    }
    assert compute_balance(study).target_count == 7
    Participant.objects.create(study=study)
    with pytest.raises(UserError, match="frozen"):
        set_dropped(dropped_target, False)
    assert Target.objects.get(pk=dropped_target.pk).dropped


def test_the_last_target_cannot_be_dropped():
    study = make_study(targets=1)
    with pytest.raises(UserError, match="Keep at least one"):
        set_dropped(study.targets.get(role="main"))
    assert count_presentations(study) == {1}


def test_a_revised_design_rebuilds_only_what_changed():
    study = make_study()
    stimuli = set(study.get_main_stimuli())
    assert not revise_design(study, study.design_toml.replace("trials = 100", "trials = 4"))
    assert set(study.get_main_stimuli()) == stimuli and study.trial_lists.count() == 4
    assert revise_design(study, study.design_toml.replace("ms = 200", "ms = 70"))
    run_job_inline(BuildStudy(study.pk))
    assert {stimulus.timeline.frames[-1].ms for stimulus in study.get_main_stimuli()} == {70}
    assert count_presentations(study) == {1}


def test_the_balance_report_lists_shortfalls():
    message = " ".join(
        compute_balance(make_study("A2", dataset=make_dataset(), targets=30)).shortfalls
    )
    assert "22 of 30 targets were found" in message
    assert "co-128 could not be made for" in message and "co-2 " not in message


def test_labelling_takes_the_targets_of_all_timed_studies_or_of_one():
    first, second = make_study("A1"), make_study("C1", seed=1)
    labelling = make_study("labelling", targets=None)
    assert get_annotation_ids(labelling) == get_annotation_ids(first) | get_annotation_ids(second)
    assert {stimulus.timeline.frames[-1].ms for stimulus in labelling.get_main_stimuli()} == {None}
    for trial_list in labelling.trial_lists.all():
        photos = Stimulus.objects.filter(pk__in=trial_list.stimulus_ids).values(
            "target__annotation__photo"
        )
        assert photos.distinct().count() == len(trial_list.stimulus_ids)
    single_study_labelling = plan_study(
        make_design_toml("labelling"), first.dataset, "narrow", study_to_label=second
    )
    assert get_annotation_ids(single_study_labelling) == get_annotation_ids(second)
    assert revise_design(
        single_study_labelling,
        single_study_labelling.design_toml.replace("cue_ms = 1000", "cue_ms = 0"),
    )
    assert get_annotation_ids(single_study_labelling) == get_annotation_ids(second)


@pytest.mark.parametrize("targets", [6, None])
def test_labelling_first_chooses_what_a1_would(targets):
    timed_study = make_study("A1", targets=targets, seed=3)
    expected = get_annotation_ids(timed_study)
    timed_study.delete()
    assert get_annotation_ids(make_study("labelling", targets=targets, seed=3)) == expected
    assert get_annotation_ids(make_study("A1", targets=targets, seed=3)) == expected


def test_a_later_timed_study_prefers_labelled_targets():
    labelled_ids = get_annotation_ids(make_study("labelling", targets=12))
    assert get_annotation_ids(make_study("C1", targets=6, seed=5)) < labelled_ids


def test_labelling_leaves_other_researchers_studies_alone(django_user_model):
    other_study = make_study("A1", targets=3, owner=django_user_model.objects.create_user("a"))
    user = django_user_model.objects.create_user("b", is_staff=True)
    assert len(get_annotation_ids(make_study("labelling", targets=None, owner=user))) > len(
        get_annotation_ids(other_study)
    )


def test_custom_categories_and_sizes_are_all_used():
    dataset = make_dataset(categories=("dog", "cat", "Bär"))
    study = make_study(make_design_toml(targets={"sizes": []}), dataset=dataset)
    assert compute_balance(study).categories == ["Bär", "cat", "dog"] and compute_balance(
        study
    ).sizes == [None]


def test_a_whole_image_study_has_no_box_cue_or_size_and_can_be_labelled():
    dataset = make_dataset(boxes=False)
    study = make_study(WHOLE_IMAGE_DESIGN, dataset=dataset, targets=None)
    labelling = make_study("labelling", dataset=dataset, targets=None)
    assert (
        get_annotation_ids(study) == get_annotation_ids(labelling)
        and len(get_annotation_ids(study)) == 22
    )
    for stimulus in Stimulus.objects.all():
        assert stimulus.timeline.box is None and stimulus.target.size is None
        assert [frame.role for frame in stimulus.timeline.frames] == ["fixation", "image"]


@pytest.mark.parametrize("names", [["seen"], ["foggy", "clear"]])
def test_a_manifests_conditions_stay_distinct(names):
    dataset = make_dataset(boxes=False)
    for annotation in Annotation.objects.all():
        annotation.condition = ("clear", "foggy")[annotation.pk % 2]
        annotation.save()
    conditions = [{"name": name, "frames": [{"show": "full"}]} for name in names]
    study = make_study(WHOLE_IMAGE_DESIGN, dataset=dataset, conditions=conditions)
    assert Counter(stimulus.condition for stimulus in study.get_main_stimuli()) == {
        "clear": 4,
        "foggy": 4,
    }
    assert all(
        stimulus.condition == stimulus.target.annotation.condition
        for stimulus in study.get_main_stimuli()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["A9"], "Give a TOML file or one of: A1"),
        (["A1", "--dataset", "other"], "no data set named 'other'"),
        (["A1", "--name", "my study"], "cannot name a study"),
        (["A1", "--targets", "0"], "Use 1 to 20,000"),
        (["A1", "--seed", "-1"], "from 0 to"),
        (["A1"], "whole_image = true"),
    ],
)
def test_a_rejected_request_creates_no_study(arguments, message):
    make_dataset(photos=3, boxes=False)
    with pytest.raises(CommandError, match=message):
        call_command("create_study", "--dataset", "generated", "--name", "s", *arguments)
    assert not Study.objects.exists()


def test_only_an_identical_request_reuses_a_study_name():
    study = make_study()
    assert make_study() == study and Target.objects.count() == 10
    for changed_arguments in ({"seed": 1}, {"targets": 4}, {"design": "A2"}):
        with pytest.raises(UserError, match="Choose another name"):
            make_study(slug="a1", **changed_arguments)


@pytest.mark.django_db(transaction=True)
def test_the_edge_images_become_a_study_from_one_import_and_one_file(test_data):
    call_command("import_images", test_data / "human/stimuli/edge", "--name", "edge")
    call_command("create_study", EDGE_DESIGN_PATH, "--dataset", "edge", "--name", "edge")
    (trial_list,) = Study.objects.get().trial_lists.all()
    assert len(trial_list.stimulus_ids) == 160
    stimulus = Stimulus.objects.first()
    _, image, mask = stimulus.timeline.frames
    assert (read_pixels(image.file) == read_pixels(stimulus.target.annotation.photo.file)).all()
    assert (mask.role, mask.ms) == ("mask", 200)
