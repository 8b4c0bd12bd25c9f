import json

import pytest

from psychophysics.csv_io import read_numeric_column, read_table
from psychophysics.errors import UserError
from tests.psychophysics.trial_import.tables import export_rows, import_texts, list_cells

pytestmark = pytest.mark.django_db

JSPSYCH = """rt,stimulus,response,trial_type,trial_index,time_elapsed,correct
4100,,,instructions,0,4100,
null,<p>+</p>,null,html-keyboard-response,1,4600,false
612,img/dog1.png,f,image-keyboard-response,2,5212,true
null,<p>+</p>,null,html-keyboard-response,3,5712,false
null,img/cat1.png,null,image-keyboard-response,4,7712,false
900,<p>Thanks</p>,a,html-keyboard-response,5,8612,
"""
GORILLA = """Event Index,Participant Public ID,Participant Private ID,Trial Number,Screen Number,\
Zone Type,Reaction Time,Response,Attempt,Correct,Timed Out,display,ANSWER,correct
1,5f3a9c1e7b2d4a6c8e0f1a2b,71,BEGIN TASK,,,,,,0,,,,
2,5f3a9c1e7b2d4a6c8e0f1a2b,71,1,1,continue_button,900,,,0,,intro,,
3,5f3a9c1e7b2d4a6c8e0f1a2b,71,1,1,response_button_text,300,Start,1,0,,trial,dog,left
4,5f3a9c1e7b2d4a6c8e0f1a2b,71,1,2,content_audio,5,AUDIO STARTED,1,0,,trial,dog,left
5,5f3a9c1e7b2d4a6c8e0f1a2b,71,1,2,response_keyboard,640,dog,1,1,,trial,dog,left
6,5f3a9c1e7b2d4a6c8e0f1a2b,71,2,2,response_keyboard,702,dog,1,0,,trial,cat,left
7,5f3a9c1e7b2d4a6c8e0f1a2b,71,2,2,response_keyboard,990,cat,2,1,,trial,cat,left
8,5f3a9c1e7b2d4a6c8e0f1a2b,71,3,1,timelimit_screen,500,,,0,1,blank,,
9,5f3a9c1e7b2d4a6c8e0f1a2b,71,3,2,timelimit_screen,2000,,,0,1,trial,cat,left
10,5f3a9c1e7b2d4a6c8e0f1a2b,71,END TASK,,,,,,0,,,,
END OF FILE
"""
GORILLA_2 = """Participant Private ID,Display,Screen,Trial Number,Response Type,Response,\
Reaction Time,Correct,Component Name,Spreadsheet: Answer
71,Intro,Text,1,continue,,900,0,Click To Continue,
71,Trial,Choice,1,info,onset,0,0,Image,dog
71,Trial,Choice,1,response,dog,640,1,Keyboard Response,dog
71,Trial,Choice,2,response,dog,702,0,Keyboard Response,cat
71,Trial,Choice,3,timedOut,,2000,0,Time Limit,cat
"""
PAVLOVIA = """go.keys,go.rt,participant,date,psychopyVersion,prac.keys,prac.corr,prac.rt,\
key.keys,key.corr,key.rt,trials.key.corr,trials.thisN,image,size,
space,4.2,p7,2024-03-01,2024.1.4,,,,,,,,,,,
,,p7,2024-03-01,2024.1.4,f,0,1.5,,,,,,cow.png,0.5,
,,p7,2024-03-01,2024.1.4,,,,f,1,0.64,1,0,dog.png,0.5,
,,p7,2024-03-01,2024.1.4,,,,['j'],0,[0.702],0,1,cat.png,0.5,
,,p7,2024-03-01,2024.1.4,,,,None,0,,0,2,hen.png,0.5,
"""
OPENSESAME = """acc,correct,response,response_time,subject_nr,practice
undefined,undefined,space,4000,3,no
0,0,f,1500,3,yes
50,1,f,640,3,no
33,0,j,702,3,no
"""
LABJS = """sender,sender_type,meta,code,duration,ended_on,Response,response,correct
Welcome,html.Form,{},k9,4000,form submission,,,
Fixation,canvas.Screen,,,500,timeout,left,,
Choice,canvas.Screen,,,640,response,left,dog,true
Trial,flow.Sequence,,,1140,completion,left,,
Choice,canvas.Screen,,,702,response,left,cat,false
Choice,canvas.Screen,,,2000,timeout,left,,
"""


