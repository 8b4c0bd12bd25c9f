"""Find the POST forms of an HTML page, and the default values of their editable fields."""

import re
from collections import Counter
from dataclasses import dataclass, field
from html.parser import HTMLParser

FORM_ELEMENT = re.compile(r"<form\b.*?</form>", re.DOTALL | re.IGNORECASE)
# Inputs that the user cannot edit, or whose values must never be sent back in a page.
IGNORED_INPUT_TYPES = {"hidden", "submit", "button", "reset", "image", "file", "password"}


@dataclass
class Field:
    label: str
    # True for checkboxes and multiple selects, which post nothing when nothing is selected.
    is_multiple: bool = False
    values: list[str] = field(default_factory=list)
    value_labels: dict[str, str] = field(default_factory=dict)

    def format_values(self, values: list[str]) -> str:
        return ", ".join(self.value_labels.get(value, value) for value in values)


@dataclass(frozen=True)
class Form:
    # The `action` attribute and the form's index among those with that action.
    key: str
    # The offset in the page just after the <form> start tag.
    content_offset: int
    fields: dict[str, Field]


def normalise_value(value: str) -> str:
    """Undo what differs between a default value in HTML and the same value when posted."""
    return value.replace("\r\n", "\n").removeprefix("\n")


def find_post_forms(html: str) -> list[Form]:
    forms = []
    action_counts: Counter[str] = Counter()
    for match in FORM_ELEMENT.finditer(html):
        parser = _FormParser()
        parser.feed(match[0])
        if parser.form_attributes.get("method", "").lower() == "post":
            action = parser.form_attributes.get("action", "")
            key = f"{action} {action_counts[action]}"
            action_counts[action] += 1
            forms.append(Form(key, match.start() + parser.start_tag_length, parser.fields))
    return forms


class _FormParser(HTMLParser):
    """Parses one <form> element whose labels come before their fields or contain them."""

    def __init__(self) -> None:
        super().__init__()
        self.form_attributes: dict[str, str] = {}
        self.start_tag_length = 0
        self.fields: dict[str, Field] = {}
        self._text = ""
        self._pending_label = ""
        self._field: Field | None = None
        self._attributes: dict[str, str] = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag == "form":
            self.form_attributes = attributes
            self.start_tag_length = len(self.get_starttag_text() or "")
        elif tag in ("label", "legend"):
            self._text, self._field = "", None
        elif tag in ("input", "select", "textarea"):
            self._add_control(tag, attributes)
        elif tag == "option":
            self._text, self._attributes = "", attributes

    def _add_control(self, tag: str, attributes: dict[str, str]) -> None:
        name, input_type = attributes.get("name"), attributes.get("type")
        self._field = None
        if not name or input_type in IGNORED_INPUT_TYPES or "disabled" in attributes:
            return
        label = self._pending_label or name.replace("_", " ").strip().capitalize()
        is_multiple = input_type == "checkbox" or "multiple" in attributes
        self._field = self.fields.setdefault(name, Field(label, is_multiple))
        self._text, self._pending_label, self._attributes = "", "", attributes
        if input_type in ("checkbox", "radio"):
            if "checked" in attributes:
                self._field.values.append(attributes.get("value", "on"))
        elif tag == "input":
            self._field.values.append(attributes.get("value", ""))

    def handle_data(self, data: str) -> None:
        self._text += data

    def handle_endtag(self, tag: str) -> None:
        text = " ".join(self._text.split())
        if tag in ("label", "legend") and self._field is None:
            self._pending_label = text.rstrip(":* ")
        elif self._field is None:
            return
        elif tag == "label" and self._attributes.get("type") in ("checkbox", "radio"):
            self._field.value_labels[self._attributes.get("value", "on")] = text
        elif tag == "textarea":
            self._field.values.append(normalise_value(self._text))
        elif tag == "option":
            value = self._attributes.get("value", text)
            self._field.value_labels[value] = text
            if "selected" in self._attributes:
                self._field.values.append(value)
