"""Every name that the pinned release documented still works.

The names of export files, columns and report keys are checked in test_stored_data.py.
"""

import html
import re
import subprocess
import sys
import tomllib
from dataclasses import fields
from inspect import signature
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest

import cortex
from psychophysics.scoring import Rule, Verdict, judge
from psychophysics.stimuli.texture import synthesise_texture
from tests.compatibility.comparison import assert_same, read_csv, read_json
from tests.compatibility.installation import PASSWORD, USERNAME, get_json

ROOT = Path(__file__).parents[2]
COMMAND_OPTIONS = {
    "demo": "--coco --images --port --targets",
    "serve": "--host --port --processes --workers",
    "worker": "--queues default gpu",
    "createsuperuser": "--username",
    "backup": "--no-files",
    "restore": "file",
    "import_coco": "--images --download --categories --photos --mirror --name --credit --boxes-on "
    "--queue",
    "import_images": "--manifest --name --credit --boxes-on --queue",
    "import_synonyms": "--study --replace",
    "import_trials": "--name --model --skip --condition --language --replace --add",
    "create_study": "--dataset --name --targets --seed --for-study --queue",
    "open_study": "--participants --recruiter --code --exit-url --port --preview --pause --close",
    "rehearse": "--participants --model --seed --contrast --difference --size",
    "report": "--json --html --strict --include-excluded --tests",
    "export": "--out --no-frames --recruiter-ids",
    "train": "--dataset --name --seed --recipe --set --photos --all-categories --without-study "
    "--queue",
    "evaluate": "--study --again --queue",
    "replicate": "--dataset --targets --seed --prefix",
    "export_model": "--out",
    "import_model": "--name",
}
MODULE_OPTIONS = {
    "cortex": "--train --test --splits --seed --reserve --validate --anchors --background --skip "
    "--preset --with --without --map-field --out --json",
    "benchmarks": "timing texture saves catnet cortex --json",
}
MODEL_NAMES = (
    "catnet catnet-dino cortex vgg16 vgg16-mask vgg16-two-stream vgg16-attention "
    "vgg16-attention-lstm segmenter detector"
)
ENVIRONMENT_VARIABLES = (
    "TACHISTO_HOME TACHISTO_URL TACHISTO_PROXIES TACHISTO_SECRET_KEY TACHISTO_S3_BUCKET "
    "TACHISTO_WEIGHTS TACHISTO_TEST_DATA DATABASE_URL REDIS_URL CORTEX_BACKEND PYTORCH_HMAX"
)
FRAMES = (
    *('show = "full"', 'show = "minimal"', 'show = "window", ratio = 2', 'show = "context-only"'),
    *(f'show = "{name}", sigma_px = 4' for name in ("blur", "context-blur", "object-blur")),
    *('show = "jigsaw", grid = 2', 'show = "texture"', 'show = "congruent"'),
    *('show = "incongruent"', 'show = "mask"', 'show = "noise-mask", colours = "photo"'),
    'show = "phase-mask"',
)
PLUGIN_MODULE = """
from PIL import Image
from psychophysics.stimuli.pictures import object_on
from psychophysics.stimuli.repertoire import Picture
from psychophysics.stimuli.scene import Scene


def draw_on_grey(scene: Scene, level: int = 0) -> Image.Image:
    assert scene.photo.size == (960, 768) and scene.silhouette.size == scene.full.size
    assert scene.box.width <= scene.extent.width and 0 <= scene.random("purpose").random() < 1
    return object_on(Image.new("RGB", scene.full.size, (level,) * 3), scene)


PICTURE = Picture(draw=draw_on_grey, role="image", needs_box=True, donor=None)


class Model:
    categories = ["apple", "bottle", "cup", "donut"]

    def predict(self, frames, box):
        ((image, ms),) = frames
        assert image.size == (320, 256) and ms == 200
        assert tuple(box[:4]) == (box.x, box.y, box.width, box.height)
        return {"cup": 3, "apple": 1}
"""
PLUGIN_ENTRY_POINTS = """
[tachisto.conditions]
on-grey = lab_plugin:PICTURE
[tachisto.models]
lab-model = lab_plugin:Model
"""


def list_missing_words(expected, text):
    return sorted(set(expected.split()) - set(re.findall(r"[\w-]+", text)))


def write_design(installation, name, conditions):
    """Write A1 on the small canvas, with one condition for each list of frames."""
    text = (installation.root / "designs/A1.toml").read_text()
    for index, frames in enumerate(conditions):
        tables = ", ".join(f"{{ {frame} }}" for frame in frames)
        text += f'[[conditions]]\nname = "condition-{index}"\nframes = [{tables}]\n'
    (installation.root / name).write_text(text)


@pytest.fixture(scope="module")
def client(installation):
    """Logged in to the admin, and with the API token."""
    with installation.run_server() as client:
        client.get("/admin/login/")
        form = {"username": USERNAME, "password": PASSWORD}
        form["csrfmiddlewaretoken"] = client.cookies["csrftoken"]
        assert client.post("/admin/login/", data=form).is_redirect
        yield client


