import csv
import json
from io import BytesIO, StringIO
from zipfile import ZipFile

import pandas as pd
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from models_app.trial_table import ModelTrialTableBuilder, build_trial_table
from psychophysics.csv_io import iter_csv_chunks, unescape_cell
from psychophysics.models import Decision, Stimulus
from psychophysics.participation.personal_data import erase_participant
from psychophysics.trial_import.importer import import_trials
from tachisto.export.methods import build_methods_paragraph
from tests.support.answers import create_participant
from tests.support.factories import CATEGORIES, make_study

SPECIAL_ANSWERS = ["Bär", "狗", "🐶", 'a,"b"', "NA", "null", "=1+1", "<b>x</b>"]
FORMULA_LIKE_ANSWERS = ["'tis", "-2", "@x", "007", "1/2", " =2", "TRUE", "+a"]


@pytest.fixture
def study(db):
    study = make_study()
    for number, words in enumerate((SPECIAL_ANSWERS, FORMULA_LIKE_ANSWERS)):
        create_participant(study, dict(zip(CATEGORIES, words, strict=True)), number=number)
    create_participant(
        study, flags=["interrupted"], recruiter="prolific", recruiter_id="SECRET-PID"
    )
    create_participant(study, state="left", replies={"age": 31, "job": "=cmd"})
    return study


def run_export(directory, *options, slug="a1"):
    call_command("export", slug, "--out", directory, *options, stdout=StringIO())
    files = (path for path in directory.rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_bytes() for path in files}


def parse_csv_rows(data):
    return list(csv.DictReader(StringIO(data.decode("utf-8-sig"), newline="")))


def test_an_export_is_complete_and_agrees_with_the_report(study, tmp_path):
    files = run_export(tmp_path)
    trials = pd.read_csv(tmp_path / "trials.csv")
    report = json.loads(files["report.json"])
    cells = trials.groupby(["size", "condition"])["correct"].agg(["size", "mean"])
    assert len(trials) == 23
    assert {
        (cell["size"], cell["condition"]): pytest.approx([cell["trials"], cell["accuracy"]])
        for cell in report["cells"]
    } == {cell: list(values) for cell, values in cells.iterrows()}

    other_trials = parse_csv_rows(files["other_trials.csv"])
    assert len(trials) + len(other_trials) == sum(
        participant.answers.count() for participant in study.participants.all()
    )
    assert [row["correct"] for row in other_trials if row["excluded"] == "interrupted"] == [""]
    stimuli = json.loads(files["stimuli.json"])
    assert set(trials["stimulus"].astype(str)) <= {stimulus["id"] for stimulus in stimuli}
    assert [frame["role"] for frame in stimuli[0]["frames"]] == ["fixation", "cue", "image"]
    assert all(stimulus["frames"][-1]["file"] in files for stimulus in stimuli)

    documented_columns = {
        (row["file"], row["column"]) for row in parse_csv_rows(files.pop("codebook.csv"))
    }
    assert documented_columns == {
        (name, column)
        for name in files
        if name.endswith(".csv")
        for column in pd.read_csv(tmp_path / name)
    }
    for name in ("timing.csv", "answer_keys.csv", "photos.csv", "trial_lists.csv", "replies.csv"):
        table = pd.read_csv(tmp_path / name)
        empty_columns = set(table.columns[table.isna().all()])
        assert empty_columns <= {"pixels_per_degree", "licence", "source_url"}, name


def test_answers_stay_text_and_the_raw_text_is_recoverable(study, tmp_path):
    files = run_export(tmp_path)
    cells = {row["answer"] for row in parse_csv_rows(files["trials.csv"])}
    assert cells >= {f"'{word}" for word in ["=1+1", *FORMULA_LIKE_ANSWERS]}
    assert parse_csv_rows(files["replies.csv"])[1]["answer"] == "'=cmd"
    assert b"<b>x</b>" not in files["report.html"]
    table = pd.read_csv(
        tmp_path / "trials.csv", keep_default_na=False, na_values=[""], dtype={"answer": str}
    )
    assert list(table["answer"].str.removeprefix("'")) == list(build_trial_table(study)["answer"])


@given(st.lists(st.text(st.sampled_from("='+-@ \t\r\n\",1aé")), min_size=1))
def test_no_cell_starts_a_formula_and_each_can_be_restored(texts):
    csv_text = "".join(iter_csv_chunks(pd.DataFrame({"n": 1, "answer": texts, "other": texts})))
    for column in ("answer", "other"):
        cells = [row[column] for row in parse_csv_rows(csv_text.encode())]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
        assert [unescape_cell(cell) for cell in cells] == texts


