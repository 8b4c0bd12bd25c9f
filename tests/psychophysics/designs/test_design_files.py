from pathlib import Path

import pytest

from psychophysics.designs.loader import (
    BUILT_IN_DESIGNS,
    dump_design,
    parse_design,
    parse_stored_design,
    read_built_in_design,
    read_design_toml,
)
from psychophysics.errors import UserError

EXTENDS_A1 = 'extends = "A1"\n'


def make_condition_toml(frames):
    return f'[[conditions]]\nname = "mine"\nframes = [{frames}]\n'


def get_timelines(name):
    return {
        condition.name: [
            (frame.role, frame.show, *frame.parameters.values(), frame.ms)
            for frame in condition.frames
        ]
        for condition in parse_design(read_built_in_design(name)).conditions
    }


@pytest.mark.parametrize(
    ("name", "conditions", "example", "frames"),
    [
        ("A1", 2, "minimal", [("image", "minimal", 200)]),
        ("A2", 7, "co-128", [("image", "window", 128, 200)]),
        ("B1", 7, "context-blur-32", [("image", "context-blur", 32, 200)]),
        ("B2", 7, "object-blur-2", [("image", "object-blur", 2, 200)]),
        ("B3", 3, "texture", [("image", "texture", 200)]),
        ("B4", 5, "jigsaw-8", [("image", "jigsaw", 8, 200)]),
        ("B5", 4, "incongruent", [("image", "incongruent", 200)]),
        ("C1", 8, "minimal-50", [("image", "minimal", 50)]),
        ("C2", 14, "full-50-masked", [("image", "full", 50), ("mask", "mask", 100)]),
        ("C3", 14, "async-25-100", [("context", "context-only", 25), ("image", "minimal", 100)]),
    ],
)
def test_the_ten_experiments(name, conditions, example, frames):
    design = parse_design(read_design_toml(name.lower()))
    assert design.experiment == name and design.condition_names[:2] == ["full", "minimal"]
    assert design.sizes == ((1, 2, 4, 8) if name in ("A1", "A2", "B5") else (1, 2, 4))
    assert len(design.conditions) == conditions and get_timelines(name)[example] == frames


@pytest.mark.parametrize("name", BUILT_IN_DESIGNS)
def test_a_stored_design_is_self_contained(name):
    design = parse_design(f'extends = "{name}"\n[procedure]\nconsent = """Two\n"lines" \\\\"""')
    text = dump_design(design)
    assert parse_stored_design(text) == parse_design(text) == design
    assert "extends" not in text and "fixation_ms = 500" in text and "min_votes = 1" in text


def test_extending_changes_only_the_keys_given():
    design = parse_design('extends = "B1"\n[targets]\ncount = 12')
    assert (design.experiment, design.targets.count, design.sizes) == ("B1", 12, (1, 2, 4))
    custom_design = parse_design('extends = "B1"\n' + make_condition_toml('{ show = "full" }'))
    assert (custom_design.experiment, custom_design.condition_names, custom_design.sizes) == (
        None,
        ["mine"],
        (1, 2, 4),
    )


