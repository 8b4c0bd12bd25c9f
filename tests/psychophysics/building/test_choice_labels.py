import pytest

from psychophysics.admin.fields import DesignField
from psychophysics.building.studies import revise_design
from psychophysics.designs.loader import (
    dump_design,
    parse_design,
    read_built_in_design,
    read_design_toml,
)
from psychophysics.errors import UserError
from psychophysics.models import Study
from tests.support.factories import make_dataset, make_study

pytestmark = pytest.mark.django_db
GERMAN_CHOICE = {"language": "de", "answers": "choice"}
CATEGORIES = ("dog", "wombat", "joystick")


def build_study(categories=CATEGORIES, **sections):
    dataset = make_dataset(photos=9, categories=categories)
    return make_study(dataset=dataset, targets=3, **sections)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ({}, r'\[response\]: labels = { "joystick" = "…", "wombat" = "…" }'),
        ({"labels": {"wombat": "Wombat"}}, 'labels = { "joystick" = "…" }'),
        ({"labels": {"wombat": "hund", "joystick": "Hebel"}}, "2 categories .* label 'hund'"),
    ],
)
def test_missing_or_duplicate_label_stops_the_build(response, message):
    with pytest.raises(UserError, match=message):
        build_study(procedure=GERMAN_CHOICE, response=response)
    assert not Study.objects.exists()


def test_design_labels_supplement_the_built_in_names():
    labels = {"Wombat": "Beuteltier", "joystick": "Joystick"}
    design = build_study(procedure=GERMAN_CHOICE, response={"labels": labels}).design
    assert list(map(design.get_choice_label, CATEGORIES)) == ["Hund", "Beuteltier", "Joystick"]


def test_german_category_names_need_no_labels():
    study = build_study(("Katze", "Auto", "Bär"), procedure=GERMAN_CHOICE)
    assert study.design.get_choice_label("Katze") == "Katze"


def test_changing_the_language_of_a_built_study_checks_its_labels():
    study = build_study(procedure={"answers": "choice"})
    with pytest.raises(UserError, match="no label"):
        revise_design(study, study.design_toml.replace('language = "en"', 'language = "de"'))
    assert Study.objects.get().design.procedure.language == "en"


def test_design_without_labels_is_stored_without_the_section():
    assert "[response" not in dump_design(parse_design(read_built_in_design("A1")))


@pytest.mark.parametrize("line_ending", ["\r", "\r\n"])
def test_design_loads_with_any_line_ending(tmp_path, line_ending):
    text = read_built_in_design("B1").replace("\n", line_ending)
    (tmp_path / "design.toml").write_bytes(text.encode())
    expected = parse_design(read_built_in_design("B1"))
    for source in (text, read_design_toml(tmp_path / "design.toml"), DesignField().clean(text)):
        assert parse_design(source) == expected
