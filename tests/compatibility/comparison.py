"""Compare today's outputs with those that the pinned release recorded."""

import csv
import json
from fnmatch import fnmatchcase
from math import isclose

from tests.compatibility.changes import CHANGED_REPORT_KEYS, MOVED_CONTRAST_KEYS


def read_json(path):
    return json.loads(path.read_bytes())


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_header(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return next(csv.reader(file))


def list_differences(actual, expected, changed_keys=(), path=""):
    """List where `actual` lacks a key or value of `expected`. It may have additional keys.

    `changed_keys` are patterns of paths such as `cells.0.low`, whose values are not compared.
    """
    if any(fnmatchcase(path, pattern) for pattern in changed_keys):
        return []
    if isinstance(expected, list) and isinstance(actual, list):
        if len(actual) != len(expected):
            return [f"{path}: {len(actual)} items, expected {len(expected)}"]
        actual, expected = dict(enumerate(actual)), dict(enumerate(expected))
    if isinstance(expected, dict) and isinstance(actual, dict):
        differences = []
        for key, value in expected.items():
            key_path = f"{path}.{key}".lstrip(".")
            if key in actual:
                differences += list_differences(actual[key], value, changed_keys, key_path)
            else:
                differences.append(f"{key_path}: missing")
        return differences
    if isinstance(expected, float) and isinstance(actual, float):
        is_equal = isclose(actual, expected, rel_tol=1e-9, abs_tol=1e-12)
    else:
        is_equal = actual == expected
    return [] if is_equal else [f"{path}: {actual!r}, expected {expected!r}"]


def assert_same(actual, expected, changed_keys=()):
    differences = list_differences(actual, expected, changed_keys)
    assert not differences, "\n".join(differences[:40])


def assert_same_report(actual, expected):
    changed_keys = (*CHANGED_REPORT_KEYS["*"], *CHANGED_REPORT_KEYS.get(expected["study"], ()))
    assert_same(actual, expected, changed_keys)
    moved_values = [
        {new_key: contrast[old_key] for old_key, new_key in MOVED_CONTRAST_KEYS.items()}
        for contrast in expected["contrasts"]
    ]
    assert_same(actual["contrasts"], moved_values)


def read_probabilities(export_directory, observer):
    return {
        (row["stimulus"], row["label"]): float(row["probability"])
        for row in read_csv(export_directory / "probabilities.csv")
        if row["observer"] == observer
    }


def read_trial_lists(export_directory):
    """Return every list's trials, with each stimulus described by its content and not its id."""
    stimuli = {
        stimulus["id"]: {
            **{key: stimulus[key] for key in ("photo", "category", "size", "condition")},
            **{key: stimulus[key] for key in ("box", "role", "donor")},
            "frames": [(frame["role"], frame["ms"]) for frame in stimulus["frames"]],
        }
        for name in ("stimuli.json", "other_stimuli.json")
        for stimulus in read_json(export_directory / name)
    }
    return [
        {"list": row["list"], "position": row["position"], **stimuli[row["stimulus"]]}
        for row in read_csv(export_directory / "trial_lists.csv")
    ]
