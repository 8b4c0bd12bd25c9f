"""The pinned release's data directory and backup give the same results today."""

import json

import pytest

from tests.compatibility import scenario
from tests.compatibility.changes import ADDED_REPORT_OPTIONS
from tests.compatibility.comparison import (
    assert_same,
    assert_same_report,
    read_csv,
    read_header,
    read_json,
)
from tests.compatibility.installation import FIXTURES, Installation

pytestmark = pytest.mark.slow
DATA_FILES = (
    *("trials.csv", "other_trials.csv", "exclusions.csv", "participants.csv", "replies.csv"),
    *("timing.csv", "trial_lists.csv", "synonyms.csv", "decisions.csv", "probabilities.csv"),
    *("photos.csv", "stimuli.json", "other_stimuli.json"),
)


@pytest.fixture(scope="module", params=["data directory", "backup"])
def stored_data(request, tmp_path_factory):
    """The directory of the studies' exports, and their reports by name."""
    commands = [
        f"report {arguments} --json {ADDED_REPORT_OPTIONS.get(name, '')}"
        for name, arguments in scenario.REPORTS.items()
    ]
    if request.param == "backup":
        installation = Installation(tmp_path_factory.mktemp("restored"))
        installation.run_command("restore", FIXTURES / "backup.zip")
        commands += scenario.EXPORT_COMMANDS
    else:
        installation = request.getfixturevalue("upgraded_installation")
    outputs = installation.run_commands(*commands)
    reports = dict(zip(scenario.REPORTS, map(json.loads, outputs), strict=False))
    return installation.root / "exports", reports


@pytest.mark.parametrize("name", scenario.REPORTS)
def test_a_report_keeps_its_values(stored_data, expected_directory, name):
    _, reports = stored_data
    assert_same_report(reports[name], read_json(expected_directory / "reports.json")[name])


@pytest.mark.parametrize("slug", scenario.STUDIES)
def test_trials_and_stored_predictions_keep_their_values(stored_data, expected_directory, slug):
    exports, _ = stored_data
    actual, expected = {}, {}
    for name in DATA_FILES:
        read = read_csv if name.endswith(".csv") else read_json
        if (path := expected_directory / "exports" / slug / name).exists():
            actual[name], expected[name] = read(exports / slug / name), read(path)
    assert expected["trials.csv"]
    assert_same(actual, expected)


def test_answer_keys_keep_their_accepted_words(stored_data, expected_directory):
    def read_accepted_words(exports):
        rows = read_csv(exports / "timed/answer_keys.csv")
        return {
            (row["target"], row["word"], row["votes"]) for row in rows if row["accepted"] == "1"
        }

    exports, _ = stored_data
    expected = read_accepted_words(expected_directory / "exports")
    assert ("1", "pippin", "3") in expected
    assert read_accepted_words(exports) >= expected


@pytest.mark.parametrize("slug", scenario.STUDIES)
def test_an_export_keeps_its_files_columns_and_keys(stored_data, expected_directory, slug):
    actual, expected = stored_data[0] / slug, expected_directory / "exports" / slug
    for path in expected.rglob("*"):
        assert (actual / path.relative_to(expected)).exists()
    for path in expected.glob("*.csv"):
        assert set(read_header(actual / path.name)) >= set(read_header(path)), path.name
    provenance = read_json(expected / "provenance.json")
    assert_same(read_json(actual / "provenance.json"), provenance, changed_keys=["versions"])
