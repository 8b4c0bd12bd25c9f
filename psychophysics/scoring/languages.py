"""Language rules for scoring: articles, non-answers, plurals and the dictionary."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from itertools import pairwise

from psychophysics.scoring.spelling import ENGLISH, GERMAN, Orthography

# `salt and pepper` and `not animal` do not have the head word `pepper` or `animal`.
CONNECTIVES = frozenset({"and", "or", "no", "non", "not", "und", "oder", "kein", "keine", "nicht"})


class Language:
    """Default rules: ignore case, spacing and punctuation, and typos if there is a dictionary."""

    articles: frozenset[str] = frozenset()
    # Ways to say "don't know", in lower case and without spaces or punctuation.
    non_answers = frozenset({"", "idk", "dontknow", "idontknow", "na"})
    orthography = Orthography()
    # Words that end a phrase's first noun, as in `chest of drawers`. None if the head is unknown.
    prepositions: frozenset[str] | None = None

    def __init__(self, code: str) -> None:
        self.code = code

    def normalise_spelling(self, text: str) -> str:
        """Normalise the case of `text`, and in subclasses its diacritics."""
        return text.casefold()

    def list_plurals(self, noun: str) -> set[str]:
        """Return every candidate plural form of the lower-case `noun`."""
        return set()

    def is_valid_plural(self, plural: str, singular: str) -> bool:
        """Return whether the candidate form `plural` is a valid plural of `singular`."""
        return True

    def find_head(self, tokens: tuple[str, ...]) -> str:
        """Return the head word of a phrase, or "" for a single word."""
        if self.prepositions is None or len(tokens) < 2 or not CONNECTIVES.isdisjoint(tokens):
            return ""
        return next(
            (token for token, next_token in pairwise(tokens) if next_token in self.prepositions),
            tokens[-1],
        )

    def list_compound_endings(self, tokens: tuple[str, ...]) -> list[str]:
        """List the candidate heads of a closed compound, such as `bag` in `handbag`."""
        return []

    def may_be_typo(self, word: str) -> bool:
        """Return whether `word` may be corrected: there is a dictionary, and it lacks `word`."""
        dictionary = self.load_dictionary()
        return dictionary is not None and not any(
            dictionary.get(form) for form in (word, word.capitalize())
        )

    def load_dictionary(self) -> Mapping[str, str] | None:
        """Return a map from word to lemma. It loads lazily, since most answers do not need it."""
        from simplemma.strategies.dictionaries import dictionary_factory as dictionaries

        if self.code not in dictionaries.SUPPORTED_LANGUAGES:
            return None
        return dictionaries.DEFAULT_DICTIONARY_FACTORY.get_dictionary(self.code)


class English(Language):
    """English rules. Plurals use suffix rules: a lemmatiser would reduce `bowling` to `bowl`."""

    articles = frozenset({"a", "an", "the", "some"})
    orthography = ENGLISH
    prepositions = frozenset({"of", "in", "on", "with", "for", "at"})
    non_answers = Language.non_answers | {
        *("donotknow", "idonotknow", "dunno", "idunno", "dk", "noidea", "ihavenoidea", "noclue"),
        *("notsure", "imnotsure", "unsure", "unknown", "unclear", "nothing", "none", "skip"),
        *("didntsee", "didntseeit", "ididntsee", "ididntseeit", "missedit", "imissedit"),
        *("canttell", "icanttell", "cantsee", "couldntsee", "couldnttell"),
    }
    plural_rules = (
        ("(?<!s)$", "s"),
        ("(s|x|z|ch|sh|o)$", r"\1es"),
        ("([^aeiou])y$", r"\1ies"),
        ("(kni|wi|li)fe$", r"\1ves"),
        ("(l|ea|oa|oo|ar|ie)f$", r"\1ves"),
        ("([ml])ouse$", r"\1ice"),
        ("man$", "men"),
        ("(cact|fung|octop|hippopotam)us$", r"\1i"),
        ("^bus$", "busses"),
        ("child$", "children"),
        ("foot$", "feet"),
        ("goose$", "geese"),
        ("^ox$", "oxen"),
        ("person$", "people"),
        ("tooth$", "teeth"),
    )
    plural_patterns = tuple((re.compile(ending), plural) for ending, plural in plural_rules)
    # No pattern but the first matches a noun with another ending, which spares 14 searches.
    irregular_endings = (
        *("s", "x", "z", "ch", "sh", "o", "y", "f", "fe", "se"),
        *("man", "child", "foot", "person", "tooth"),
    )

    def normalise_spelling(self, text: str) -> str:
        if text.isascii():
            return text.lower()
        return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))

    def list_plurals(self, noun: str) -> set[str]:
        if not noun.endswith(self.irregular_endings):
            return {noun + "s"}
        return {
            ending.sub(plural, noun)
            for ending, plural in self.plural_patterns
            if ending.search(noun)
        }

    def list_compound_endings(self, tokens: tuple[str, ...]) -> list[str]:
        # With a modifier of at least four letters, `wombat` and `design` are not compounds.
        word = tokens[0] if len(tokens) == 1 else ""
        return [word[index:] for index in range(max(4, len(word) - 12), len(word) - 2)]


class German(Language):
    """German rules. The dictionary validates plurals, so `Küchen` does not match `Kuchen`."""

    articles = frozenset(
        {"der", "die", "das", "den", "dem", "ein", "eine", "einen", "einem", "einer"}
    )
    non_answers = Language.non_answers | {
        *("weissnicht", "weissichnicht", "ichweissnicht", "ichweissesnicht", "keineahnung", "ka"),
        *("kp", "keinplan", "nichts", "unbekannt", "unklar", "nichterkannt", "nichtgesehen"),
    }
    orthography = GERMAN
    prepositions = frozenset({"mit", "aus", "von", "für", "im", "am"})
    umlauts = str.maketrans("aou", "äöü")
    umlaut_digraphs = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})

    def normalise_spelling(self, text: str) -> str:
        return text.casefold().translate(self.umlaut_digraphs)

    def list_plurals(self, noun: str) -> set[str]:
        umlaut_form = re.sub(
            "(a+|o|u)(?=u?[^aou]*$)",
            lambda vowel: vowel[0][0].translate(self.umlauts),
            noun,
            count=1,
        )
        suffixed_forms = {noun + ending for ending in ("e", "en", "n", "er", "s", "se", "nen")}
        loanword_form = re.sub("(a|um|us|o)$", "en", noun)
        return (
            suffixed_forms | {loanword_form, umlaut_form, umlaut_form + "e", umlaut_form + "er"}
        ) - {noun}

    def is_valid_plural(self, plural: str, singular: str) -> bool:
        dictionary = self.load_dictionary() or {}
        lemma = dictionary.get(plural.capitalize())
        if lemma is None:
            # A short word that the dictionary lacks is a typo; a long one is a compound.
            return len(singular) >= 5 and self.may_be_typo(plural)
        return self.normalise_spelling(lemma) == self.normalise_spelling(singular)


@cache
def get_language(code: str) -> Language:
    """Return the rules for a language `code` such as `en` or `de-AT`."""
    code = re.split("[-_]", code.lower())[0]
    return {"en": English, "de": German}.get(code, Language)(code)
