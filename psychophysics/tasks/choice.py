"""Forced choice: the participant selects one of the study's categories."""

from collections.abc import Sequence

from psychophysics.scoring.vocabulary import Vocabulary
from psychophysics.tasks.base import CategoryMatch, ResponseMode


class ChoiceMode(ResponseMode):
    name = "choice"
    has_alternatives = True
    is_free_text = False

    def match_category(self, answer: str, category: str, vocabulary: Vocabulary) -> CategoryMatch:
        return CategoryMatch(answer in vocabulary.categories, answer == category)

    def normalise_answer(self, answer: str, language: str) -> str | None:
        return answer or None

    def compute_chance_level(self, category_count: int) -> float:
        return 1 / category_count

    def describe_response(self, language_name: str) -> str:
        return "chose its category"

    def describe_scoring(self, subject: str, word_sources: Sequence[str]) -> str:
        return f"{subject} was right if it was the target's category."

    def describe_model_answer(self, category_count: int) -> str:
        return (
            f"A model's answer was its likeliest of the {category_count:,} alternatives, "
            "with ties broken at random."
        )
