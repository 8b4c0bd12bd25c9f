"""A design's `[response]` section, and the check that a forced choice has every label."""

import json
import re
from collections import Counter
from collections.abc import Collection
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from psychophysics.errors import UserError
from psychophysics.scoring.category_names import normalise_category_case
from psychophysics.scoring.languages import get_language
from psychophysics.scoring.synonyms import translate_category
from psychophysics.text_formatting import MAX_LISTED_NAMES

CATEGORY_LANGUAGE = "en"
WORD_PATTERN = re.compile(r"[^\W\d_]+")

Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class Response(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    labels: dict[str, Label] = Field({}, description="The button text for each category.")

    def find_label(self, category: str) -> str | None:
        """Return the entry of `labels` for `category`, ignoring letter case."""
        key = normalise_category_case(category)
        return self.labels.get(category) or next(
            (label for name, label in self.labels.items() if normalise_category_case(name) == key),
            None,
        )

    def get_label(self, category: str, language: str) -> str:
        return self.find_label(category) or translate_category(category, language)

    def check_labels(self, categories: Collection[str], language: str) -> None:
        """Raise `UserError` unless each of `categories` has a distinct label in `language`."""
        unlabelled_categories = sorted(
            category
            for category in categories
            if not self.find_label(category) and not _has_built_in_name(category, language)
        )
        if (
            language != CATEGORY_LANGUAGE
            and unlabelled_categories
            and not _has_localised_names(categories, language)
        ):
            listed_categories = unlabelled_categories[:MAX_LISTED_NAMES]
            entries = ", ".join(
                f'{json.dumps(name, ensure_ascii=False)} = "…"' for name in listed_categories
            )
            raise UserError(
                f"procedure.language is {language!r}, and {len(unlabelled_categories)} of the "
                f"forced choice's {len(categories)} categories have no label in it. "
                "Give each its button text in "
                f"the design, under [response]: labels = {{ {entries} }}"
            )
        label_counts = Counter(
            self.get_label(category, language).casefold() for category in categories
        )
        for label, count in label_counts.items():
            if count > 1:
                raise UserError(
                    f"{count} categories of the forced choice have the label {label!r}. "
                    "Give each its own in the design's response.labels."
                )


def _has_built_in_name(category: str, language: str) -> bool:
    key = category.lower()
    return translate_category(key, language) != key


def _has_localised_names(categories: Collection[str], language: str) -> bool:
    """Return whether the data set names its categories in `language`, so they need no labels.

    Languages share words (`Keyboard`, `Bus`), so this holds only if every name is a word of
    `language` and some name is no English word.
    """
    words = WORD_PATTERN.findall(" ".join(categories).lower())
    return _is_in_vocabulary(words, language) and not _is_in_vocabulary(words, CATEGORY_LANGUAGE)


def _is_in_vocabulary(words: list[str], language: str) -> bool:
    return not any(map(get_language(language).may_be_typo, words))
