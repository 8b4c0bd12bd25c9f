import pytest

from tachisto.export.bundle import ExportBundle
from tests.psychophysics.trial_import.tables import export_rows, export_text, import_texts

pytestmark = pytest.mark.django_db

PROLIFIC_ID = "5f3a9c1e7b2d4a6c8e0f1a2b"


def test_every_column_reaches_the_export_and_its_codebook():
    text = (
        "observer,correct,rt,Block,group,,Note,position,fault,condition,x,X\n"
        "ann,1,0.5,2,control,7,=1+1,left,none,near,-0.25,3\n"
    )
    study = import_texts(text, condition="far").study
    (row,) = export_rows(study)
    expected = {
        **{"rt": "0.5", "block": "2", "group": "control", "column_6": "7", "note": "'=1+1"},
        **{"imported_position": "left", "fault": "none", "imported_condition": "near"},
        **{"x": "-0.25", "x_12": "3", "position": "0", "condition": "far"},
    }
    assert {name: row[name] for name in expected} == expected
    codebook = export_rows(study, "codebook.csv")
    assert [line["column"] for line in codebook if line["file"] == "trials.csv"] == list(row)
    (copy,) = export_rows(import_texts(export_text(study, "trials.csv"), "copy").study)
    assert (copy["note"], copy["x"]) == (row["note"], row["x"])


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("participant", PROLIFIC_ID),
        ("observer", PROLIFIC_ID),
        ("subject", "ann@lab.example"),
        ("sona_id", "918273"),
    ],
)
def test_personal_ids_are_exported_only_on_request(header, cell):
    private_values = [cell, "192.0.2.44", "A3K9XQ7MZ2PL0W", "Ann Other"]
    text = (
        f"{header},correct,host,worker,Full Name,browser\n{cell},1,{','.join(private_values[1:])},"
    )
    files = {f"{cell}_task.csv": text + "Chrome 129.0.0.0\n"}
    study = import_texts(files, mapping=[f"observer={header}"]).study
    default_export = b"".join(
        b"".join(read()) for read in ExportBundle(study).list_documents().values()
    ).decode()
    assert [value for value in private_values if value in default_export] == []
    assert "Chrome 129.0.0.0" in default_export
    (row,) = export_rows(study, include_recruiter_ids=True)
    assert set(private_values) <= set(row.values())
    assert import_texts(files, mapping=[f"observer={header}"]).trial_count == 0
