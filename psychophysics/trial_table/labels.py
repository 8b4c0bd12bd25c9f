"""Count the labels that retained labellers gave to each object."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from psychophysics.answer_keys.builder import AnswerKeyBuilder, Labels
from psychophysics.answer_keys.label_sources import list_labelling_studies
from psychophysics.models import Study
from psychophysics.trial_table.answers import read_answers
from psychophysics.trial_table.exclusions import get_exclusion_reasons, get_trial_exclusion_reasons


def collect_labels(study: Study) -> Labels:
    """Return the labels of `study`, loaded lazily because exclusion rules do not need them."""
    return _LazyLabels(study)


class _LazyLabels(Mapping[int, Counter[str]]):
    def __init__(self, study: Study) -> None:
        self._study = study

    def __getitem__(self, annotation_id: int) -> Counter[str]:
        return self._labels[annotation_id]

    def __iter__(self) -> Iterator[int]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    @cached_property
    def _labels(self) -> Labels:
        labels: defaultdict[int, Counter[str]] = defaultdict(Counter)
        for source in list_labelling_studies(self._study):
            for (annotation_id, text), count in _count_labels(source).items():
                labels[annotation_id][text] += count
        return dict(labels)


def _count_labels(source: Study) -> dict[Any, int]:
    """Count the retained answers of `source` by (annotation id, text)."""
    answers = read_answers(source, include_times=False)
    reasons = get_exclusion_reasons(
        AnswerKeyBuilder(source), list(source.participants.all()), answers
    )
    retained_ids = [pk for pk, reason in reasons.items() if not reason]
    valid_answers = answers[
        answers["participant_id"].isin(retained_ids)
        & (answers["role"] == "main")
        & (get_trial_exclusion_reasons(answers, source.design.exclusions) == "")
    ]
    return valid_answers.groupby(["annotation_id", "answer"], observed=True).size().to_dict()