@pytest.mark.parametrize(
    ("text", "observer", "trials", "skipped_count"),
    [
        (JSPSYCH, "run", [("f", True, 612), (None, False, None)], 4),
        (GORILLA, "71", [("dog", True, 640), ("dog", False, 702), (None, False, None)], 8),
        (GORILLA_2, "71", [("dog", True, 640), ("dog", False, 702), (None, False, None)], 2),
        (PAVLOVIA, "p7", [("f", True, 640), ("j", False, 702), (None, False, None)], 1),
        (OPENSESAME, "3", [("f", True, 640), ("j", False, 702)], 1),
        (LABJS, "k9", [("dog", True, 640), ("cat", False, 702), (None, False, None)], 3),
    ],
    ids=["jspsych", "gorilla", "gorilla-2", "pavlovia", "opensesame", "labjs"],
)
def test_an_unedited_export_gives_its_trials(text, observer, trials, skipped_count):
    summary = import_texts({"run.csv": text})
    assert list_cells(summary, "answer", "correct", "rt_ms") == trials
    assert list(summary.observers) == [observer]
    assert summary.skipped_rows.total() == skipped_count
    assert summary.trial_count + skipped_count == len(text.splitlines()) - 1
    assert any(line.startswith("Skipped") for line in summary.format_lines())


def test_practice_trials_are_kept_and_not_analysed():
    summary = import_texts(PAVLOVIA)
    rows = export_rows(summary.study, "other_trials.csv")
    assert [(row["stimulus"], row["excluded"]) for row in rows] == [("cow.png", "practice trial")]
    assert len(list_cells(import_texts(PAVLOVIA, "all", mapping=["excluded="]), "correct")) == 4


def test_a_run_that_ended_before_its_first_trial_is_counted():
    aborted = "go.keys,participant,psychopyVersion\nspace,p8,2024.1.4\n"
    summary = import_texts({"p7.csv": PAVLOVIA, "p8.csv": aborted})
    assert "Skipped 1 row: p8.csv has no scored trial." in summary.format_lines()
    with pytest.raises(UserError, match="does not say which trials were correct"):
        import_texts(aborted)


def test_two_scored_responses_on_one_row_need_a_mapping():
    text = "participant,a.corr,a.rt,b.corr,b.rt\np1,1,0.5,0,0.75\n"
    with pytest.raises(UserError, match=r"--map correct=a\.corr"):
        import_texts(text)
    summary = import_texts(text, mapping=["correct=b.corr"])
    assert list_cells(summary, "correct", "rt_ms") == [(False, 750)]


def test_json_runs_without_an_observer_stay_distinct():
    def build_run(answer):
        common = {"time_elapsed": 1, "rt": 800, "category": "dog"}
        return [
            {"trial_type": "instructions", "trial_index": 0, **common},
            {"trial_type": "survey-text", "trial_index": 1, "response": {"Q0": answer}, **common},
        ]

    text = "\n".join(json.dumps(build_run(answer)) for answer in ("dog", "cat"))
    assert list_cells(import_texts({"jatos.txt": text}), "observer", "answer", "correct") == [
        ("jatos #1", "dog", True),
        ("jatos #2", "cat", False),
    ]


def test_key_codes_beside_key_names_are_not_read_as_errors():
    text = "trial_type,time_elapsed,key_press,correct_response\nhtml-keyboard-response,1,{},f\n"
    assert list_cells(import_texts(text.format("f")), "correct") == [True]
    with pytest.raises(UserError, match="does not say which trials were correct"):
        import_texts(text.format("70"), "codes")


