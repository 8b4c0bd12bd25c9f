"""Build each target's answer key from its category, labels, synonyms and review decisions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import MappingProxyType
from typing import NamedTuple

from psychophysics.models import Decision, Study, Synonym, Target
from psychophysics.scoring import AnswerKey, Rule, Verdict
from psychophysics.scoring.verdicts import NO_MATCH
from psychophysics.scoring.vocabulary import (
    CategoryIndex,
    Vocabulary,
    get_category_index,
    get_vocabulary,
)
from psychophysics.scoring.word_index import WordIndex, get_word_index
from psychophysics.scoring.words import Word, parse_word

Labels = Mapping[int, Counter[str]]
"""The count of each label from retained labellers, by annotation id."""
NO_LABELS: Labels = MappingProxyType({})
Decisions = tuple[tuple[str, bool], ...]
"""A target's active decisions, as (word, accepted)."""


class DecisionCounts(NamedTuple):
    accepted: int
    rejected: int


@dataclass(frozen=True)
class KeyWord:
    word: str
    source: str  # category, labellers, built-in, synonym list or review
    votes: int
    accepted: bool


@dataclass(frozen=True)
class _KeyDefinition:
    """The inputs that determine a key. Targets with equal labels and decisions share one."""

    language: str
    labeller_count: int
    lacks_labels: bool
    label_words: tuple[KeyWord, ...]
    category_words: Mapping[str, Sequence[str]]  # by source, in rising precedence
    decisions: Decisions
    key: AnswerKey

    @cached_property
    def words(self) -> tuple[KeyWord, ...]:
        """Merge the sources. Scoring does not call this, as it is linear in the synonym list."""
        words = {
            parse_word(label.word, self.language).normalised: label for label in self.label_words
        }
        entries = [
            (text, source, True) for source, texts in self.category_words.items() for text in texts
        ]
        entries += [(text, "review", is_accepted) for text, is_accepted in self.decisions]
        for text, source, is_accepted in entries:
            word = parse_word(text, self.language)
            vote_count = words[word.normalised].votes if word.normalised in words else 0
            words[word.normalised] = KeyWord(word.text, source, vote_count, is_accepted)
        return tuple(sorted(words.values(), key=lambda word: (-word.votes, word.word)))


@dataclass(frozen=True)
class TargetKey:
    target_id: int
    category: str
    role: str
    dropped: bool
    labeller_count: int
    missing_labeller_count: int
    non_answer_count: int
    lacks_labels: bool  # whether it has fewer than `min_votes` labels
    _definition: _KeyDefinition = field(repr=False)

    @property
    def words(self) -> tuple[KeyWord, ...]:
        return self._definition.words

    @property
    def accepted_words(self) -> list[str]:
        return [word.word for word in self.words if word.accepted]


def get_study_language(study: Study) -> str:
    if not study.is_imported:
        return study.design.procedure.language
    return study.imported_sessions.values_list("language", flat=True).first() or "en"


