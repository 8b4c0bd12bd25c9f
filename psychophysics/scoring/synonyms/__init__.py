"""Built-in names for the 55 categories."""

import tomllib
from functools import cache
from importlib.resources import files

from psychophysics.scoring.languages import get_language
from psychophysics.scoring.words import QUALIFIER, parse_word, strip_qualifier

# The categories whose built-in sense each qualifier confirms. Any other qualifier may change the
# sense, as in `mouse_(animal)`, or narrow it, as in `bird_(duck)`.
CATEGORIES_BY_QUALIFIER = {
    "animal": {"bird", "cow", "dog", "horse", "sheep"},
    "automobile": {"car"},
    "clothing": {"tie"},
    "computer": {"mouse"},
    "computer equipment": {"mouse"},
    "container": {"bottle", "bowl", "cup", "vase"},
    "cutlery": {"fork", "knife", "spoon"},
    "food": {"apple", "banana", "cake", "carrot", "donut", "orange"},
    "fruit": {"apple", "banana", "orange"},
    "furniture": {"bench", "chair"},
    "railroad vehicle": {"train"},
    "toy": {"frisbee", "kite"},
    "utensil": {"fork", "knife", "spoon"},
    "vegetable": {"carrot"},
    "vehicle": {"airplane", "bicycle", "boat", "bus", "car", "motorcycle", "train", "truck"},
}


def translate_category(category: str, language: str) -> str:
    """Return the name of `category` in `language`, or `category` if it is not one of the 55."""
    return (_get_entry(category, language) or [category])[0]


def list_built_in_synonyms(category: str, language: str) -> list[str]:
    """List other words for `category`. `dog_(animal)` gets the name and the synonyms of `dog`."""
    qualifier = parse_word(" ".join(QUALIFIER.findall(category)), "en").text
    unqualified_name = strip_qualifier(category).lower()
    if unqualified_name in CATEGORIES_BY_QUALIFIER.get(qualifier, ()):
        return list(_get_entry(unqualified_name, language))
    return _get_entry(category, language)[1:]


def _get_entry(category: str, language: str) -> list[str]:
    return _load_names(language).get(category.lower().replace("_", " "), [])


@cache
def _load_names(language: str) -> dict[str, list[str]]:
    file = files(__name__) / f"{get_language(language).code}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}
