"""Score one answer against one answer key."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from enum import StrEnum
from itertools import product

from psychophysics.scoring.word_index import WordIndex
from psychophysics.scoring.words import list_short_names, parse_word


class Rule(StrEnum):
    """The rule that made an answer correct or incorrect."""

    EXACT = "exact"
    PLURAL = "plural"
    TYPO = "typo"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    NON_ANSWER = "non-answer"
    NO_MATCH = "no-match"
    GIVEN = "given"  # by an imported table's `correct` column


@dataclass(frozen=True)
class Verdict:
    correct: bool
    rule: Rule
    word: str = ""  # the key's word that decided it


NON_ANSWER = Verdict(False, Rule.NON_ANSWER)
NO_MATCH = Verdict(False, Rule.NO_MATCH)


class AnswerKey:
    """A target's accepted words, and the words that a researcher approved or rejected.

    `shared_indices` holds further accepted words, indexed once for all targets of a category.
    """

    def __init__(
        self,
        accepted_words: Iterable[str],
        language: str = "en",
        approved_words: Iterable[str] = (),
        rejected_words: Iterable[str] = (),
        shared_indices: Iterable[WordIndex] = (),
    ) -> None:
        self.language = language
        self._rejected = WordIndex(rejected_words, language)
        self._approved = WordIndex(approved_words, language)
        self._correct = [self._approved, WordIndex(accepted_words, language), *shared_indices]

    def score_answer(self, answer: str, category_names: Container[str] = ()) -> Verdict:
        """Return the verdict on `answer`. Normalised `category_names` are never read as typos."""
        word = parse_word(answer, self.language)
        for key_word in self._rejected.find_exact(word):
            return Verdict(False, Rule.REJECTED, key_word.text)
        for word_index in self._correct:
            for key_word in word_index.find_exact(word):
                rule = Rule.ACCEPTED if word_index is self._approved else Rule.EXACT
                return Verdict(True, rule, key_word.text)
        if word.is_non_answer:
            return NON_ANSWER
        for key_word in self._rejected.find_plurals(word):
            return Verdict(False, Rule.REJECTED, key_word.text)
        lookups = [(Rule.PLURAL, WordIndex.find_plurals)]
        if word.normalised not in category_names:
            lookups.append((Rule.TYPO, WordIndex.find_misspelled))
        for (rule, find_matches), word_index in product(lookups, self._correct):
            for key_word in find_matches(word_index, word):
                if not self._rejected.find_exact(key_word):
                    return Verdict(True, rule, key_word.text)
        return NO_MATCH


def judge(answer: str, accepted: Iterable[str], language: str = "en") -> Verdict:
    """Score `answer`, ignoring case, spacing, punctuation, articles, plurals and small typos."""
    words = {word for text in accepted for word in (text, *list_short_names(text))}
    return AnswerKey(words, language).score_answer(answer)
