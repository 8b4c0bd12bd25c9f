"""The default words for each category of a study, before labels, synonym lists and decisions."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from psychophysics.scoring.category_names import normalise_category
from psychophysics.scoring.synonyms import list_built_in_synonyms, translate_category
from psychophysics.scoring.word_index import WordIndex
from psychophysics.scoring.words import list_short_names, parse_word, strip_qualifier

MIN_HEAD_LETTERS = 3
# A list of names or a code, such as `tench, Tinca tinca` or `level 2 easy`, has no head word.
NOT_A_COMPOUND = re.compile(r"[,;/|&+\d]")


class CategoryIndex:
    """Find the categories that a word matches, given (word, category) pairs."""

    def __init__(self, pairs: Iterable[tuple[str, str]], language: str) -> None:
        self.language = language
        self._categories: defaultdict[str, set[str]] = defaultdict(set)
        texts = []
        for text, category in pairs:
            self._categories[parse_word(text, language).normalised].add(category)
            texts.append(text)
        self._index = WordIndex(texts, language)
        self.find_categories = lru_cache(maxsize=2**14)(self._find_categories)

    def _find_categories(self, text: str, allow_typos: bool = False) -> frozenset[str]:
        word = parse_word(text, self.language)
        matches = self._index.find_exact_or_plural(word)
        if allow_typos and not matches:
            matches = self._index.find_misspelled(word)
        return frozenset().union(*(self._categories[match.normalised] for match in matches))


class Vocabulary:
    """Category names, head words and built-in synonyms, omitting the ambiguous ones."""

    def __init__(self, categories: frozenset[str], language: str) -> None:
        self.language = language
        self.categories = categories
        names = [
            (name, category) for category in categories for name in self._list_all_names(category)
        ]
        heads = [
            (head, category) for category in categories for head in self._list_head_words(category)
        ]
        endings = [
            (ending, category) for category in categories for ending in self._list_endings(category)
        ]
        synonym_pairs = [
            (word, category)
            for category in categories
            for word in list_built_in_synonyms(category, language)
        ]
        self.candidate_pairs = (*names, *heads, *synonym_pairs)
        self.name_index = CategoryIndex(names, language)
        self._head_index = CategoryIndex([*names, *heads, *endings], language)
        self._built_in_index = CategoryIndex(synonym_pairs, language)
        self.normalised_names = {parse_word(name, language).normalised for name, _ in names}
        self.normalised_categories = set(map(normalise_category, categories))

    def list_full_names(self, category: str) -> list[str]:
        """List the data set's name of `category`, and its name in the study's language."""
        return [category, translate_category(category, self.language)]

    def list_names(self, category: str) -> list[str]:
        """List the full names, and each short name (`bat` for `bat_(animal)`) that is unique."""
        return self.list_full_names(category) + [
            name
            for name in list_short_names(category)
            if self.name_index.find_categories(name) <= {category}
        ]

    def list_synonyms(self, category: str) -> list[str]:
        """List the head words and built-in synonyms that count for `category`."""
        words = [*self._list_head_words(category), *list_built_in_synonyms(category, self.language)]
        return [word for word in words if not self._is_ambiguous(word, category)]

    def _is_ambiguous(self, word: str, category: str) -> bool:
        """Return whether `word` is a name or head word, and matches more than `category`."""
        matching_categories = self._head_index.find_categories(word)
        return bool(
            matching_categories
            and (matching_categories | self._built_in_index.find_categories(word)) - {category}
        )

    def _list_all_names(self, category: str) -> list[str]:
        return [*self.list_full_names(category), *list_short_names(category)]

    def _list_head_words(self, category: str) -> list[str]:
        """List head words: `sign` for `stop sign`; the synonym `Schläger` for `Tennisschläger`."""
        text = strip_qualifier(translate_category(category, self.language))
        if NOT_A_COMPOUND.search(text):
            return []
        name = parse_word(text, self.language)
        head = parse_word(name.language.find_head(name.tokens), self.language)
        heads = [head.text] if len(head.letters) >= MIN_HEAD_LETTERS else []
        return [
            *([] if head.is_non_answer else heads),
            *(
                word
                for word in list_built_in_synonyms(category, self.language)
                if name.letters.endswith(word.lower())
            ),
        ]

    def _list_endings(self, category: str) -> list[str]:
        name = parse_word(strip_qualifier(category), self.language)
        return name.language.list_compound_endings(name.tokens)


@lru_cache(maxsize=8)
def get_category_index(pairs: tuple[tuple[str, str], ...], language: str) -> CategoryIndex:
    return CategoryIndex(pairs, language)


@lru_cache(maxsize=32)
def get_vocabulary(categories: frozenset[str], language: str) -> Vocabulary:
    return Vocabulary(categories, language)
