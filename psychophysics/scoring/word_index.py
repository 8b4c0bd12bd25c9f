"""Index words for exact, plural and approximate lookup, without a linear scan in Python."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from rapidfuzz.distance import OSA

from psychophysics.scoring.edit_index import EditIndex
from psychophysics.scoring.words import Word, parse_word

MIN_LETTERS_FOR_ONE_TYPO = 5
MIN_LETTERS_FOR_TWO_TYPOS = 9
# A phonetic key of this length may be one edit away from the answer's.
MIN_LETTERS_FOR_PHONETIC_EDIT = 7


class WordIndex:
    """A set of words. Each lookup table is built on first use."""

    def __init__(self, texts: Iterable[str], language: str) -> None:
        self.language = language
        words = (parse_word(text, language) for text in sorted(texts))
        self.words = list({word.normalised: word for word in words if word.normalised}.values())
        self._by_spelling = {
            spelling: word
            for word in self.words
            for spelling in (word.normalised_with_article, word.normalised)
        }

    def find_exact(self, answer: Word) -> list[Word]:
        word = self._by_spelling.get(answer.normalised) or self._by_spelling.get(
            answer.normalised_with_article
        )
        return [word] if word else []

    def find_plurals(self, answer: Word) -> list[Word]:
        """List the words that differ from `answer` only in number."""
        singulars = self._by_plural.get(answer.normalised, [])
        plurals = filter(None, map(self._by_spelling.get, sorted(answer.plurals)))
        return [word for word in (*singulars, *plurals) if answer.differs_only_in_number(word)]

    def find_exact_or_plural(self, answer: Word) -> list[Word]:
        return self.find_exact(answer) + self.find_plurals(answer)

    def find_misspelled(self, answer: Word) -> list[Word]:
        """List the words of which `answer` is a variant spelling, a typo or a phonetic spelling."""
        if not self.words:
            return []
        variants = self._find_variants(answer)
        if all(answer.tokens_in_dictionary):
            return variants
        spellings, typo_words = self._typo_candidates
        phonetic_keys, phonetic_words = self._phonetic_candidates
        typos = [typo_words[index] for index in spellings.find_within_distance(answer.letters, 2)]
        homophones = [
            phonetic_words[index]
            for index in phonetic_keys.find_within_distance(answer.phonetic_key, 1)
        ]
        candidates = [
            *(word for word in typos if _is_within_typo_distance(answer, word)),
            *(word for word in homophones if _is_within_phonetic_distance(answer, word)),
        ]
        return [*variants, *(word for word in candidates if answer.may_be_typo_of(word))]

    def _find_variants(self, answer: Word) -> list[Word]:
        standard_word = parse_word(answer.variant_key, self.language)
        words = (
            self.find_exact_or_plural(standard_word)
            if standard_word.normalised != answer.normalised
            else []
        )
        if self._variants_by_standard:
            for match in self._standard_index.find_exact_or_plural(standard_word):
                words += self._variants_by_standard.get(match.normalised, [])
        return words

    @cached_property
    def _by_plural(self) -> dict[str, list[Word]]:
        words = defaultdict(list)
        for word in self.words:
            for plural in word.plurals:
                words[plural].append(word)
        return words

    @cached_property
    def _variants_by_standard(self) -> dict[str, list[Word]]:
        """Group the few words that differ from their variant key by that key."""
        words = defaultdict(list)
        for word in self.words:
            if word.variant_key != word.normalised:
                words[word.variant_key].append(word)
        return words

    @cached_property
    def _standard_index(self) -> WordIndex:
        return WordIndex(self._variants_by_standard, self.language)

    @cached_property
    def _typo_candidates(self) -> tuple[EditIndex, list[Word]]:
        """Index the letters of each singular and plural, and list the word of each entry."""
        spellings: list[str] = []
        words: list[Word] = []
        for word in self.words:
            if len(word.letters) >= MIN_LETTERS_FOR_ONE_TYPO:
                spellings += word.letters, *word.plurals.values()
                words += [word] * (1 + len(word.plurals))
        return EditIndex(spellings), words

    @cached_property
    def _phonetic_candidates(self) -> tuple[EditIndex, list[Word]]:
        words = [
            word
            for word in self.words
            if len(word.letters) >= MIN_LETTERS_FOR_ONE_TYPO
            and word.language.orthography.phonetic_rules
        ]
        return EditIndex([word.phonetic_key for word in words]), words


@lru_cache(maxsize=512)
def get_word_index(texts: tuple[str, ...], language: str) -> WordIndex:
    """Return an index of `texts`, cached across requests."""
    return WordIndex(texts, language)


def _is_within_typo_distance(answer: Word, word: Word) -> bool:
    """Allow one edit or swap from five letters and two from nine, in the word or its plural."""
    max_edits = 1 + (len(word.letters) >= MIN_LETTERS_FOR_TWO_TYPOS)
    return OSA.distance(answer.letters, word.letters) <= max_edits or any(
        OSA.distance(answer.letters, plural) <= max_edits
        and word.language.is_valid_plural(plural, word.letters)
        and not word.language.may_be_typo(plural)
        for plural in word.plurals.values()
    )


def _is_within_phonetic_distance(answer: Word, word: Word) -> bool:
    max_edits = len(word.phonetic_key) >= MIN_LETTERS_FOR_PHONETIC_EDIT
    return OSA.distance(answer.phonetic_key, word.phonetic_key) <= max_edits
