"""Normalise category names, by rules of different strictness.

The rules differ on purpose. A more lenient rule would merge categories that are distinct in stored
studies, and a stricter one would split them, which changes targets and scores.
"""

import re

from psychophysics.scoring.words import normalise_level

SEPARATOR_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])")


def normalise_category(name: str) -> str:
    """Ignore case, separators between letters and decimal format. Signs and plurals count.

    Scoring uses this rule: `Teddy-Bear` is `teddy bear`, but `+45` is not `-45`.
    """
    return SEPARATOR_BETWEEN_LETTERS.sub("", normalise_level(name.strip()).lower())


def normalise_model_label(label: str) -> str:
    """Like `normalise_category`, but a model's `route_66` is also `route 66`."""
    return normalise_category(label.replace("_", " "))


def normalise_imported_name(name: str) -> str:
    """Ignore only case and decimal format, which vary between the files of one experiment."""
    return normalise_level(name).lower()


def normalise_category_case(name: str) -> str:
    """Ignore only case and outer whitespace: a data set may have both `hot dog` and `hotdog`."""
    return name.strip().casefold()
