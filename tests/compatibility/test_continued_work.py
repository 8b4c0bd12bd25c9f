"""Work that the pinned release started goes on, and work that it did gives the same result."""

import pytest

from tests.compatibility import scenario
from tests.compatibility.comparison import (
    assert_same,
    read_csv,
    read_json,
    read_probabilities,
    read_trial_lists,
)
from tests.compatibility.installation import ScriptedParticipant, get_json, wait_until

pytestmark = pytest.mark.slow
# Probabilities are stored with five decimals, and float32 sums differ between processors.
PROBABILITY_TOLERANCE = 1e-3
PREDICT_SCRIPT = """
import json, pathlib
from PIL import Image
from cortex import CortexClassifier

images = [Image.open(path) for path in sorted(pathlib.Path("cortex").glob("*.png"))]
probabilities = {
    preset: CortexClassifier.load(f"cortex/{preset}.safetensors").predict_proba(images).tolist()
    for preset in ("default", "paper")
}
pathlib.Path("probabilities.json").write_text(json.dumps(probabilities))
"""


def test_a_participant_resumes_and_queued_jobs_finish(installation, expected_directory):
    with installation.run_server(workers=1) as client:
        participant = ScriptedParticipant(client, "timed", "halfway")
        session = participant.start_session()
        trials = session["trials"]
        assert session["saved"] == list(range(len(trials) // 2))
        for position in range(len(trials) // 2, len(trials)):
            frame = client.get(trials[position]["frames"][-1]["url"])
            assert frame.headers["Content-Type"] == "image/jpeg"
            participant.save_answer(position, trials[position], f"resumed {position}")
        assert participant.finish_session()

        wait_until(lambda: get_json(client, "queued/")["state"] == "draft")
        wait_until(lambda: "catnet" in str(get_json(client, "mixed/trials/")))

    exports = installation.root / "resumed"
    installation.run_commands(
        *(f"export {slug} --out resumed/{slug}" for slug in ("timed", "queued"))
    )
    assert {row["state"] for row in read_csv(exports / "timed/participants.csv")} == {"finished"}
    rows = read_csv(exports / "timed/trials.csv") + read_csv(exports / "timed/other_trials.csv")
    resumed_count = sum(row["answer"].startswith("resumed") for row in rows)
    assert resumed_count == len(trials) - len(trials) // 2
    expected = read_trial_lists(expected_directory / "exports/queued")
    assert_same(read_trial_lists(exports / "queued"), expected)


def test_a_seed_selects_the_same_targets_and_lists(installation, expected_directory):
    designs = scenario.REBUILT_DESIGNS
    installation.run_commands(
        # A repeated request finds its study, so the request's hash is unchanged.
        "create_study designs/A1.toml --dataset scenes --name timed --targets 12 --seed 3",
        *(command for name in designs for command in scenario.list_build_commands(name)),
    )
    actual, expected = (
        {name: read_trial_lists(root / f"exports/new-{name}") for name in designs}
        for root in (installation.root, expected_directory)
    )
    assert all(expected.values())
    assert_same(actual, expected)


def test_stored_and_exported_models_predict_the_same(installation, expected_directory):
    installation.run_commands(
        "import_model exported-model --name imported",
        *(f"evaluate {name} --study timed --again" for name in ("catnet", "cortex", "imported")),
        "export timed --out evaluated --no-frames",
    )
    for name, original in (("catnet", "catnet"), ("cortex", "cortex"), ("imported", "catnet")):
        expected = read_probabilities(expected_directory / "exports/timed", original)
        actual = read_probabilities(installation.root / "evaluated", name)
        assert len(expected) > 24
        # A probability that rounds to zero need not be stored.
        for key in expected.keys() | actual.keys():
            difference = abs(actual.get(key, 0) - expected.get(key, 0))
            assert difference <= PROBABILITY_TOLERANCE, (name, key)


def test_saved_classifiers_predict_the_same(installation, expected_directory):
    installation.run_python(PREDICT_SCRIPT)
    actual = read_json(installation.root / "probabilities.json")
    for preset, rows in read_json(expected_directory / "cortex.json").items():
        assert actual[preset] == [pytest.approx(row, abs=PROBABILITY_TOLERANCE) for row in rows]


def test_the_same_trial_table_imports_with_the_same_scores(installation, expected_directory):
    installation.run_commands("import_trials trials.csv --name again", "export again --out again")
    expected = read_csv(expected_directory / "exports/lab/trials.csv")
    assert_same(read_csv(installation.root / "again/trials.csv"), expected, ["*.study"])
