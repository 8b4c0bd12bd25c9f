"""Read, validate and write design files."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from io import StringIO
from pathlib import Path
from typing import Any, get_args

import tomli_w
from pydantic import ValidationError

from psychophysics.csv_io import decode_text
from psychophysics.designs.schema import VERSION, Design, Experiment, TargetRules
from psychophysics.errors import UserError
from psychophysics.validation import format_key_path, format_validation_error

__all__ = [
    "BUILT_IN_DESIGNS",
    "Design",
    "dump_design",
    "parse_design",
    "parse_stored_design",
    "read_built_in_design",
    "read_design_toml",
]

BUILT_IN_DESIGNS = (*get_args(Experiment), "labelling")
MAX_CHARACTERS = 500_000
_NUMBER_COLUMN = re.compile(r"= \[\n((?: {4}[\d.]+,\n)+)\]")
# Keys whose value is a case-insensitive keyword.
_KEYWORDS = {"answers", "categories", "count", "format", "kind", "language"}
_NAMES_BY_LOWER_CASE = {name.lower(): name for name in BUILT_IN_DESIGNS}


def read_built_in_design(name: str) -> str:
    if name.lower() not in _NAMES_BY_LOWER_CASE:
        raise UserError(
            f"There is no design named {name!r}. Use one of: {', '.join(BUILT_IN_DESIGNS)}."
        )
    file = (
        files("psychophysics.designs") / "built_in" / f"{_NAMES_BY_LOWER_CASE[name.lower()]}.toml"
    )
    return file.read_text(encoding="utf-8")


def read_design_toml(name_or_path: str | Path) -> str:
    """Return the TOML of a built-in design or a file. Use `read_built_in_design` for web input."""
    if str(name_or_path).lower() in _NAMES_BY_LOWER_CASE:
        return read_built_in_design(str(name_or_path))
    try:
        with Path(name_or_path).expanduser().open("rb") as file:
            return decode_text(file.read(4 * MAX_CHARACTERS + 4), str(name_or_path))
    except OSError as error:
        raise UserError(
            f"Cannot read the design {str(name_or_path)!r}: {error.strerror}. "
            f"Give a TOML file or one of: {', '.join(BUILT_IN_DESIGNS)}."
        ) from error


def parse_design(design_toml: str) -> Design:
    """Validate a design, and fill in its inherited values and its frames' default parameters."""
    design_data = _validate_design(_apply_inheritance(_parse_toml(design_toml))).model_dump(
        exclude_none=True
    )
    for index, condition in enumerate(design_data["conditions"]):
        _fill_frame_defaults(
            condition, ("conditions", index), design_data["targets"]["whole_image"]
        )
    return _validate_design(design_data)


def dump_design(design: Design) -> str:
    """Return `design` as TOML with explicit defaults, so that a later release cannot change it."""
    design_data = _convert_integral_floats(design.model_dump(mode="json", exclude_none=True))
    design_toml = tomli_w.dumps(design_data, multiline_strings=True)
    return _NUMBER_COLUMN.sub(lambda match: f"= [{' '.join(match[1].split())[:-1]}]", design_toml)


@lru_cache(maxsize=64)
def parse_stored_design(design_toml: str) -> Design:
    """Parse a study's stored design, without loading the plugins that rendered its frames."""
    if not design_toml:
        return Design.model_construct(conditions=(), targets=TargetRules(sizes=()))
    return _validate_design(_apply_inheritance(_parse_toml(design_toml)))


def _parse_toml(design_toml: str) -> dict[str, Any]:
    if len(design_toml) > MAX_CHARACTERS:
        raise UserError(f"The design has more than {MAX_CHARACTERS:,} characters. Shorten it.")
    try:
        design_data = tomllib.loads(
            StringIO(design_toml.removeprefix("\ufeff"), newline=None).read()
        )
    except ValueError as error:
        raise UserError(f"The design is not valid TOML: {error}. Correct that line.") from error
    except RecursionError as error:
        raise UserError("The design nests lists or tables too deeply. Flatten it.") from error
    if isinstance(version := design_data.get("version"), int) and version > VERSION:
        raise UserError(
            f"The design has version {version}, and this release reads up to {VERSION}. "
            "Upgrade Tachisto."
        )
    for table in (
        design_data,
        *(value for value in design_data.values() if isinstance(value, dict)),
    ):
        for key in _KEYWORDS & table.keys():
            if isinstance(table[key], str):
                table[key] = table[key].lower()
    return design_data


def _apply_inheritance(design_data: dict[str, Any]) -> dict[str, Any]:
    """Merge a design into the built-in design that it `extends`, key by key within each section."""
    if "extends" not in design_data:
        return design_data
    merged_data = _parse_toml(read_built_in_design(str(design_data.pop("extends"))))
    if "conditions" in design_data:
        # With other conditions it is no longer the paper's experiment.
        merged_data.pop("experiment", None)
        merged_data.pop("title")
    for key, value in design_data.items():
        are_both_tables = isinstance(value, dict) and isinstance(merged_data.get(key), dict)
        merged_data[key] = merged_data[key] | value if are_both_tables else value
    return merged_data


def _validate_design(design_data: dict[str, Any]) -> Design:
    try:
        return Design.model_validate(design_data)
    except ValidationError as error:
        message = format_validation_error(error, Design, extra_keys=["extends"])
        raise UserError(f"In the design, {message}") from error


def _fill_frame_defaults(
    condition: dict[str, Any], path: tuple[str, int], is_whole_image: bool
) -> None:
    from psychophysics.stimuli.repertoire import get_manipulation

    donor_kinds = set()
    for index, frame in enumerate(condition["frames"]):
        frame_path = (*path, "frames", index)
        try:
            manipulation = get_manipulation(frame["show"])
        except UserError as error:
            raise UserError(
                f"In the design, {format_key_path([*frame_path, 'show'])}: {error}"
            ) from error
        if is_whole_image and manipulation.needs_box:
            raise UserError(
                f"In the design, {format_key_path(frame_path)} shows {frame['show']!r}, "
                "which needs a box. Use another `show`, or remove targets.whole_image."
            )
        parameters = {key: frame[key] for key in frame if key not in ("show", "ms", "role")}
        try:
            frame |= manipulation.parameters(**parameters).model_dump(
                mode="json", exclude_none=True
            )
        except ValidationError as error:
            message = format_validation_error(
                error,
                manipulation.parameters,
                parent_path=frame_path,
                extra_keys=["show", "ms", "role"],
            )
            raise UserError(f"In the design, {message}") from error
        frame.setdefault("role", manipulation.role)
        donor_kinds.add(manipulation.donor)
    if len(donor_kinds - {None}) > 1:
        raise UserError(
            f"In the design, {format_key_path(path)} needs two donors. Split it in two."
        )
    if not any(frame["role"] == "image" for frame in condition["frames"]):
        raise UserError(
            f"In the design, {format_key_path(path)} has no image to name. "
            'Add a frame such as "full", or give one role = "image".'
        )


def _convert_integral_floats(value: Any) -> Any:
    """Convert integral floats to integers recursively, so that 200.0 is written as 200."""
    if isinstance(value, dict):
        return {key: _convert_integral_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_convert_integral_floats(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
