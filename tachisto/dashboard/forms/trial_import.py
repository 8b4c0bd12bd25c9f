"""The form that uploads trials collected elsewhere."""

from typing import Any

from django import forms

from psychophysics.csv_io import MAX_TABLE_BYTES

MAPPING_PREFIX = "map_"


# A mapping's value for "no column". An empty one means the column that was detected.
NO_COLUMN = "-"


class MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class MultipleFileField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[tuple[str, bytes]]:
        clean_file = super().clean
        files = [clean_file(file, initial) for file in data or [None]]
        return [(file.name, file.read(MAX_TABLE_BYTES + 1)) for file in files]


class CommaSeparatedField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return [name for token in super().clean(value).split(",") if (name := token.strip())]


class LineSeparatedField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class TrialImportForm(forms.Form):
    files = MultipleFileField(widget=MultipleFileInput)  # type: ignore[assignment]
    slug = forms.SlugField(
        label="Study",
        max_length=50,
        widget=forms.TextInput({"list": "studies", "autocomplete": "off"}),
        help_text="A new name, or a study that these trials should join.",
    )
    models = CommaSeparatedField(
        required=False,
        label="Observers that are models",
        help_text="Separated by commas. Without a kind column, every other observer is human.",
    )
    skip = CommaSeparatedField(required=False, label="Observers to skip")
    condition = forms.CharField(
        required=False, max_length=100, help_text="Overrides the condition of every trial."
    )
    group = forms.CharField(
        required=False,
        max_length=100,
        help_text="Each participant group is analysed separately. The default is “imported”.",
    )
    where = LineSeparatedField(
        required=False,
        label="Rows to keep",
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
        help_text="One filter per line, such as block=2,3 or phase!=training.",
    )
    language = forms.ChoiceField(
        required=False,
        label="Language of the answers",
        choices=[("", "The study's, or English"), ("en", "English"), ("de", "German")],
    )
    overlap = forms.ChoiceField(
        required=False,
        label="If an observer of that name already has trials",
        choices=[
            ("", "Stop with an error"),
            ("replace", "Replace the earlier trials"),
            ("add", "Add these as a further session"),
            ("separate", "Import these as a separate observer"),
        ],
    )

    def get_options(self) -> dict[str, Any]:
        """Return the arguments of `import_trials`, with the preview's mapping."""
        mapping = [
            f"{name.removeprefix(MAPPING_PREFIX)}={'' if column == NO_COLUMN else column}"
            for name, column in self.data.items()
            if name.startswith(MAPPING_PREFIX) and column
        ]
        overlap = self.cleaned_data.get("overlap") or "refuse"
        return {**self.cleaned_data, "overlap": overlap, "mapping": mapping}