def test_scoring_names():
    verdict = judge(answer="Dogs", accepted=["dog"], language="en")
    assert verdict == Verdict(correct=True, rule=Rule.PLURAL, word="dog")
    rules = "exact plural typo accepted rejected non-answer no-match given"
    assert {rule.value for rule in Rule} >= set(rules.split())


def test_texture_and_cortex_signatures():
    classifier = cortex.CortexClassifier(preset="paper", random_state=1)
    signature(synthesise_texture).bind(photo=None, seed=0)
    signature(classifier.fit).bind(None, None, background=())
    signature(classifier.partial_fit).bind(None, None)
    signature(classifier.score).bind(None, None)
    signature(classifier.save).bind(path="", memory=False)
    for name in ("predict", "predict_proba", "transform", "inside", "load"):
        signature(getattr(classifier, name)).bind(None)
    assert hasattr(cortex.CortexClassifier, "backend")
    assert isinstance(cortex.PRESETS["default"], cortex.Settings)
    assert {"shrinkage", "known_features"} <= {field.name for field in fields(cortex.Settings)}
    with pytest.raises(cortex.CortexError):
        cortex.CortexClassifier.load("no-such-file")


def test_the_script_extras_and_environment_variables():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "tachisto" in project["scripts"]
    assert project["optional-dependencies"].keys() >= {"postgres", "redis", "s3"}
    assert (ROOT / "docs/draw_conditions.py").exists()
    packages = ("tachisto", "psychophysics", "models_app", "cortex", "benchmarks")
    paths = [path for name in packages for path in (ROOT / name).rglob("*.py")]
    source = "\n".join(path.read_text() for path in [*paths, ROOT / "tests/conftest.py"])
    assert not list_missing_words(ENVIRONMENT_VARIABLES, source)


@pytest.mark.parametrize("module", MODULE_OPTIONS)
def test_module_options(module):
    output = subprocess.check_output([sys.executable, "-m", module, "--help"], cwd=ROOT, text=True)
    assert not list_missing_words(MODULE_OPTIONS[module], output)


@pytest.mark.slow
def test_the_cortex_command_writes_its_files(installation):
    for index in range(4):
        directory = installation.root / f"classes/class-{index % 2}"
        directory.mkdir(parents=True, exist_ok=True)
        (installation.root / f"cortex/{index}.png").copy_into(directory)
    output_directory = installation.root / "cortex-results"
    arguments = [installation.root / "classes", "--train=1", "--splits=1", "--out"]
    command = [sys.executable, "-m", "cortex", *arguments, output_directory]
    subprocess.run(command, cwd=ROOT, env=installation.environment, check=True)
    names = {path.name for path in output_directory.iterdir()}
    assert names >= {"results.json", "confusions.csv", "confusions.png"}


def test_command_options(installation):
    outputs = installation.run_commands(*(f"{name} --help" for name in COMMAND_OPTIONS))
    for (name, options), output in zip(COMMAND_OPTIONS.items(), outputs, strict=True):
        assert not list_missing_words(options, output), name


@pytest.mark.slow
def test_model_names_and_entry_points(installation):
    metadata = installation.root / "plugins/lab_plugin-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: lab-plugin\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(PLUGIN_ENTRY_POINTS)
    (metadata.parent / "lab_plugin.py").write_text(PLUGIN_MODULE)
    installation.environment["PYTHONPATH"] = str(metadata.parent)
    write_design(installation, "plugin.toml", [['show = "on-grey", level = 40']])
    trained_names = [*MODEL_NAMES.split(), "timm:resnet18.a1_in1k"]
    evaluated_names = ("lab-model", "lab_plugin:Model", "catnet@1")
    installation.run_commands(
        "create_study plugin.toml --dataset scenes --name plugin --targets 4",
        *(f"train {name} --dataset training --queue" for name in trained_names),
        *(f"evaluate {name} --study plugin" for name in evaluated_names),
        "export plugin --out plugin --no-frames",
    )
    rows = read_csv(installation.root / "plugin/trials.csv")
    assert {row["observer"] for row in rows} == {"lab-model", "lab_plugin:Model", "catnet"}
    assert {row["answer"] for row in rows if row["observer"] != "catnet"} == {"cup"}


@pytest.mark.slow
def test_design_condition_and_show_names(installation, client, expected_directory):
    condition_names = read_json(expected_directory / "conditions.json")
    last_frame = 'show = "full", ms = "until-answer"'
    write_design(installation, "shows.toml", [[frame, last_frame] for frame in FRAMES])
    paths = {name: f"designs/{name}.toml" for name in condition_names}
    # An exported design spells out every key.
    paths |= {"shows": "shows.toml", "stored": expected_directory / "exports/timed/design.toml"}
    installation.run_commands(
        *(
            f"create_study {path} --dataset scenes --name design-{name} --targets 4 --queue"
            for name, path in paths.items()
        )
    )
    for design, names in condition_names.items():
        page = html.unescape(client.get(f"/admin/studies/design-{design}/design/").text)
        assert [name for name in names if f'name = "{name}"' not in page] == []


