import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cortex import PRESETS, class_directories, evaluation
from cortex.command import main
from tests.cortex.shape_images import SMALL_PRESETS, generate_shapes


@pytest.fixture
def directory(tmp_path, monkeypatch):
    for name, settings in SMALL_PRESETS.items():
        monkeypatch.setitem(PRESETS, name, settings)
    for index, (image, kind) in enumerate(zip(*generate_shapes(8), strict=True)):
        (tmp_path / "data" / kind).mkdir(parents=True, exist_ok=True)
        image.save(tmp_path / "data" / kind / f"{index}.PNG")
    return tmp_path / "data"


@pytest.mark.parametrize("anchors", ["--anchors=0", "--anchors=2"])
def test_it_reports_accuracy_deviation_and_confusions(anchors, directory, tmp_path, capsys):
    (directory / "disc").rename(directory / "=rond, é")
    main([str(directory), "--train=5", "--splits=3", anchors, f"--out={tmp_path / 'out'}"])
    output, result = capsys.readouterr(), json.loads((tmp_path / "out/results.json").read_text())
    assert f"{result['mean']:.1%} ± {result['deviation']:.1%}" in output.out
    assert f"9 test images a split, on {result['backend']}" in output.err
    assert len(result["accuracies"]) == 3
    assert result["mean"] > 0.8
    rows = list(csv.reader((tmp_path / "out/confusions.csv").read_text("utf-8-sig").splitlines()))
    assert [(row[0], sum(map(int, row[1:]))) for row in rows[1:]] == [
        ("'=rond, é", 9),
        ("square", 9),
        ("triangle", 9),
    ]
    Image.open(tmp_path / "out/confusions.png").verify()
    with pytest.raises(SystemExit, match="already holds results"):
        main([str(directory), "--train=5", f"--out={tmp_path / 'out'}"])


def test_components_can_be_disabled(directory, capsys):
    flags = ["--preset=paper", "--without=v2", "--without=har", "--map-field=ridge"]
    main([str(directory), "--train=5", "--splits=1", "--background=disc", "--json", *flags])
    result = json.loads(capsys.readouterr().out)
    assert result["classes"] == ["square", "triangle"]
    settings = [result["settings"][name] for name in ("v2", "har", "tuning", "map_field")]
    assert settings == [False, False, True, "ridge"]


def test_duplicates_and_non_image_files_are_skipped(directory):
    original_dataset = class_directories.read_dataset(directory)
    shutil.copy(directory / "disc/0.PNG", directory / "square/copy.png")
    for ignored_name in "disc/._0.PNG", "disc/Thumbs.db", "__MACOSX/disc/0.PNG", "cover.png":
        (directory / ignored_name).parent.mkdir(parents=True, exist_ok=True)
        (directory / ignored_name).write_text(ignored_name)
    assert class_directories.read_dataset(directory) == class_directories.ImageDataset(
        original_dataset.classes, [], duplicate_count=1
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--train=8"], "none is left to test"),
        (["--train=0"], "at least 1"),
        (["--anchors=31"], "at most --train"),
        (["--validate"], "--reserve"),
        (["--skip=cube"], "named 'cube'"),
        (["--skip=disc", "--skip=square"], "fewer than two classes"),
        (["--without=har"], "--preset paper"),
    ],
)
def test_an_invalid_option_gives_a_one_line_error(directory, options, message):
    with pytest.raises(SystemExit, match=message) as exit_info:
        main([str(directory), *options])
    assert "\n" not in str(exit_info.value)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "cortex", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--train" in process.stdout
    assert not any(name in process.stderr for name in ("quadrants", "sklearn", "torch", "django"))


@given(st.integers(1, 20), st.none() | st.integers(1, 30), st.integers(2, 20), st.integers(0, 99))
def test_no_test_image_was_trained_on_or_used_for_validation(train, max_test_count, reserve, seed):
    classes = {name: [Path(name, str(i)) for i in range(n)] for name, n in [("a", 21), ("b", 60)]}
    anchors = seed % (train + 1)
    protocol = evaluation.SplitProtocol(train, max_test_count, reserve, anchors=anchors)
    train_set, test_set = evaluation.split_dataset(classes, protocol, seed)
    validation = evaluation.split_dataset(
        classes, evaluation.SplitProtocol(1, None, reserve, True), seed + 1
    )
    assert {(path, name) for name in classes for path in classes[name][:anchors]} <= set(train_set)
    assert len(set(train_set)) == 2 * train
    assert {name for _, name in test_set} == {"a", "b"}
    assert not set(test_set) & {*train_set, *validation[0], *validation[1]}
    assert evaluation.split_dataset(classes, protocol, seed) == (train_set, test_set)


def test_every_class_has_equal_weight():
    result = evaluation.summarise_splits(
        [np.array([[90, 0], [10, 0]]), np.array([[90, 0], [0, 10]])]
    )
    assert result["accuracies"] == [0.5, 1]
    assert result["deviation"] == pytest.approx(0.5 / np.sqrt(2))
