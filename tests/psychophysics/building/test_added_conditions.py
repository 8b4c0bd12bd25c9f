"""A package registers an image function through an entry point."""

import sys

import pytest
from django.core.management import CommandError, call_command

from psychophysics.designs.loader import parse_design, parse_stored_design
from psychophysics.errors import UserError
from psychophysics.models import Study
from psychophysics.stimuli.repertoire import get_manipulation
from tests.psychophysics.building.test_building_studies import count_presentations, read_pixels
from tests.support.factories import make_dataset, make_design_toml, make_study

MODULE_SOURCE = """
def dim(scene, gain: float = 0.5):
    return None if scene.box.width < 10 else scene.full.point(lambda level: int(level * gain))

def thumbnail(scene):
    return scene.full.resize((8, 8))
"""


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    (tmp_path / "our_lab.py").write_text(MODULE_SOURCE)
    info = tmp_path / "our_lab-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: our-lab\nVersion: 1")
    (info / "entry_points.txt").write_text(
        "[tachisto.conditions]\ndim = our_lab:dim\nthumbnail = our_lab:thumbnail\ngone = nowhere:f"
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield
    get_manipulation.cache_clear()
    sys.modules.pop("our_lab", None)


def make_conditions_toml(*frames):
    return "".join(
        f'[[conditions]]\nname = "c{n}"\nframes = [{{ {frame} }}]\n'
        for n, frame in enumerate(frames)
    )


def test_a_plugin_condition_builds_and_its_study_loads_after_uninstalling(db, tmp_path):
    study = make_study(
        make_conditions_toml('show = "full"', 'show = "dim"'),
        canvas={"format": "png", "outline_px": 0},
    )
    dimmed_stimuli = study.get_main_stimuli().filter(condition="c1")
    assert len(dimmed_stimuli) == 6 and count_presentations(study) == {1}
    for stimulus in dimmed_stimuli:
        full = stimulus.target.stimuli.get(condition="c0")
        assert (
            read_pixels(stimulus.frames[-1]["file"]) == read_pixels(full.frames[-1]["file"]) // 2
        ).all()
    sys.path.remove(str(tmp_path))
    get_manipulation.cache_clear()
    parse_stored_design.cache_clear()
    assert study.design.conditions[1].frames[0].parameters == {"gain": 0.5}


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ('show = "dim", gain = "low"', "gain is 'low', but should be a valid number"),
        ('show = "dimm"', "dim, gone, thumbnail"),
        ('show = "gone"', "does not load"),
    ],
)
def test_its_name_and_parameters_are_checked(frame, message):
    with pytest.raises(UserError, match=message):
        parse_design(make_conditions_toml(frame))


def test_a_wrong_image_is_rejected_and_leaves_no_study(transactional_db, tmp_path):
    make_dataset(photos=3)
    (tmp_path / "d.toml").write_text(make_design_toml(make_conditions_toml('show = "thumbnail"')))
    with pytest.raises(CommandError, match="320 × 256"):
        call_command("create_study", tmp_path / "d.toml", "--dataset", "generated", "--name", "s")
    assert not Study.objects.exists()