def test_a_design_that_version_1_stored_keeps_its_meaning():
    """Never regenerate this file: studies in users' databases have this format."""
    design = parse_design(read_design_toml(Path(__file__).with_name("version-1.toml")))
    assert (design.experiment, design.canvas.size, design.lists.trials) == ("C2", (1280, 1024), 100)
    assert [(frame.role, frame.ms) for frame in design.conditions[-1].frames] == [
        ("image", 200),
        ("mask", 100),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    file = tmp_path / "design.toml"
    file.write_text(read_built_in_design("C3"), encoding, newline="\r\n")
    assert parse_design(read_design_toml(file)) == parse_design(read_built_in_design("C3"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "conditions is missing"),
        ("title = ", "not valid TOML"),
        ("a = " + "[" * 5000, "nest"),
        ("#" * 600_000, "Shorten"),
        ("version = 2", "Upgrade"),
        ('extends = "A9"', "no design named 'A9'. Use one of: A1, A2"),
        (EXTENDS_A1 + "colour = 1", "colour is not a key. Use one of: extends, version, title"),
        (EXTENDS_A1 + "canvas = 3", "canvas is 3, but should be a table"),
        (
            EXTENDS_A1 + "[canvas]\nwidht = 3",
            "canvas.widht is not a key. Use one of: width, height",
        ),
        (
            EXTENDS_A1 + "[canvas]\nwidth = 99999",
            "canvas.width is 99999, but should be less than or equal to 4096",
        ),
        (
            EXTENDS_A1 + '[canvas]\nformat = "gif"',
            "canvas.format is 'gif', but should be 'jpeg' or 'png'",
        ),
        (EXTENDS_A1 + "[targets]\nsizes = [3]", "sizes has 3. Use each of 1, 2, 4, 8"),
        (EXTENDS_A1 + "[targets]\nsizes = 4", "targets.sizes is 4, but should be a list"),
        (
            EXTENDS_A1 + "[targets]\ncount = 0",
            "targets.count is 0, but should be greater than or equal to 1, or be 'all'",
        ),
        (EXTENDS_A1 + "[targets]\nsizes = [1]\nsize_px = {1 = [9, 5]}", "size_px needs [min, max]"),
        (
            EXTENDS_A1 + "[targets]\nwhole_image = true",
            "conditions[2].frames[1] shows 'minimal', which needs a box",
        ),
        (
            EXTENDS_A1 + '[procedure]\nanswers = "spoken"',
            "procedure.answers is 'spoken', but should be 'typed' or 'choice'",
        ),
        (
            EXTENDS_A1 + "[exclusions]\nslow = 1",
            "exclusions.slow is not a key. Use one of: unfinished",
        ),
        (make_condition_toml(""), "conditions[1].frames is [], but should have at least 1 item"),
        (
            make_condition_toml('{ show = "ful" }'),
            "frames[1].show: 'ful' is not a known manipulation. Use one of: full, minimal",
        ),
        (
            make_condition_toml('{ show = "full", ms = -5 }'),
            "frames[1].ms is -5, but should be greater than 0, or be 'until-answer'",
        ),
        (make_condition_toml('{ show = "full", ms = nan }'), "frames[1].ms is nan"),
        (make_condition_toml('{ show = "blur" }'), "frames[1].sigma_px is missing"),
        (
            make_condition_toml('{ show = "blur", sigma = 2 }'),
            "sigma is not a key. Use one of: show, ms, role, sigma_px",
        ),
        (
            make_condition_toml('{ show = "jigsaw", grid = 1 }'),
            "grid is 1, but should be greater than or equal to 2",
        ),
        (make_condition_toml('{ show = "mask" }'), "has no image"),
        (
            make_condition_toml('{ show = "congruent" }, { show = "incongruent" }'),
            "needs two donors",
        ),
        (
            make_condition_toml('{ show = "full", ms = "until-answer" }, { show = "mask" }'),
            "only the last frame",
        ),
        (make_condition_toml('{ show = "full" }') * 2, "2 conditions are named 'mine'"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_design_error_is_one_line_with_the_key_and_the_allowed_values(text, message):
    with pytest.raises(UserError) as error_info:
        parse_design(text)
    assert message in str(error_info.value) and "\n" not in str(error_info.value)


def test_whole_images_are_all_shown_and_have_no_catch_trials_unless_asked():
    whole_image_toml = "[targets]\nwhole_image = true\n" + make_condition_toml('{ show = "full" }')
    design = parse_design(whole_image_toml)
    assert (design.targets.count, design.sizes, design.lists.catch) == ("all", (), 0)
    assert parse_design(whole_image_toml + "[lists]\ncatch = 2").lists.catch == 2


def test_keywords_may_be_typed_in_any_letter_case():
    design = parse_design('extends = "a1"\ncanvas.format = "PNG"\nprocedure.answers = "Choice"')
    assert (design.canvas.format, design.procedure.answers) == ("png", "choice")
