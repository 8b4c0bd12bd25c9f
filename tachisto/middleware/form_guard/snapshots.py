"""The signed hidden field that records what a form showed, and a three-way merge against it."""

from dataclasses import asdict, dataclass
from hashlib import sha256

from django.core import signing
from django.http import QueryDict

from tachisto.middleware.form_guard.parsing import Field, normalise_value

FIELD_NAME = "form_snapshot"
SALT = "tachisto.middleware.form_guard"
# The hashes of each field's default values, by the field's name.
Baseline = dict[str, list[str]]


@dataclass(frozen=True)
class Snapshot:
    nonce: str
    created_s: int
    user_id: int
    # PATH_INFO and QUERY_STRING of the GET request that renders the form.
    page_path: str
    page_query: str
    form_key: str
    baseline: Baseline
    # A form that creates an object overwrites nothing, so its defaults are free to change.
    is_creation: bool

    def sign(self) -> str:
        return signing.dumps(asdict(self), salt=SALT, compress=True)


@dataclass(frozen=True)
class Conflict:
    label: str
    saved_text: str
    # None if the user did not edit this field.
    posted_text: str | None


def read_snapshot(posted_data: QueryDict) -> Snapshot | None:
    try:
        return Snapshot(**signing.loads(posted_data.get(FIELD_NAME, ""), salt=SALT))
    except signing.BadSignature:
        return None


def hash_value(value: str) -> str:
    return sha256(value.encode()).hexdigest()[:12]


def hash_values(values: list[str]) -> list[str]:
    return sorted(map(hash_value, values))


def build_baseline(fields: dict[str, Field]) -> Baseline:
    return {name: hash_values(field.values) for name, field in fields.items()}


def get_posted_values(posted_data: QueryDict, name: str) -> list[str]:
    return [normalise_value(value) for value in posted_data.getlist(name)]


def list_edits(baseline: Baseline, posted_data: QueryDict) -> list[str]:
    """Return the non-empty posted values that the form did not show when it was rendered."""
    return [
        value
        for name, hashes in baseline.items()
        for value in get_posted_values(posted_data, name)
        if value and hash_value(value) not in hashes
    ]


def merge_edits(
    baseline: Baseline, current_fields: dict[str, Field], posted_data: QueryDict
) -> dict[str, list[str]]:
    """Return the values of each edited field, with the user's edits applied to `current_fields`."""
    merged_values = {}
    for name, field in current_fields.items():
        values, hashes = get_posted_values(posted_data, name), baseline.get(name, [])
        if hash_values(values) == hashes:
            continue
        if field.is_multiple:
            retained_values = [
                value
                for value in field.values
                if value in values or hash_value(value) not in hashes
            ]
            added_values = [
                value
                for value in values
                if hash_value(value) not in hashes and value not in retained_values
            ]
            merged_values[name] = retained_values + added_values
        elif name in posted_data:
            merged_values[name] = values
    return merged_values


def find_conflicts(
    baseline: Baseline, current_fields: dict[str, Field], posted_data: QueryDict
) -> list[Conflict]:
    """Return the fields that changed after `baseline`, and that `posted_data` would overwrite."""
    edits = merge_edits(baseline, current_fields, posted_data)
    conflicts = []
    for name, field in current_fields.items():
        values = get_posted_values(posted_data, name)
        current_hashes = hash_values(field.values)
        if current_hashes not in (baseline.get(name, current_hashes), hash_values(values)):
            posted_text = field.format_values(values) if name in edits else None
            conflicts.append(Conflict(field.label, field.format_values(field.values), posted_text))
    return conflicts