def test_recruiter_ids_are_exported_only_on_request(study, tmp_path):
    files_with_ids = run_export(tmp_path, "--recruiter-ids")
    assert [name for name in files_with_ids if b"SECRET-PID" in files_with_ids[name]] == [
        "participants.csv"
    ]
    assert not any(b"SECRET-PID" in data for data in run_export(tmp_path).values())


def test_a_new_export_keeps_nothing_of_a_participant_who_withdrew(db, tmp_path):
    study, word = make_study(), "xylophonist"
    create_participant(study)
    participant = create_participant(
        study, dict.fromkeys(CATEGORIES, word), number=1, replies={"job": word}, recruiter_id=word
    )
    target = participant.answers.filter(stimulus__target__role="main")[0].stimulus.target
    Decision.objects.create(target=target, word=word, accepted=True)
    assert word.encode() in run_export(tmp_path, "--recruiter-ids")["decisions.csv"]
    erase_participant(participant, is_withdrawal=True)
    files = run_export(tmp_path, "--recruiter-ids")
    assert [name for name, data in files.items() if word.encode() in data] == []


def test_the_download_streams_the_same_bytes_as_the_command(study, tmp_path, admin_client):
    response = admin_client.get("/admin/studies/a1/export/export.zip")
    assert response.streaming
    with ZipFile(BytesIO(b"".join(response.streaming_content))) as archive:
        archive_files = {
            name.removeprefix("a1/"): archive.read(name) for name in archive.namelist()
        }
    assert archive_files == run_export(tmp_path)


def test_exported_trials_import_to_the_same_verdicts(study, tmp_path):
    files = run_export(tmp_path)
    copy = import_trials([("trials.csv", files["trials.csv"])], "copy").study
    columns = ["observer", "stimulus", "target", "size", "condition", "answer", "correct"]
    assert (
        build_trial_table(copy)[columns].to_numpy().tolist()
        == build_trial_table(study)[columns].to_numpy().tolist()
    )
    copy_files = run_export(tmp_path / "again", slug="copy")
    assert b"23 imported trials came already scored" in copy_files["methods.txt"]


def test_a_failed_export_leaves_nothing_and_foreign_files_are_kept(study, tmp_path):
    (tmp_path / "trials.csv").write_text("mine")
    with pytest.raises(CommandError, match="is not an export of a1"):
        run_export(tmp_path)
    default_storage.delete(Stimulus.objects.first().frames[-1]["file"])
    with pytest.raises(CommandError, match="missing from storage"):
        run_export(tmp_path / "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_methods_paragraph_reports_the_measured_values(study, tmp_path):
    labelling = make_study("labelling")
    create_participant(labelling)
    text = build_methods_paragraph(ModelTrialTableBuilder(study))
    for fact in (
        "4 participants joined through Prolific",
        "8 targets of 8 categories",
        "full (200 ms) and minimal (200 ms)",
        "201.0 ms for 200 ms",
        "(8 of 8 targets)",
        "3 of 4 people (left out were unfinished: 1)",
        "23 of 32 main trials",
    ):
        assert fact in text
    assert "The labels came from the labelling study labelling." in text
    assert b"named by 1 retained" in run_export(tmp_path, slug="labelling")["methods.txt"]


def test_the_methods_count_only_those_who_calibrated(db):
    study = make_study(procedure={"calibration": True})
    create_participant(study)
    create_participant(study).answers.update(display={"refresh_hz": 60, "pixels_per_degree": 32})
    assert "blind spot, for 1 of 2 analysed participants" in build_methods_paragraph(
        ModelTrialTableBuilder(study)
    )


def test_trials_with_too_many_cells_to_analyse_are_still_exported(db, tmp_path):
    table = "observer,size,correct\n" + "".join(f"a,{size},1\n" for size in range(600))
    import_trials([("t.csv", table.encode())], "lab")
    files = run_export(tmp_path / "out", slug="lab")
    assert len(parse_csv_rows(files["trials.csv"])) == 600
    assert "cells" in json.loads(files["report.json"])["error"]
    page = files["report.html"].decode()
    assert page.lstrip().lower().startswith("<!doctype html>") and "cells" in page
