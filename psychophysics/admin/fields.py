"""Form fields and error handling shared by the data set and study forms."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO
from typing import Any

from django import forms

from psychophysics.errors import UserError


@contextmanager
def convert_to_validation_error() -> Iterator[None]:
    """Re-raise a `UserError` as a `ValidationError`, which the form shows at the field."""
    try:
        yield
    except UserError as error:
        raise forms.ValidationError(str(error)) from error


class DesignField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        widget = forms.Textarea({"rows": 26, "spellcheck": "false"})
        super().__init__(widget=widget, strip=False, label="Design file", **options)

    def to_python(self, value: Any) -> str:
        return StringIO(super().to_python(value), newline=None).read()
