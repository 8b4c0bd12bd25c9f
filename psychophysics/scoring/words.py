"""Parse typed text into normalised words for comparison."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache

from psychophysics.scoring.languages import Language, get_language

APOSTROPHES = str.maketrans("", "", "'’‘`´")
DECIMAL = re.compile(r"-?\d+[.,]\d+")
NON_ALPHANUMERIC = re.compile(r"[^a-z0-9 ]")
QUALIFIER = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
NAME_SEPARATOR = re.compile(r",(?!\d)")


@dataclass(frozen=True, eq=False)
class Word:
    """An answer or a key's word. It may be a phrase, such as `stop sign`."""

    language: Language
    tokens: tuple[str, ...]  # lower case, without punctuation or a leading article
    text: str  # the tokens with spaces, for display
    letters: str  # the tokens without spaces
    normalised: str  # equal for two spellings of one word
    normalised_with_article: str  # with the article, which may be a stray space: `a pple`

    @cached_property
    def is_non_answer(self) -> bool:
        return self.normalised in self.language.non_answers

    @cached_property
    def plurals(self) -> dict[str, str]:
        """Map the normalised form of each candidate plural to its letters."""
        return {
            self.language.normalise_spelling(form): form
            for form in self.language.list_plurals(self.letters)
        }

    @property
    def variant_key(self) -> str:
        return self.language.orthography.get_variant_key(self.normalised)

    @cached_property
    def phonetic_key(self) -> str:
        return self.language.orthography.get_phonetic_key(self.normalised)

    def is_plural_of(self, other_word: Word) -> bool:
        plural = other_word.plurals.get(self.normalised)
        return plural is not None and self.language.is_valid_plural(plural, other_word.letters)

    def differs_only_in_number(self, other_word: Word) -> bool:
        return self.is_plural_of(other_word) or other_word.is_plural_of(self)

    @cached_property
    def tokens_in_dictionary(self) -> tuple[bool, ...]:
        return tuple(not self.language.may_be_typo(token) for token in self.tokens)

    def may_be_typo_of(self, other_word: Word) -> bool:
        """Return whether this may be a typo of `other_word`. Dictionary words are not corrected."""
        if _extract_digits(other_word) and _extract_digits(self) != _extract_digits(other_word):
            return False
        if len(self.tokens) != len(other_word.tokens):
            return not all(self.tokens_in_dictionary)
        return not all(self.tokens_in_dictionary) and not any(
            is_in_dictionary
            and typed_token != intended_token
            and typed_token not in self.language.list_plurals(intended_token)
            for typed_token, intended_token, is_in_dictionary in zip(
                self.tokens, other_word.tokens, self.tokens_in_dictionary, strict=True
            )
        )


@lru_cache(maxsize=2**16)
def parse_word(text: str, language: str) -> Word:
    rules = get_language(language)
    lowercase_text = unicodedata.normalize("NFKC", text.translate(APOSTROPHES)).lower()
    all_tokens = NON_ALPHANUMERIC.sub(_replace_separator, lowercase_text).split()
    tokens = (
        all_tokens[1:] if len(all_tokens) > 1 and all_tokens[0] in rules.articles else all_tokens
    )
    letters = "".join(tokens)
    return Word(
        rules,
        tuple(tokens),
        " ".join(tokens),
        letters,
        rules.normalise_spelling(letters),
        rules.normalise_spelling("".join(all_tokens)),
    )


def normalise_level(name: str) -> str:
    """Normalise a decimal level name, so that 0, 0.0 and 0,00 are equal."""
    return name.replace(",", ".").rstrip("0").rstrip(".") if DECIMAL.fullmatch(name) else name


def strip_qualifier(category: str) -> str:
    """Return `bat` for `bat_(animal)`, and any name without a qualifier as it is."""
    unqualified_name, qualifier_count = QUALIFIER.subn(" ", category)
    return unqualified_name.strip(" _") or category if qualifier_count else category


def list_short_names(category: str) -> list[str]:
    """List `bat` for `bat_(animal)`, both names in `tabby, tabby cat`, and none for `dog`."""
    names = (name.strip(" _") for name in NAME_SEPARATOR.split(strip_qualifier(category)))
    return [name for name in names if name and name != category]


def _extract_digits(word: Word) -> str:
    return "".join(filter(str.isdigit, word.letters))


def _replace_separator(match: re.Match[str]) -> str:
    """Keep letters, their marks, digits, and pictographs such as emoji. The rest become spaces."""
    unicode_category = unicodedata.category(match[0])
    return match[0] if unicode_category[0] in "LMN" or unicode_category == "So" else " "
