"""Free response: the participant types the name of the target."""

from collections.abc import Sequence

from psychophysics.scoring.category_names import normalise_category
from psychophysics.scoring.vocabulary import Vocabulary
from psychophysics.scoring.words import parse_word
from psychophysics.tasks.base import CategoryMatch, ResponseMode


class TypedMode(ResponseMode):
    name = "typed"
    has_alternatives = False
    is_free_text = True

    def match_category(self, answer: str, category: str, vocabulary: Vocabulary) -> CategoryMatch:
        name = normalise_category(answer)
        return CategoryMatch(
            name in vocabulary.normalised_categories, name == normalise_category(category)
        )

    def normalise_answer(self, answer: str, language: str) -> str | None:
        word = parse_word(answer, language)
        return None if word.is_non_answer else word.normalised

    def compute_chance_level(self, category_count: int) -> float:
        """Return 0, because the set of possible answers is unbounded."""
        return 0.0

    def describe_response(self, language_name: str) -> str:
        return f"typed its name in {language_name}"

    def describe_scoring(self, subject: str, word_sources: Sequence[str]) -> str:
        return (
            f"{subject} was right if it matched {', or '.join(word_sources)}, ignoring case, "
            "spacing, punctuation, articles and plurals. One typo was forgiven from five letters "
            "and two from nine, unless the answer was itself a real word. A variant spelling, and "
            "a non-word that sounded like the word, were forgiven too."
        )

    def describe_model_answer(self, category_count: int) -> str:
        return "A model's answer was its likeliest label, with ties broken at random."
