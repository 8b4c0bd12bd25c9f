from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from pandas.testing import assert_frame_equal

from models_app.trial_table import build_trial_table
from psychophysics.errors import UserError
from psychophysics.models import Annotation, Stimulus, Study
from psychophysics.trial_import.importer import import_trials
from tests.support.answers import create_participant
from tests.support.factories import make_dataset, make_study

pytestmark = pytest.mark.django_db

HEADER = "subj,session,trial,rt,object_response,category,condition,imagename\n"
HUMAN_CSV = HEADER + (
    "subject-01,1,1,0.85,knife,oven,0,0001_edg_s01_0_oven_00_oven10.png\n"
    "subject-01,1,2,NaN,na,dog,0,0002_edg_s01_0_dog_00_dog2.png\n"
    "subject-01,1,3,0.9,cat,cat,0,0003_edg_s01_0_cat_00_n0212_77.png\n"
)
MODEL_CSV = HEADER + (
    "resnet,1,1,NaN,oven,oven,0,oven10.png\n"
    "resnet,1,2,NaN,cat,cat,0,n0212_77.png\n"
    "resnet,1,3,NaN,cat,car,0,car1.png\n"
)


def import_csv_texts(*texts, slug="lab", **options):
    files = [(f"{index}.csv", text.encode()) for index, text in enumerate(texts)]
    return import_trials(files, slug, **options)


def test_model_vs_human_files_are_read_as_they_are_and_matched():
    import_csv_texts(HUMAN_CSV)
    summary = import_csv_texts(MODEL_CSV)
    table = build_trial_table(summary.study)
    assert "Matched 2 of 3 images (2 trials)" in summary.format_lines()[-1]
    assert list(table["kind"]) == ["person"] * 3 + ["model"] * 3
    assert list(table["correct"]) == [False, False, True, True, True, False]
    assert list(table["stimulus"][[0, 2]]) == list(table["stimulus"][[3, 4]])
    assert table["rt_ms"][0] == 850


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("session", "Session"),
        lambda text: text.replace(",0,", ",NaN,") if "resnet" in text else text,
        lambda text: text.replace(",0,", ",0.0,") if "resnet" in text else text,
        lambda text: "Edge experiment\n\n" + text.replace(",", ";").replace("0.85", "0,85"),
    ],
)
def test_a_file_as_users_save_it_gives_the_same_table(change):
    clean_study = import_csv_texts(MODEL_CSV, HUMAN_CSV, slug="clean").study
    import_csv_texts(change(MODEL_CSV))
    assert_frame_equal(
        build_trial_table(import_csv_texts(change(HUMAN_CSV)).study), build_trial_table(clean_study)
    )


def test_importing_again_duplicates_nothing():
    study = import_csv_texts(HUMAN_CSV, HUMAN_CSV).study
    header, *rows = HUMAN_CSV.splitlines()
    assert import_csv_texts(HUMAN_CSV.replace("\n", "\r\n")).duplicate_count == 3
    assert import_csv_texts("\n".join([header, *reversed(rows)])).duplicate_count == 3
    extended_csv = HUMAN_CSV + "subject-01,1,4,0.9,car,car,0,0004_edg_s01_0_car_00_car1.png\n"
    assert (
        import_csv_texts(extended_csv).trial_count,
        import_csv_texts(extended_csv).trial_count,
    ) == (1, 0)
    assert len(build_trial_table(study)) == 4


def test_a_corrected_file_must_say_whether_it_replaces_or_adds():
    study = import_csv_texts(HUMAN_CSV).study
    corrected_csv = HUMAN_CSV.replace("knife", "oven")
    with pytest.raises(UserError, match="--replace"):
        import_csv_texts(MODEL_CSV, corrected_csv)
    assert len(build_trial_table(study)) == 3
    import_csv_texts(corrected_csv, overlap="replace")
    assert list(build_trial_table(study)["correct"]) == [True, False, True]
    import_csv_texts(HUMAN_CSV, overlap="add")
    assert len(build_trial_table(study)) == 6