class AnswerKeyBuilder:
    """Build a study's current answer keys. A rehearsal inherits those of its source study."""

    def __init__(self, study: Study, labels: Labels = NO_LABELS) -> None:
        self.study = study
        self.labels = labels
        self.language = get_study_language(study)
        self.rules = study.design.scoring
        self.response_mode = study.design.procedure.response_mode
        self.study_ids = [study.pk, study.source_study_id]
        # Targets with the same words share one key, so each answer is scored once.
        self._get_cached_definition = cache(self._build_definition)
        self._get_key = cache(self._build_key)
        self._get_category_words = cache(self._list_category_words)
        self._get_category_index = cache(self._build_category_index)

    @property
    def unlabelled_target_count(self) -> int:
        """Count the main targets that have too few labels for any to enter their key."""
        return sum(key.lacks_labels for key in self.list_main_target_keys())

    def list_target_keys(self) -> list[TargetKey]:
        return [self.describe_target(target_id) for target_id in self._targets]

    def list_main_target_keys(self) -> list[TargetKey]:
        return [
            key
            for key in self.list_target_keys()
            if key.role == Target.Role.MAIN and not key.dropped
        ]

    def describe_target(self, target_id: int) -> TargetKey:
        _, category, role, is_dropped = self._targets[target_id]
        definition = self._get_definition(target_id)
        return TargetKey(
            target_id,
            category,
            role,
            is_dropped,
            labeller_count=definition.labeller_count,
            missing_labeller_count=max(self.rules.labellers - definition.labeller_count, 0),
            non_answer_count=definition.labeller_count
            - sum(label.votes for label in definition.label_words),
            lacks_labels=definition.lacks_labels,
            _definition=definition,
        )

    def count_decisions(self) -> DecisionCounts:
        """Count the active decisions, of which there is at most one per word and target."""
        counts = Counter(
            is_accepted for decisions in self._decisions.values() for _, is_accepted in decisions
        )
        return DecisionCounts(counts[True], counts[False])

    def get_target_key(self, target_id: int, strict: bool = False) -> AnswerKey:
        """Return the key of `target_id`. With `strict`, it accepts only the category name.

        Rejections still apply, so a strict key is never more lenient.
        """
        if self.response_mode.is_free_text and not strict:
            return self._get_definition(target_id).key
        annotation_id, category, _, _ = self._targets[target_id]
        decisions = self._decisions.get(annotation_id, ())
        rejections = tuple(
            (word, is_accepted) for word, is_accepted in decisions if not is_accepted
        )
        return self._get_key(category, self._vocabulary, ("category",), frozenset(), rejections)

    def get_category_key(
        self, category: str, strict: bool = False, vocabulary: Vocabulary | None = None
    ) -> AnswerKey:
        """Return the key for a trial without a known target. `strict` accepts only the name."""
        vocabulary = vocabulary or self.get_vocabulary([category])
        sources = ("category",) if strict else tuple(self._get_category_words(category, vocabulary))
        return self._get_key(category, vocabulary, sources, frozenset(), ())

    def score_answer(self, target_id: int, answer: str) -> Verdict:
        """Score `answer` for `target_id`, exactly as the trial table does."""
        _, category, _, _ = self._targets[target_id]
        return self.score_with_key(
            self.get_target_key(target_id), category, answer, self._vocabulary
        )

    def score_with_key(
        self, key: AnswerKey, category: str, answer: str, vocabulary: Vocabulary
    ) -> Verdict:
        """Return the verdict of `key`, distinguishing categories that parse as one word.

        Examples are `+45` and `-45`, or `glass` and `glasses`.
        """
        is_category, is_target_category = self.response_mode.match_category(
            answer, category, vocabulary
        )
        if is_category and is_target_category:
            return Verdict(True, Rule.EXACT, category)
        verdict = key.score_answer(answer, vocabulary.normalised_names)
        if is_category and verdict.correct:
            target_names = map(self.normalise_word, vocabulary.list_names(category))
            return NO_MATCH if self.normalise_word(verdict.word) in target_names else verdict
        return verdict

    @cached_property
    def categories(self) -> frozenset[str]:
        return frozenset(target[1] for target in self._targets.values())

    def get_vocabulary(self, extra_categories: Iterable[str] = ()) -> Vocabulary:
        return get_vocabulary(self.categories.union(extra_categories), self.language)

    def _get_definition(self, target_id: int) -> _KeyDefinition:
        annotation_id, category, role, _ = self._targets[target_id]
        # Catch trials decide exclusions, which must not change as labels are added.
        uses_labels = role == Target.Role.MAIN and self.response_mode.is_free_text
        labels = self.labels.get(annotation_id) if uses_labels else None
        return self._get_cached_definition(
            category,
            tuple(labels.items() if labels else ()),
            self._decisions.get(annotation_id, ()),
        )

    def _build_definition(
        self, category: str, label_counts: tuple[tuple[str, int], ...], decisions: Decisions
    ) -> _KeyDefinition:
        labels = Counter(dict(label_counts))
        votes = self._count_votes(labels, self._vocabulary.list_names(category))
        lacks_labels = votes.total() < self.rules.min_votes and self.response_mode.is_free_text
        category_words = dict(self._get_category_words(category, self._vocabulary))
        outvoted_words: set[Word] = set()
        if self.rules.answer_key == "additive":
            outvoted_words = self._find_outvoted_words(category, votes, labels.total())
        elif not lacks_labels:
            category_words.pop("built-in", None)
        label_words = tuple(
            KeyWord(
                word.text,
                "labellers",
                vote_count,
                vote_count >= self.rules.min_votes and word not in outvoted_words,
            )
            for word, vote_count in votes.items()
        )
        accepted_words = frozenset(label.word for label in label_words if label.accepted)
        key = self._get_key(
            category, self._vocabulary, tuple(category_words), accepted_words, decisions
        )
        return _KeyDefinition(
            self.language, labels.total(), lacks_labels, label_words, category_words, decisions, key
        )

    def _find_outvoted_words(
        self, category: str, votes: Counter[Word], labeller_count: int
    ) -> set[Word]:
        """Find the labels that name another category, for which no majority of labellers voted."""
        named_categories = {
            word: self._vocabulary.name_index.find_categories(word.text)
            or self._synonym_index.find_categories(word.text, allow_typos=True)
            for word in votes
        }
        category_votes: Counter[str] = Counter()
        for word, categories in named_categories.items():
            category_votes.update(dict.fromkeys(categories, votes[word]))
        return {
            word
            for word, categories in named_categories.items()
            if categories
            and category not in categories
            and 2 * max(category_votes[other_category] for other_category in categories)
            <= labeller_count
        }

    def _count_votes(self, labels: Counter[str], names: Sequence[str]) -> Counter[Word]:
        """Count `labels` by normalised word, so that `Mugs` and `a mug` are one entry."""
        category_words = [parse_word(name, self.language) for name in names] if labels else []
        votes: Counter[Word] = Counter()
        for text in sorted(labels, key=lambda text: (-labels[text], len(text), text)):
            word = parse_word(text, self.language)
            if not word.is_non_answer:
                equivalent_words = (
                    candidate
                    for candidate in (*category_words, *votes)
                    if word.normalised == candidate.normalised
                    or word.differs_only_in_number(candidate)
                )
                votes[next(equivalent_words, word)] += labels[text]
        return votes

    def _list_category_words(self, category: str, vocabulary: Vocabulary) -> dict[str, list[str]]:
        """Map each source to the words that it gives every target of `category`."""
        if not self.response_mode.is_free_text:
            return {"category": vocabulary.list_full_names(category)}
        return {
            "built-in": vocabulary.list_synonyms(category),
            "synonym list": self._synonyms.get(self.normalise_word(category), []),
            "category": vocabulary.list_names(category),
        }

    def _build_category_index(
        self, category: str, vocabulary: Vocabulary, source: str
    ) -> WordIndex:
        words = self._get_category_words(category, vocabulary)[source]
        return get_word_index(tuple(words), self.language)

    def _build_key(
        self,
        category: str,
        vocabulary: Vocabulary,
        sources: tuple[str, ...],
        labels: frozenset[str],
        decisions: Decisions,
    ) -> AnswerKey:
        return AnswerKey(
            labels,
            self.language,
            approved_words=[word for word, is_accepted in decisions if is_accepted],
            rejected_words=[word for word, is_accepted in decisions if not is_accepted],
            shared_indices=[
                self._get_category_index(category, vocabulary, source) for source in sources
            ],
        )

    def normalise_word(self, text: str) -> str:
        return parse_word(text, self.language).normalised

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return self.get_vocabulary()

    @cached_property
    def _synonym_index(self) -> CategoryIndex:
        """Index every word that could name a category, ambiguous ones included."""
        synonym_pairs = [
            (word, category)
            for category in self.categories
            for word in self._synonyms.get(self.normalise_word(category), [])
        ]
        return get_category_index(
            (*self._vocabulary.candidate_pairs, *synonym_pairs), self.language
        )

    @cached_property
    def _targets(self) -> dict[int, tuple[int, str, str, bool]]:
        targets = self.study.targets.order_by("pk")
        fields = ("pk", "annotation_id", "category", "role", "dropped")
        return {row[0]: row[1:] for row in targets.values_list(*fields)}

    @cached_property
    def _synonyms(self) -> defaultdict[str, list[str]]:
        words = defaultdict(list)
        rows = Synonym.objects.filter(study__in=self.study_ids).order_by("pk")
        for category, word in rows.values_list("category", "word"):
            words[self.normalise_word(category)].append(word)
        return words

    @cached_property
    def _decisions(self) -> dict[int, Decisions]:
        """Map each annotation id to the latest active decision on each of its words."""
        if not self.response_mode.is_free_text:
            return {}
        latest_decisions: defaultdict[int, dict[str, tuple[str, bool]]] = defaultdict(dict)
        rows = Decision.objects.filter(target__study__in=self.study_ids, undone=None).order_by("pk")
        for annotation_id, word, is_accepted in rows.values_list(
            "target__annotation_id", "word", "accepted"
        ):
            latest_decisions[annotation_id][self.normalise_word(word)] = word, is_accepted
        return {
            annotation_id: tuple(words.values())
            for annotation_id, words in latest_decisions.items()
        }
