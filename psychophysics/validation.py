"""Format a pydantic error as one line that names the invalid key."""

from collections.abc import Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

KeyPath = Sequence[str | int]


def format_validation_error(
    error: ValidationError,
    model: type[BaseModel] | None = None,
    *,
    parent_path: KeyPath = (),
    extra_keys: Sequence[str] = (),
    root_name: str = "",
) -> str:
    """Describe the first problem of `error`.

    With `model`, the result is a sentence for hand-written input, with the value and the valid
    keys. `parent_path` is the path to `model`, and `extra_keys` are valid besides its fields.
    Without `model`, it is `path: message`, which never repeats the input. `root_name` replaces an
    empty path.
    """
    if model is None:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or root_name
        return f"{location}: {first_error['msg']}" if location else first_error["msg"]
    # A misspelt key also causes a missing-key error, which is the less informative of the two.
    error_details = sorted(
        error.errors(), key=lambda error_detail: error_detail["type"] != "extra_forbidden"
    )
    first_error = error_details[0]
    path, parent_model = _resolve_location(first_error["loc"], model)
    key = format_key_path([*parent_path, *path])
    if first_error["type"] == "extra_forbidden":
        allowed_keys = [*(extra_keys if parent_model is model else ()), *parent_model.model_fields]
        return f"{key} is not a key. Use one of: {', '.join(allowed_keys)}."
    if first_error["type"] == "missing":
        return f"{key} is missing. Add it."
    if first_error["type"] == "value_error":
        reason = str(first_error["ctx"]["error"]).rstrip(".")
        return f"{key}: {reason}." if key else f"{reason}."
    # A key with a union type has one error for each member of the union.
    expectations = dict.fromkeys(
        _describe_expectation(error_detail)
        for error_detail in error_details
        if _resolve_location(error_detail["loc"], model)[0] == path
    )
    return f"{key} is {first_error['input']!r:.60}, but should {', or '.join(expectations)}."


def format_key_path(path: KeyPath) -> str:
    """Format `path` with 1-based indices, as in `conditions[2].frames[1].ms`."""
    return "".join(
        f"[{component + 1}]" if isinstance(component, int) else f".{component}"
        for component in path
    ).lstrip(".")


def _describe_expectation(error_detail: Any) -> str:
    if error_detail["type"] in ("model_type", "dict_type"):
        return "be a table of keys"
    if error_detail["type"] in ("tuple_type", "list_type"):
        return "be a list in [ ]"
    expectation: str = (
        error_detail["msg"].partition("should ")[2] or f"change ({error_detail['msg']})"
    )
    return expectation.partition(", unable to")[0].partition(" after validation")[0]


def _resolve_location(
    location: KeyPath, model: type[BaseModel]
) -> tuple[list[str | int], type[BaseModel]]:
    """Return the keys in `location` without pydantic's union tags, and the last key's model."""
    path: list[str | int] = []
    nested_model: type[BaseModel] | None = model
    for component in location:
        if isinstance(component, int) or component.isdigit():
            path.append(component)
        elif nested_model:
            path.append(component)
            model = nested_model
            nested_model = (
                _find_nested_model(model.model_fields[component].annotation)
                if component in model.model_fields
                else None
            )
    return path, model


def _find_nested_model(annotation: Any) -> type[BaseModel] | None:
    if get_args(annotation):
        return next(filter(None, map(_find_nested_model, get_args(annotation))), None)
    return (
        annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    )
