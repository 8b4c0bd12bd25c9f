"""The rows and columns of an event log that resemble trials, verdicts or observers."""

import pytest

from psychophysics.errors import UserError
from psychophysics.trial_import.trial_files import read_trials
from psychophysics.trial_import.trial_sources import parse_filters

IMAGES = ["dog1.png", "cat1.png", "dog2.png"]
JSPSYCH_HEADER = "trial_type,time_elapsed,stimulus,response,rt,category,correct,image\n"


def read_text(text, where=(), **mapping):
    return read_trials(text.encode(), "run.csv", mapping=mapping, filters=parse_filters(where))


def list_values(file, field):
    return [getattr(trial, field) for session in file.sessions for trial in session.trials]


def build_jspsych(*screens):
    """Repeat `screens` for each of `IMAGES`. `{0}` is the image and `{1}` its category."""
    return JSPSYCH_HEADER + "".join(
        f"{screen.format(image, image[:3])}\n" for image in IMAGES for screen in screens
    )


@pytest.mark.parametrize(
    "text",
    [
        "trial_type,time_elapsed,category,correct_response,response\nk,1,dog,f,f\nk,2,cat,j,f\n",
        "psychopyVersion,category,corrAns,key_resp.keys\n1,dog,f,f\n1,cat,j,f\n",
        "subject,category,response,accuracy\na,dog,f,1\na,cat,f,0\n",
        "subject,category,response,correct_response\na,dog,left,left\na,cat,left,right\n",
    ],
)
def test_key_presses_beside_a_category_use_the_verdict_or_expected_answer(text):
    assert list_values(read_text(text), "correct") == [True, False]


@pytest.mark.parametrize("answers", [("dog", "kitten"), ("a", "b")])
def test_answers_that_name_categories_are_left_to_the_scorer(answers):
    text = "subject,category,response\ns,{0},{0}\ns,{0},{0}\ns,cat,{1}\n".format(*answers)
    assert list_values(read_text(text), "correct") == [None] * 3


@pytest.mark.parametrize("answer", ["f", "0", "ArrowLeft"])
@pytest.mark.parametrize("header", ["subject,block", "trial_type,time_elapsed"])
def test_key_presses_without_a_verdict_are_rejected(header, answer):
    with pytest.raises(UserError, match="--map correct="):
        read_text(f"{header},category,response\na,1,dog,{answer}\n")


@pytest.mark.parametrize("timeout_zone", ["timelimit_screen", "response_keyboard"])
def test_a_gorilla_timeout_counts_once_and_only_without_a_response(timeout_zone):
    text = f"""participant,Trial Number,Screen Number,Zone Type,Response,Correct,Timed Out
7,1,1,response_keyboard,dog,1,
7,2,1,{timeout_zone},,0,1
7,2,2,response_keyboard,cat,1,
7,3,1,{timeout_zone},,0,1
7,3,2,{timeout_zone},,0,1
"""
    file = read_text(text)
    assert list_values(file, "correct") == [True, True, False]
    assert file.skipped_rows.total() == 2


@pytest.mark.parametrize(
    ("screens", "expected_stimuli"),
    [
        (["html,1,<p>Dog or cat?</p>,f,600,,true,{0}"], IMAGES),
        (
            [
                "image,1,fixation.png,,,,,",
                "image,1,{0},,,,,",
                "image,1,pattern.png,,,,,",
                "html,1,<p>Dog or cat?</p>,f,600,,true,",
            ],
            IMAGES,
        ),
        (["html,1,<img src='{0}'>,,,{1},,", "html,1,<p>Dog or cat?</p>,{1},600,{1},,"], IMAGES),
        (["html,1,<p>Dog or cat?</p>,f,600,,true,"], [""] * 3),
        (["html,1,{1},f,600,,true,"], ["dog", "cat", "dog"]),
    ],
)
def test_a_jspsych_prompt_is_not_the_stimulus(screens, expected_stimuli):
    assert list_values(read_text(build_jspsych(*screens)), "stimulus") == expected_stimuli


@pytest.mark.parametrize(
    "screens",
    [
        ["image,1,img/fixation.png,,,{1},,", "image,1,{0},{1},600,{1},,"],
        ["image,1,{0},{1},600,{1},,", "image,1,masks/{0},,,{1},,"],
        ["image,1,{0},f,600,,true,", "html,1,<p>Nice</p>,,,,true,"],
        ["html,1,<img src='{0}'>,f,600,,true,", "html,1,<p>Correct!</p>,,,,true,"],
    ],
)
def test_jspsych_fixation_masks_and_feedback_are_skipped(screens):
    file = read_text(build_jspsych(*screens))
    assert (list_values(file, "stimulus"), file.skipped_rows.total()) == (IMAGES, 3)


@pytest.mark.parametrize(
    ("screen", "stimulus"),
    [("image,1,p.png,,,,false,", "p.png"), ("html,1,Correct!,x,300,,true,", "Correct!")],
)
def test_an_ambiguous_jspsych_screen_needs_a_filter(screen, stimulus):
    text = build_jspsych("image,1,{0},f,600,,true,", screen)
    with pytest.raises(UserError, match=r"line 3: .*--where"):
        read_text(text)
    assert list_values(read_text(text, [f"stimulus!={stimulus}"]), "stimulus") == IMAGES
    assert len(list_values(read_text(text, ["stimulus!="]), "stimulus")) == 6


def test_a_jspsych_timeout_on_a_stimulus_named_like_a_mask_is_a_trial():
    text = build_jspsych("image,1,{0},f,600,,true,") + "image,1,cross.png,,,,false,\n"
    assert list_values(read_text(text), "correct") == [True, True, True, False]


def test_an_experiments_target_variable_is_used_only_if_mapped():
    text = "participant,target,key.corr\np,present,1\np,absent,0\n"
    file = read_text(text)
    assert list_values(file, "target") == ["", ""]
    assert file.sessions[0].extras[0]["target"] == "present"
    assert list_values(read_text(text, target="target"), "target") == ["present", "absent"]


@pytest.mark.parametrize(
    ("column", "codes", "observer"),
    [("run_id", "1212", "r7"), ("run_id", "1111", "r7"), ("x", "1212", "run"), ("x", "1111", "1")],
)
def test_a_trigger_code_is_not_the_observer(column, codes, observer):
    rows = "".join(f"k,1,1,r7,{code}\n" for code in codes)
    file = read_text(f"trial_type,time_elapsed,correct,{column},code\n{rows}")
    assert [session.observer for session in file.sessions] == [observer]


def test_a_code_that_changes_between_blocks_needs_a_mapping():
    with pytest.raises(UserError, match="--map observer=code"):
        read_text("code,key.corr\na,1\na,1\nb,0\nb,1\n")


def test_an_opensesame_timeout_has_no_response_time():
    file = read_text("subject_nr,correct,response,response_time\n1,1,f,640\n1,0,None,2001\n")
    assert list_values(file, "rt_ms") == [640, None]


def test_a_point_beside_three_digit_integers_is_rejected():
    with pytest.raises(UserError, match=r"line 3: rt_ms is '1\.400'"):
        read_text("subject\tcorrect\trt_ms\na\t1\t850\na\t1\t1.400\n")
