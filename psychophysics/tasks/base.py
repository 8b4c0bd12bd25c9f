"""The interface of a response mode."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from psychophysics.scoring.vocabulary import Vocabulary


class CategoryMatch(NamedTuple):
    is_any_category: bool
    is_target_category: bool


class ResponseMode(ABC):
    """The options, scoring, chance level and methods text of one way to respond."""

    name: ClassVar[str]
    """The value of `procedure.answers`."""
    has_alternatives: ClassVar[bool]
    """Whether observers select among the study's categories, which `response.labels` labels."""
    is_free_text: ClassVar[bool]
    """Whether labels, synonyms and review decisions add accepted words to an answer key."""

    @abstractmethod
    def match_category(self, answer: str, category: str, vocabulary: Vocabulary) -> CategoryMatch:
        """Compare `answer` with the categories of `vocabulary`, and with `category`."""

    @abstractmethod
    def normalise_answer(self, answer: str, language: str) -> str | None:
        """Return a form that is equal for equivalent answers, or None for a non-answer."""

    @abstractmethod
    def compute_chance_level(self, category_count: int) -> float:
        """Return the expected accuracy of a guess in a study with `category_count` categories."""

    @abstractmethod
    def describe_response(self, language_name: str) -> str:
        """Return the methods text that follows "the participant"."""

    @abstractmethod
    def describe_scoring(self, subject: str, word_sources: Sequence[str]) -> str:
        """Return the methods text on scoring. `word_sources` describe the answer keys' words."""

    @abstractmethod
    def describe_model_answer(self, category_count: int) -> str:
        """Return the methods text on how a model's answer is selected."""
