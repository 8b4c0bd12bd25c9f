"""Simulate participants' answers and response times."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np
from django.utils import timezone

from psychophysics.analysis.simulation import simulate_correctness
from psychophysics.models import Annotation, Answer, Participant, Stimulus, Study, Target, TrialList
from psychophysics.scoring.synonyms import translate_category
from psychophysics.trial_table.builder import TrialTableBuilder
from tachisto.simulation.accuracy import AccuracyModel

PRACTICE_AND_CATCH_ACCURACY = 0.98  # on practice and catch trials
CATEGORY_NAME_FRACTION = 0.8  # of correct answers; the rest are other accepted words
NON_ANSWER_FRACTION = 0.08  # of incorrect answers
NON_ANSWERS = {"en": "don't know", "de": "weiß nicht"}
DISTRACTOR_WEIGHTS = (8, 4, 2, 1, 1)
MEDIAN_RT_MS = {True: 1050, False: 1500}
TYPING_MS_PER_LETTER = 160


@dataclass(frozen=True)
class ResponseOptions:
    """The correct and incorrect responses that can be simulated for one target."""

    name: str
    accepted_words: list[str]
    distractors: list[str]
    non_answer: str | None

    def sample_response(self, is_correct: bool, rng: Random) -> str:
        if is_correct:
            use_category_name = not self.accepted_words or rng.random() < CATEGORY_NAME_FRACTION
            return self.name if use_category_name else rng.choice(self.accepted_words)
        if not self.distractors or (self.non_answer and rng.random() < NON_ANSWER_FRACTION):
            return self.non_answer or ""
        return rng.choices(self.distractors, DISTRACTOR_WEIGHTS[: len(self.distractors)])[0]


def simulate_participants(rehearsal: Study, accuracy_model: AccuracyModel, seed: int) -> None:
    """Create one simulated participant per trial list of `rehearsal`, and all their answers."""
    trial_lists = list(rehearsal.trial_lists.order_by("number"))
    finished_fields = {"state": Participant.State.FINISHED, "finished": timezone.now()}
    participants = Participant.objects.bulk_create(
        Participant(study=rehearsal, trial_list=trial_list, is_simulated=True, **finished_fields)
        for trial_list in trial_lists
    )
    for trial_list, participant in zip(trial_lists, participants, strict=True):
        trial_list.holder = participant
    TrialList.objects.bulk_update(trial_lists, ["holder"], batch_size=200)
    Answer.objects.bulk_create(
        _generate_answers(rehearsal, trial_lists, participants, accuracy_model, seed),
        batch_size=2000,
    )


def _generate_answers(
    rehearsal: Study,
    trial_lists: list[TrialList],
    participants: list[Participant],
    accuracy_model: AccuracyModel,
    seed: int,
) -> Iterator[Answer]:
    stimuli = (
        Stimulus.objects.filter(target__study=rehearsal).select_related("target").defer("frames")
    )
    stimuli_by_id = {stimulus.pk: stimulus for stimulus in stimuli}
    trials = [
        (trial_list, index, stimuli_by_id[pk])
        for trial_list in trial_lists
        for index, pk in enumerate(trial_list.stimulus_ids)
    ]
    accuracy = [
        accuracy_model.accuracy[stimulus.target.size, stimulus.condition]
        if stimulus.target.role == "main"
        else PRACTICE_AND_CATCH_ACCURACY
        for *_, stimulus in trials
    ]
    ids = np.array(
        [(trial_list.number, stimulus.target_id, stimulus.pk) for trial_list, _, stimulus in trials]
    ).T
    participant_codes, target_codes, stimulus_codes = (
        np.unique(column, return_inverse=True)[1] for column in ids
    )
    outcomes = simulate_correctness(
        np.array(accuracy),
        participant_codes,
        target_codes,
        stimulus_codes,
        np.random.default_rng(seed),
    )

    rng = Random(seed)
    options_by_target = _build_response_options(rehearsal, rng)
    rt_factors = {trial_list.number: rng.lognormvariate(0, 0.15) for trial_list in trial_lists}
    for (trial_list, position, stimulus), is_correct in zip(trials, outcomes.tolist(), strict=True):
        response = options_by_target[stimulus.target_id].sample_response(is_correct, rng)
        first_key_ms = round(
            MEDIAN_RT_MS[is_correct] * rt_factors[trial_list.number] * rng.lognormvariate(0, 0.3)
        )
        yield Answer(
            participant=participants[trial_list.number],
            position=position,
            stimulus_id=stimulus.pk,
            text=response,
            first_key_ms=first_key_ms,
            submit_ms=first_key_ms + TYPING_MS_PER_LETTER * (len(response) + 1),
        )


def _build_response_options(rehearsal: Study, rng: Random) -> dict[int, ResponseOptions]:
    """Map target ids to response options.

    A target's distractors are sampled to favour the categories that most often co-occur in a photo
    with its category.
    """
    keys = TrialTableBuilder(rehearsal).keys
    is_free_text = keys.response_mode.is_free_text
    targets = list(Target.objects.filter(study=rehearsal).order_by("pk"))
    categories = sorted({target.category for target in targets})
    categories_by_photo = defaultdict(set)
    annotations = Annotation.objects.filter(photo__annotations__targets__study=rehearsal)
    for photo, category in annotations.filter(category__in=categories).values_list(
        "photo", "category"
    ):
        categories_by_photo[photo].add(category)
    cooccurrence_counts = Counter(
        (first_category, second_category)
        for photo_categories in categories_by_photo.values()
        for first_category in photo_categories
        for second_category in photo_categories
    )

    def get_localised_name(category: str) -> str:
        return translate_category(category, keys.language) if is_free_text else category

    non_answer = NON_ANSWERS[keys.language] if is_free_text else None
    options_by_target = {}
    for target in targets:
        accepted_words = [
            word.word for word in keys.describe_target(target.pk).words if word.accepted
        ]
        correct_words = {
            word.lower()
            for word in (*accepted_words, get_localised_name(target.category), target.category)
        }
        incorrect_categories = [
            candidate
            for candidate in categories
            if get_localised_name(candidate).lower() not in correct_words
        ]
        incorrect_categories.sort(
            key=lambda candidate: (
                -(cooccurrence_counts[target.category, candidate] + 0.3) * rng.random()
            )
        )
        distractors = [
            get_localised_name(candidate)
            for candidate in incorrect_categories[: len(DISTRACTOR_WEIGHTS)]
        ]
        name = get_localised_name(target.category)
        options_by_target[target.pk] = ResponseOptions(
            name, accepted_words if is_free_text else [], distractors, non_answer
        )
    return options_by_target
