"""Time and peak memory of each feature, for a small study and for ten times the usual one.

The usual study has 400 targets and 80 participants. Training and evaluation have benchmarks of
their own.
"""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from benchmarks.costs import measure_process
from benchmarks.importing import generate_coco_dataset
from tachisto.demo.scenes import draw_dataset
from tests.support.load_site import create_temp_directory


@dataclass(frozen=True)
class InputScale:
    photo_count: int
    target_count: int
    participant_count: int


SIZES = {"small": InputScale(100, 40, 8), "large": InputScale(10_000, 4_000, 800)}
OBJECTS_PER_PHOTO = 7


def list_commands(directory: Path, size: InputScale) -> dict[str, list[Any]]:
    """Return each command's arguments by name, in the order in which the commands must run."""
    coco, participant_count = (
        [directory / "instances.json", "--images", directory / "images"],
        size.participant_count,
    )
    return {
        "--help": ["--help"],
        "import_coco": ["import_coco", *coco, "--name=photos"],
        "import_images": ["import_images", directory / "pictures", "--name=pictures"],
        "create_study A1": [
            *("create_study", "A1", "--dataset=photos", "--name=a1"),
            f"--targets={size.target_count}",
        ],
        "open_study": ["open_study", "a1", f"--participants={participant_count}"],
        "rehearse": ["rehearse", "a1", f"--participants={participant_count}"],
        "report": ["report", "a1-rehearsal"],
        "export": ["export", "a1-rehearsal", "--out", directory / "export"],
        "import_trials": ["import_trials", directory / "trials.csv", "--name=lab"],
        "import_synonyms": ["import_synonyms", directory / "synonyms.csv", "--study=a1"],
        "backup": ["backup", directory / "backup.zip"],
    }


def write_inputs(directory: Path, size: InputScale) -> None:
    (scene,) = (
        draw_dataset(directory / "scene", photo_count=1, seed=0).parent / "images"
    ).iterdir()
    generate_coco_dataset(
        directory, size.photo_count, size.photo_count * OBJECTS_PER_PHOTO, Image.open(scene)
    )
    for index, photo in enumerate(sorted((directory / "images").iterdir())[: size.target_count]):
        category = directory / "pictures" / f"kind {index % 16}"
        category.mkdir(parents=True, exist_ok=True)
        os.link(photo, category / photo.name)
    rows = (
        f"p{participant},{(37 * participant + trial) % size.target_count},{trial % 4},"
        f"{hash((participant, trial)) % 2}"
        for participant in range(size.participant_count)
        for trial in range(min(100, size.target_count))
    )
    (directory / "trials.csv").write_text("\n".join(["observer,stimulus,condition,correct", *rows]))
    names = json.loads((directory / "instances.json").read_bytes())["categories"]
    words = (f"{names[n % len(names)]['name']},word {n}" for n in range(size.target_count))
    (directory / "synonyms.csv").write_text("\n".join(["category,word", *words]))


def measure_features(directory: Path, size: InputScale) -> dict[str, Any]:
    write_inputs(directory, size)
    home = directory / "home"

    def measure_command(
        *arguments: Any, home: Path = home, fails: bool = False
    ) -> dict[str, float]:
        return measure_process(["-m", "tachisto", *map(str, arguments)], home, fails)

    measure_command("migrate", "-v0")
    command_costs = {
        name: measure_command(*arguments)
        for name, arguments in list_commands(directory, size).items()
    }
    shutil.rmtree(directory / "export")
    command_costs["restore"] = measure_command(
        "restore", directory / "backup.zip", home=directory / "restored"
    )
    command_costs["a mistake"] = measure_command("report", "unknown", fails=True)
    results: dict[str, Any] = {"commands": command_costs}
    for module_name, extra_arguments in {
        "pages": [],
        "calls": [directory / "pictures", size.target_count],
    }.items():
        output_path = directory / f"{module_name}.json"
        costs = measure_process(
            [
                "-m",
                f"benchmarks.features.{module_name}",
                *map(str, [output_path, *extra_arguments]),
            ],
            home,
        )
        results |= {
            module_name: json.loads(output_path.read_text()),
            f"peak_gib_of_{module_name}": costs["peak_gib"],
        }
    return results


def run() -> dict[str, Any]:
    results = {}
    for name, size in SIZES.items():
        with create_temp_directory() as directory:
            results[name] = measure_features(directory, size)
    return results