def test_a_json_answer_is_scored_by_its_value():
    text = 'subject,response,category\np1,"{""Q0"":""dog""}",dog\n'
    assert list_cells(import_texts(text), "answer", "correct") == [("dog", True)]
    with pytest.raises(UserError, match="line 2: answer is a JSON value with several"):
        import_texts(text.replace("}", ',""Q1"":""cat""}'))


def test_a_negative_response_time_is_missing():
    summary = import_texts("subject,rt_ms,correct\np1,500,1\np1,-1,0\np1,-999,0\n")
    assert list_cells(summary, "rt_ms") == [500, None, None]
    assert (
        "2 trials have a negative response time, which is stored as missing."
        in summary.format_lines()
    )


@pytest.mark.parametrize(("cell", "expected_ms"), [("0.5", 500), ("500", 500), ("50", None)])
def test_a_time_without_a_unit_is_used_only_if_the_unit_is_clear(cell, expected_ms):
    assert list_cells(import_texts(f"subject,rt,correct\na,{cell},1\n"), "rt_ms") == [expected_ms]


OTHER_TABLE = "Title\nWho,Hit?,Latency,Block\na,1,0.5,1\na,0,0.25,2\na,,,rest\nb,1,0.75,3.0\n"
MAPPING = ["observer=who", "correct=Hit?", "rt_s=Latency"]


@pytest.mark.parametrize("where", [["block=2,3"], ["Block=2", "Block=3"], ["block!=1,REST"]])
def test_map_and_where_read_any_table(where):
    summary = import_texts(OTHER_TABLE, mapping=MAPPING, where=where)
    assert list_cells(summary, "observer", "correct", "rt_ms") == [
        ("a", False, 250),
        ("b", True, 750),
    ]
    assert "Skipped 2 rows: not selected by --where." in summary.format_lines()


@pytest.mark.parametrize(
    ("mapping", "where", "message"),
    [
        (["colour=who"], [], "COLUMN is one of observer"),
        (["observer=name"], [], "no column 'name' for --map. It has Who"),
        (MAPPING, ["phase=test"], "no column 'phase' for --where"),
        (MAPPING, ["block"], "is not COLUMN=VALUE"),
        (MAPPING, ["block=9"], "Every row was skipped"),
        (MAPPING, [], "line 5: nothing says whether"),
        ([*MAPPING[:2], "rt_ms=Latency"], ["block=1"], "use --map rt_s=Latency"),
    ],
)
def test_a_wrong_mapping_or_filter_names_its_cause(mapping, where, message):
    with pytest.raises(UserError, match=message):
        import_texts(OTHER_TABLE, mapping=mapping, where=where)


@pytest.mark.parametrize(
    "text",
    ["x;y\n1.400;90,5\n", "x;y\n1.400;90\n", 'x,y\n1.400,"90,5"\n', "x\ty\n1.400\t\n90,5\t\n"],
)
def test_a_point_that_may_group_thousands_is_rejected_with_its_line(text):
    with pytest.raises(UserError, match=r"line 2: x is '1\.400'"):
        read_numeric_column(read_table(text.encode(), "t.csv", ["x"]), "x", "t.csv")


@pytest.mark.parametrize(
    "text",
    ["x,y\n1.400,90\n", "x;y\n1.400;90.5\n", "x;y\n1,400;1\n0,85;1\n", 'x,y\n1.400,"1,2"\n0.5,\n'],
)
def test_a_mark_that_the_table_shows_to_be_decimal_is_read(text):
    assert (
        read_numeric_column(read_table(text.encode(), "t.csv", ["x"]), "x", "t.csv").iloc[0] == 1.4
    )


def test_gorilla_responses_without_a_trial_number_are_not_repeats():
    text = "participant,Trial Number,Zone Type,Correct\n7,,response_key,1\n7,,response_key,0\n"
    assert list_cells(import_texts(text), "correct") == [True, False]