@pytest.mark.slow
def test_input_column_names(installation):
    root = installation.root
    (root / "corner.csv").write_text("file,category,x,y,width,height\n0.png,dog,1,2,30,40\n")
    (root / "edges.csv").write_text(
        "file,category,condition,xmin,ymin,xmax,ymax\n0.png,dog,clear,1,2,31,42\n"
    )
    (root / "items.csv").write_text("item,alternatives\ndog,pooch\n")
    (root / "aliases.csv").write_text(
        "subj,kind,imagename,target,size,condition,category,answer,correct,rt_ms,excluded\n"
        "s1,person,a.png,t1,2,full,dog,cat,1,500,\n"
        "s1,person,b.png,t2,2,full,dog,dog,1,500,blink\n"
    )
    installation.run_commands(
        *(
            f"import_images cortex --manifest {name}.csv --name {name}"
            for name in ("corner", "edges")
        ),
        "import_trials aliases.csv --name aliases",
        "import_synonyms items.csv --study aliases",
        "export aliases --out aliases",
    )
    expected = {"observer": "s1", "stimulus": "a.png", "target": "t1", "size": "2"}
    expected |= {"correct": "1", "rule": "given", "rt_ms": "500.0"}
    assert_same(read_csv(root / "aliases/trials.csv"), [expected])
    assert_same(read_csv(root / "aliases/other_trials.csv"), [{"excluded": "blink"}])
    assert_same(read_csv(root / "aliases/synonyms.csv"), [{"category": "dog", "word": "pooch"}])


@pytest.mark.slow
def test_page_urls(client):
    paths = ("/health", "/admin/", "/api/docs/", "/api/schema/", "/study/timed/?id=p01")
    assert {path: client.get(path).status_code for path in paths} == dict.fromkeys(paths, 200)
    pages = {
        client.get(f"/admin/studies/timed/results/?{query}").raise_for_status().text.count("0.")
        for query in ("", "strict=1&excluded=1&hide=catnet")
    }
    assert len(pages) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recruiter", "parameters"),
    [
        ("link", {"id": "p01"}),
        ("sona", {"survey_code": "12345"}),
        ("prolific", {"PROLIFIC_PID": "a" * 24, "STUDY_ID": "b" * 24, "SESSION_ID": "c" * 24}),
    ],
)
def test_recruiter_parameters(installation, client, recruiter, parameters):
    options = {
        "link": "",
        "sona": "--exit-url https://sona.example/webstudy_credit.aspx?survey_code=XXXX",
        "prolific": "--code C1ABCDEF",
    }
    installation.run_commands(f"open_study choice --recruiter {recruiter} {options[recruiter]}")
    assert client.get("/study/choice/", params=parameters).status_code == 200
    response = httpx.post(
        client.base_url.join("/api/play/studies/choice/arrivals"),
        json={"parameters": parameters},
        headers={"Authorization": f"Bearer {recruiter.ljust(32, '0')}"},
    )
    assert response.status_code == 200, response.text


@pytest.mark.slow
def test_api_fields_and_parameters(client, expected_directory):
    for path, expected in read_json(expected_directory / "api.json").items():
        assert_same(get_json(client, path), expected)
    assert "timed" in {study["slug"] for study in get_json(client, "")}
    everything = get_json(client, "timed/trials/", strict=1, include_excluded=1)
    page = get_json(client, "timed/trials/", strict=1, include_excluded=1, offset=2, limit=3)
    assert page["results"] == everything["results"][2:5]
    assert "offset=5" in page["next"]
    report = get_json(client, "timed/report/", strict=1, include_excluded=1)
    assert report["strict"] is report["include_excluded"] is True

    urls = {file["name"]: file["url"] for file in get_json(client, "timed/files/")}
    assert "timed-0" not in client.get(urls["participants.csv"]).text
    assert "timed-0" in client.get(urls["participants.csv"], params={"recruiter_ids": 1}).text
    for parameters, has_frames in (({}, True), ({"no_frames": 1}, False)):
        archive = ZipFile(BytesIO(client.get(urls["export.zip"], params=parameters).content))
        assert any(name.endswith(".jpg") for name in archive.namelist()) == has_frames


@pytest.mark.slow
def test_pay_list_columns_and_personal_data_keys(client):
    header = client.get("/admin/studies/timed/live/pay.csv").text.partition("\n")[0]
    columns = "participant recruiter recruiter_id state completion_code trials_saved trials joined"
    assert not list_missing_words(f"{columns} minutes excluded", header)
    (data,) = client.get("/admin/studies/timed/live/4/data.json").json()
    keys = (
        "format_version participant study state recruiter recruiter_id recruiter_details "
        "completion_code reopened_for joined last_visit finished visits replies display "
        "calibration token_digest person_digest browser_digest consent answers"
    )
    assert data.keys() >= set(keys.split())
    answer_keys = "position stimulus text flag first_key_ms submit_ms timing display received"
    assert data["answers"][0].keys() >= set(answer_keys.split())
