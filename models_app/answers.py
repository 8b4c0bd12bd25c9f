"""Select a model's answer from its probabilities, for every page and export."""

from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property
from hashlib import sha256

from psychophysics.models import Stimulus, Study
from psychophysics.scoring.category_names import normalise_model_label
from psychophysics.scoring.synonyms import translate_category
from psychophysics.scoring.words import parse_word

# These identify a stimulus in any database, whereas primary keys differ between databases.
SEED_FIELDS = ("target__annotation__photo__sha256", "target__box", "condition")


class AnswerRanker:
    """Ranks the permitted answers in `study`: any label, or a forced choice's alternatives."""

    def __init__(self, study: Study) -> None:
        self.study = study.source_study
        procedure = study.design.procedure
        self.language = procedure.language
        has_alternatives = procedure.response_mode.has_alternatives
        self.alternatives = study.list_alternatives() if has_alternatives else []
        self._match_labels = cache(self._match_labels_uncached)

    def rank_answers(
        self, probabilities: Mapping[str, float], stimulus_id: int
    ) -> list[tuple[str, float]]:
        """Return (answer, probability) pairs in descending order. The first is the answer."""
        scores = self.score_answers(probabilities)
        return sorted(
            scores.items(), key=lambda pair: (-pair[1], self._hash_answer(pair[0], stimulus_id))
        )

    def select_answer(self, scores: Mapping[str, float], stimulus_id: int) -> str:
        """Return the first of `rank_answers`, given the result of `score_answers`."""
        max_score = max(scores.values())
        tied_answers = [answer for answer, score in scores.items() if score == max_score]
        if len(tied_answers) == 1:
            return tied_answers[0]
        return min(tied_answers, key=lambda answer: self._hash_answer(answer, stimulus_id))

    def score_answers(self, probabilities: Mapping[str, float]) -> Mapping[str, float]:
        """Return each permitted answer's probability: 0 for an alternative without a label."""
        if not self.alternatives:
            return probabilities
        return {
            alternative: sum(map(probabilities.__getitem__, labels), 0.0)
            for alternative, labels in self._match_labels(tuple(probabilities)).items()
        }

    def _match_labels_uncached(self, labels: Collection[str]) -> dict[str, list[str]]:
        """Map each alternative to the model's labels for it, by the strictest rule that has any.

        A label serves one alternative only, so `glass` and `glasses` stay apart if both are
        offered. A label that fits two alternatives equally well serves neither.
        """
        rules: tuple[Callable[[str, str], bool], ...] = (
            str.__eq__,
            lambda label, alternative: (
                normalise_model_label(label) == normalise_model_label(alternative)
            ),
            self._is_inflection_or_translation,
        )
        matches: dict[str, list[str]] = {alternative: [] for alternative in self.alternatives}
        unmatched_labels = sorted(labels)
        for rule in rules:
            unmatched_alternatives = {
                alternative for alternative, matched_labels in matches.items() if not matched_labels
            }
            if not unmatched_alternatives:
                break
            candidates = {
                label: [name for name in self.alternatives if rule(label, name)]
                for label in unmatched_labels
            }
            for label, names in candidates.items():
                if len(names) == 1 and names[0] in unmatched_alternatives:
                    matches[names[0]].append(label)
            unmatched_labels = [label for label, names in candidates.items() if not names]
        return matches

    def _is_inflection_or_translation(self, label: str, alternative: str) -> bool:
        label_word, alternative_word = (
            parse_word(translate_category(name, self.language), self.language)
            for name in (label, alternative)
        )
        if not label_word.letters.isalpha():  # `parse_word` drops the sign of `-45`
            return False
        return (
            label_word.normalised == alternative_word.normalised
            or label_word.differs_only_in_number(alternative_word)
        )

    def _hash_answer(self, answer: str, stimulus_id: int) -> bytes:
        """Order tied answers uniformly at random, whichever other answers are in the tie."""
        return sha256(f"{self._seeds[stimulus_id]}\n{answer}".encode()).digest()

    @cached_property
    def _seeds(self) -> dict[int, str]:
        stimuli = Stimulus.objects.filter(target__study=self.study)
        return {
            pk: f"{photo_sha256} {box} {condition}"
            for pk, photo_sha256, box, condition in stimuli.values_list("pk", *SEED_FIELDS)
        }