def test_one_image_under_two_conditions_is_two_stimuli_of_one_target():
    rows = "observer,stimulus,condition,correct\na,x.png,Low,1\na,x.png,high,no\nb,X,low,TRUE\n"
    table = build_trial_table(import_csv_texts(rows).study)
    assert list(table["stimulus"]) == ["x.png (Low)", "x.png (high)", "x.png (Low)"]
    assert set(table["target"]) == {"x.png"}
    assert list(table["correct"]) == [True, False, True]


def test_one_category_is_never_a_typo_of_another():
    rows = "observer,category,answer\na,ziggerin,ziggerim\na,ziggerim,zigerim\n"
    assert list(build_trial_table(import_csv_texts(rows).study)["rule"]) == ["no-match", "typo"]


def test_trials_join_a_built_study_by_id_frame_or_photo():
    study = make_study()
    create_participant(make_study("labelling"), {"dog": "mutt"})
    dog = Stimulus.objects.get(
        target__study=study, target__role="main", target__category="dog", condition="minimal"
    )
    names = [(dog.pk, ""), (dog.frames[-1]["file"], ""), (dog.target.annotation.photo, "Minimal")]
    rows = [f"net,model,{name},{condition},dog,mutt" for name, condition in names]
    rows.append("net,model,other.png,full,dog,mutt")
    summary = import_csv_texts(
        "\n".join(["observer,kind,stimulus,condition,category,answer", *rows]), slug="a1"
    )
    table = build_trial_table(study)
    assert (summary.matched_trial_count, summary.trial_count) == (3, 4)
    assert list(table["stimulus"]) == [str(dog.pk)] * 3 + ["imported other.png"]
    assert list(table["correct"]) == [True, True, True, False]
    assert list(table["size"][:3]) == [dog.target.size] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("observer,answer\na,dog\n", "Add a column `correct`"),
        ("observer,correct\na,1\na,maybe\n", "line 3: correct is 'maybe'"),
        ("observer,correct\na,1\na,\n", "line 3: nothing says whether"),
        ("observer,correct\n,1\n", "line 2: observer is empty"),
        ("observer,correct,kind\na,1,robot\n", "kind is 'robot'"),
        ("observer,correct,size\na,1,1.5\n", "size is not a non-negative integer"),
        ("observer,correct,simulated\na,1,1\n", "simulated"),
        ("observer,correct,kind\na,1,model\na,1,person\n", "both as a person and as a model"),
        ("who,correct\na,1\n", "no column 'observer'"),
    ],
)
def test_an_invalid_table_names_the_error_and_stores_nothing(text, message):
    with pytest.raises(UserError, match=message):
        import_csv_texts(HUMAN_CSV, text)
    assert not Study.objects.exists()


def test_the_command_marks_models_and_skips_observers(tmp_path):
    file = tmp_path / "trials.csv"
    file.write_text("observer,correct\nonline,1\nlab,1\nnet,0\n")
    output = StringIO()
    call_command("import_trials", file, name="b5", model=["net"], skip=["lab"], stdout=output)
    assert output.getvalue().splitlines() == [
        "Imported 2 trials into b5.",
        "People (1): online.",
        "Models (1): net.",
        "Skipped 1 row: the observer is named by --skip.",
    ]


def test_the_admin_imports_and_removes_only_in_own_studies(client, django_user_model):
    import_csv_texts(HUMAN_CSV, slug="theirs")
    user = django_user_model.objects.create(username="ada", is_staff=True)
    client.force_login(user)

    def upload_trials(slug):
        files = [SimpleUploadedFile("t.csv", text.encode()) for text in (HUMAN_CSV, MODEL_CSV)]
        return client.post("/admin/import-trials/", {"files": files, "slug": slug})

    assert "is taken" in upload_trials("theirs").text
    assert upload_trials("mine").status_code == 302
    own_study = Study.objects.get(slug="mine", owner=user)
    assert "resnet" in client.get("/admin/import-trials/?study=mine").text
    assert client.post("/admin/studies/theirs/imported/remove/").status_code == 404
    client.post("/admin/studies/mine/imported/remove/", {"observer": "resnet"})
    assert set(build_trial_table(own_study)["observer"]) == {"subject-01"}


