"""Make the fixtures: `python -m tests.compatibility.generate_fixtures CHECKOUT`.

CHECKOUT holds the commit cc62b2d, with its own environment in `.venv`. Every stored row and every
expected value is written by that commit.
"""

import csv
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from tests.compatibility import scenario
from tests.compatibility.installation import (
    API_TOKEN,
    FIXTURES,
    PASSWORD,
    USERNAME,
    Installation,
    ScriptedParticipant,
    get_json,
    wait_until,
)

SMALL_CANVAS = """
[canvas]
width = 320
height = 256
[targets]
size_px = { 1 = [4, 8], 2 = [14, 18], 4 = [28, 36], 8 = [56, 72] }
[lists]
practice = 1
catch = 1
per_category = 3
"""
SMALL_NETWORK = "frame_width_px=80 frame_height_px=64 crop_px=32 units=8 epochs=4 bfloat16=false"
NICKNAMES = {"apple": "pippin", "cup": "beaker", "bottle": "flagon", "donut": "cruller"}

DRAW_SCENES = """
from pathlib import Path
from PIL import Image
from tachisto.scenes import dataset

dataset.SCENES = dataset.SCENES[:1]
for name, count, seed in (("scenes", 16, 1), ("training", 4, 2)):
    dataset.draw_dataset(Path(name), count, seed)
    for path in Path(name, "images").iterdir():
        Image.open(path).convert("RGB").save(path, quality=30, optimize=True)
"""
CREATE_OWNER = f"""
from django.contrib.auth.models import User
from rest_framework.authtoken.models import Token
user = User.objects.create_superuser({USERNAME!r}, password={PASSWORD!r})
Token.objects.create(user=user, key={API_TOKEN!r})
"""
REVIEW_WORDS = """
from django.contrib.auth.models import User
from psychophysics.models import Study, Target
from psychophysics.results.review import decide, review_queue
from psychophysics.results.table import Results

queue = review_queue(Results(Study.objects.get(slug="timed")))
for word, accepted in (("snack", True), ("lamp", False)):
    item = next(item for item in queue if item.word == word)
    decide(Target.objects.get(pk=item.target_id), word, accepted, User.objects.get())
"""
SAVE_CLASSIFIERS = """
import json
from pathlib import Path
from PIL import Image
from cortex import CortexClassifier

paths = sorted(Path("training/images").iterdir())
Path("inputs/cortex").mkdir()
for index, path in enumerate(paths):
    Image.open(path).convert("L").resize((96, 96)).save(f"inputs/cortex/{index}.png")
images = [Image.open(path) for path in sorted(Path("inputs/cortex").glob("*.png"))]
probabilities = {}
for preset in ("default", "paper"):
    path = f"inputs/cortex/{preset}.safetensors"
    CortexClassifier(preset, 0).fit(images[:2], ["first", "second"]).save(path, memory=False)
    probabilities[preset] = CortexClassifier.load(path).predict_proba(images).tolist()
Path("expected/cortex.json").write_text(json.dumps(probabilities))
"""
LIST_CONDITIONS = """
import json
from pathlib import Path
from psychophysics.designs.schema import BUILT_IN, design_text, parse_design
names = {name: list(parse_design(design_text(name)).condition_names) for name in BUILT_IN}
Path("expected/conditions.json").write_text(json.dumps(names))
"""


def write_designs(directory):
    directory.mkdir(parents=True)
    for name in scenario.BUILT_IN_DESIGNS:
        (directory / f"{name}.toml").write_text(f'extends = "{name}"{SMALL_CANVAS}')
    (directory / "choice.toml").write_text(
        f'extends = "A1"{SMALL_CANVAS}[procedure]\nanswers = "choice"\n'
    )


def read_stimuli(client, slug):
    files = ("stimuli.json", "other_stimuli.json")
    return [stimulus for name in files for stimulus in get_json(client, f"{slug}/files/{name}")]


def run_participant(client, slug, name, choose_answer, finishes=True):
    stimuli = {
        f"/{stimulus['frames'][-1]['file']}": stimulus for stimulus in read_stimuli(client, slug)
    }
    participant = ScriptedParticipant(client, slug, name)
    trials = participant.start_session()["trials"]
    for position, trial in enumerate(trials if finishes else trials[: len(trials) // 2]):
        flag = "timing" if (name, position) == ("1", 3) else ""
        answer = choose_answer(stimuli[trial["frames"][-1]["url"]])
        participant.save_answer(position, trial, answer, flag)
    if finishes:
        participant.finish_session()


def run_participants(client):
    random = Random(0)

    def choose_word(stimulus):
        category = stimulus["category"]
        if stimulus["role"] != "main":
            return category
        correct = [category, f"{category}s", NICKNAMES[category], "bottel" * (category == "bottle")]
        incorrect = ["snack", "lamp", "?", "ball"]
        accuracy = 0.8 if stimulus["condition"] == "full" else 0.45
        return random.choice(correct if random.random() < accuracy else incorrect) or category

    def choose_label(stimulus):
        category = stimulus["category"]
        return NICKNAMES[category] if stimulus["role"] == "main" else category

    def choose_category(stimulus):
        is_correct = stimulus["role"] != "main" or random.random() < 0.6
        return stimulus["category"] if is_correct else random.choice(list(NICKNAMES))

    for index in range(3):
        run_participant(client, "labels", str(index), choose_label)
    for index in range(8):
        run_participant(client, "timed", str(index), choose_word)
    run_participant(client, "timed", "inattentive", lambda stimulus: "lamp")
    run_participant(client, "timed", "halfway", choose_word, finishes=False)
    for index in range(4):
        run_participant(client, "mixed", str(index), choose_word)
        run_participant(client, "choice", str(index), choose_category)


def write_trials(path, stimuli):
    random = Random(1)
    observers = {"lab-1": "person", "lab-2": "person", "lab-3": "person", "resnet": "model"}
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            ["observer", "kind", "stimulus", "size", "condition", "category", "answer", "rt_ms"]
        )
        for observer, kind in observers.items():
            for stimulus in stimuli:
                answer = stimulus["category"] if random.random() < 0.7 else "sheep"
                keys = (stimulus[key] for key in ("id", "size", "condition", "category"))
                writer.writerow([observer, kind, *keys, answer, random.randrange(400, 900)])


def populate_installation(release):
    network = " ".join(f"--set={setting}" for setting in SMALL_NETWORK.split())
    release.run_python(DRAW_SCENES)
    release.run_commands(
        "import_coco scenes/scenes.json --images scenes/images --name scenes",
        "import_coco training/scenes.json --images training/images --name training",
        "create_study designs/A1.toml --dataset scenes --name timed --targets 12 --seed 3",
        "create_study designs/labelling.toml --dataset scenes --name labels --for-study timed",
        "create_study designs/A1.toml --dataset scenes --name mixed --targets 12 --seed 3",
        "create_study designs/choice.toml --dataset scenes --name choice --targets 12 --seed 3",
        *(
            f"open_study {slug} --participants 12"
            for slug in ("timed", "labels", "mixed", "choice")
        ),
        f"train catnet --dataset training {network}",
        "train cortex --dataset training",
        "evaluate catnet --study timed",
        "evaluate cortex --study timed",
        "evaluate catnet --study choice",
        "export_model catnet --out inputs/exported-model",
    )
    release.run_python(CREATE_OWNER)
    with release.run_server() as client:
        run_participants(client)
        write_trials(
            release.root / "inputs/trials.csv", get_json(client, "mixed/files/stimuli.json")
        )
    release.run_python(REVIEW_WORDS)
    (release.root / "inputs/synonyms.csv").write_text("category,word\napple,ball\n")
    release.run_commands(
        "import_synonyms inputs/synonyms.csv --study timed",
        "import_trials inputs/trials.csv --name lab",
        "import_trials inputs/trials.csv --name mixed",
        "create_study designs/A1.toml --dataset scenes --name queued --targets 4 --seed 5 --queue",
        "evaluate catnet --study mixed --queue",
    )


def archive_installation(release):
    with closing(sqlite3.connect(release.home / "tachisto.sqlite3")) as database:
        database.execute("VACUUM")
    release.run_command("backup", release.root / "backup.zip")
    shutil.copy(release.root / "backup.zip", FIXTURES)
    with ZipFile(FIXTURES / "database.zip", "w", ZIP_DEFLATED) as archive:
        archive.write(release.home / "tachisto.sqlite3", "tachisto.sqlite3")


def record_outputs(release):
    expected = release.root / "expected"
    commands = [f"report {arguments} --json" for arguments in scenario.REPORTS.values()]
    outputs = release.run_commands(*commands, *scenario.EXPORT_COMMANDS)
    reports = dict(zip(scenario.REPORTS, map(json.loads, outputs), strict=False))
    (expected / "reports.json").write_text(json.dumps(reports))
    with release.run_server(workers=1) as client:
        responses = {path: get_json(client, path) for path in ("timed/", "timed/trials/")}
        (expected / "api.json").write_text(json.dumps(responses))
        wait_until(lambda: get_json(client, "queued/")["state"] == "draft")
        wait_until(lambda: "catnet" in str(get_json(client, "mixed/trials/")))
    release.run_commands(
        "export queued --out exports/queued --no-frames",
        *(
            command
            for name in scenario.REBUILT_DESIGNS
            for command in scenario.list_build_commands(name)
        ),
    )
    release.run_python(SAVE_CLASSIFIERS + LIST_CONDITIONS)
    for path in (release.root / "exports").glob("*/report.html"):
        path.write_text("")  # Large, and only its name is pinned.
    shutil.move(release.root / "exports", expected)
    shutil.move(release.root / "designs", release.root / "inputs")
    shutil.make_archive(FIXTURES / "expected", "zip", expected)
    shutil.make_archive(FIXTURES / "inputs", "zip", release.root / "inputs")


def main():
    checkout = Path(sys.argv[1]).absolute()
    commit = subprocess.check_output(["git", "-C", checkout, "rev-parse", "HEAD"], text=True)
    if not commit.startswith("cc62b2d"):
        raise SystemExit(f"{checkout} is at {commit[:7]}, but the fixtures pin cc62b2d.")
    with TemporaryDirectory() as directory:
        program = (checkout / ".venv/bin/python", checkout / "manage.py")
        release = Installation(Path(directory), program)
        write_designs(release.root / "designs")
        (release.root / "inputs").mkdir()
        (release.root / "expected").mkdir()
        populate_installation(release)
        archive_installation(release)
        record_outputs(release)


if __name__ == "__main__":
    main()