def make_choice_study(*conditions):
    design = "[targets]\nwhole_image = true\n[procedure]\nanswers = 'choice'\n" + "".join(
        f"[[conditions]]\nname = '{name}'\nframes = [{{ show = 'full', ms = {ms} }}]\n"
        for name, ms in zip(conditions, (200, 50), strict=False)
    )
    dataset = make_dataset(photos=10, boxes=False)
    study = make_study(design, "lab", dataset=dataset)
    return study, HEADER + "".join(
        f"subject-01,1,1,0.9,dog,{annotation.category},0,0001_sif_s01_0_{annotation.category}_00_{annotation.photo}\n"
        for annotation in Annotation.objects.order_by("pk")
    )


def test_published_trials_take_a_studys_only_condition():
    study, rows = make_choice_study("masked")
    summary = import_csv_texts(rows)
    table = build_trial_table(study)
    # The practice and the catch photo were main trials for these participants, and still count.
    assert (summary.matched_trial_count, len(table)) == (8, 10)
    assert set(table["condition"]) == {"masked"}


def test_among_several_conditions_the_researcher_names_one():
    study, rows = make_choice_study("long", "short")
    assert (
        "one of the conditions long, short (--condition)"
        in import_csv_texts(rows).format_lines()[-1]
    )
    assert import_csv_texts(rows, condition="short", overlap="replace").matched_trial_count == 8
    assert set(build_trial_table(study)["condition"]) == {"short"}


def make_session_file(name, stimuli, correct):
    rows = "".join(f"ada,{stimulus},{correct}\n" for stimulus in stimuli)
    return name, f"observer,stimulus,correct\n{rows}".encode()


def test_replacing_one_session_keeps_the_observers_others():
    import_trials(
        [make_session_file("1.csv", "abc", 1), make_session_file("2.csv", "xyz", 1)], "lab"
    )
    summary = import_trials([make_session_file("mended.csv", "xyz", 0)], "lab", overlap="replace")
    assert "Removed 3 earlier trials that they replace." in summary.format_lines()
    assert build_trial_table(summary.study)["correct"].tolist() == [True] * 3 + [False] * 3


def test_an_image_named_by_a_number_is_not_the_stimulus_of_that_id():
    pk = make_study().targets.filter(role="main").first().stimuli.first().pk
    summary = import_trials([make_session_file("1.csv", [f"{pk}.png", pk], 1)], "a1")
    assert (summary.image_count, summary.matched_image_count) == (2, 1)


def test_a_later_import_under_another_condition_unmatches_nothing():
    study, rows = make_choice_study("masked")
    import_csv_texts(rows)
    import_csv_texts(rows.replace("subject-01", "subject-02"), condition="other")
    assert build_trial_table(study)["condition"].value_counts().to_dict() == {
        "masked": 10,
        "other": 10,
    }


def test_a_baseline_is_never_pooled_with_the_only_other_condition():
    rows = "observer,condition,correct,excluded\na,cue,1,None\na,null,0,-\n"
    assert list(build_trial_table(import_csv_texts(rows).study)["condition"]) == ["cue", "null"]
    with pytest.raises(UserError, match="only some of 'a'"):
        import_csv_texts(rows.replace("null", ""), slug="blank")


def test_a_level_matches_the_studys_however_many_zeros_it_has():
    study, rows = make_choice_study("0.10", "0.50")
    assert import_csv_texts(rows, condition="0.10").matched_trial_count == 8
    assert set(build_trial_table(study)["condition"]) == {"0.10"}


def test_categories_that_read_as_one_word_stay_distinct():
    pairs = {
        "+45;-45": False,
        "-45;-45": True,
        "+45;+45": True,
        "1.5;15": False,
        "15;1.5": False,
        "1.5;1.50": True,
        "glass;glasses": False,
        "glasses;Glasses": True,
        "cell phone;cell_phone": True,
        "cell_phone;cell phones": True,
    }
    rows = "observer;category;answer\n" + "".join(f"a;{pair}\n" for pair in pairs)
    assert list(build_trial_table(import_csv_texts(rows).study)["correct"]) == list(pairs.values())
