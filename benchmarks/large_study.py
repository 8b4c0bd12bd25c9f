"""A study of any number of trials, written straight to the database, for timing results.

It has no frames. Its answers vary as typed ones do: names, synonyms, typos and other objects.
"""

import json
import time
from collections.abc import Iterator

import numpy as np
from django.db import connection, transaction

from models_app.models import Prediction, TrainedModel
from models_app.trial_table import build_trial_table
from psychophysics.context_paper.categories import CATEGORIES
from psychophysics.designs.loader import dump_design, parse_design, read_built_in_design
from psychophysics.models import (
    Annotation,
    Answer,
    Dataset,
    Participant,
    Photo,
    Stimulus,
    Study,
    Target,
)
from psychophysics.scoring.synonyms import list_built_in_synonyms

TRIALS_PER_PARTICIPANT = 100
LABELLERS_PER_TARGET = 3
FRAMES = (("fixation", 500), ("cue", 1000), ("image", 200))
TIMING = json.dumps(
    [{"requested_ms": ms, "planned_ms": ms, "measured_ms": ms + 0.1} for _, ms in FRAMES]
)
DISPLAY = json.dumps(
    {
        "refresh_hz": 60,
        "scale": 0.8,
        "pixel_ratio": 1,
        "fullscreen": True,
        "pixels_per_degree": None,
    }
)


@transaction.atomic
def create_large_study(trials: int, design: str = "B5", targets: int = 400, seed: int = 0) -> Study:
    """Create `large-TRIALS`, a labelling study and two models. Use a temporary data directory."""
    random = np.random.default_rng(seed)
    name = f"large-{trials}"
    dataset = Dataset.objects.create(name=name)
    photos = Photo.objects.bulk_create(
        Photo(dataset=dataset, name=f"{n}.jpg", width=640, height=480) for n in range(targets)
    )
    annotations = Annotation.objects.bulk_create(
        Annotation(photo=photo, category=CATEGORIES[n % len(CATEGORIES)])
        for n, photo in enumerate(photos)
    )
    _, labelling_stimuli = _create_study(f"{name}-labels", "labelling", dataset, annotations)
    _insert_answers(
        [group[0] for group in labelling_stimuli] * LABELLERS_PER_TARGET, random, easy=True
    )

    study, stimuli = _create_study(name, design, dataset, annotations)
    trial_stimuli = [
        stimuli[target][random.integers(len(stimuli[target]))]
        for _ in range(trials // TRIALS_PER_PARTICIPANT)
        for target in random.permutation(targets)[:TRIALS_PER_PARTICIPANT]
    ]
    _insert_answers(trial_stimuli, random)
    for kind in ("catnet", "cortex"):
        model = TrainedModel.objects.create(name=f"{kind}-{name}", kind=kind, is_ready=True)
        Prediction.objects.bulk_create(
            Prediction(
                model=model,
                stimulus=stimulus,
                label=stimulus.target.category
                if random.random() < _get_accuracy(stimulus)
                else random.choice(CATEGORIES),
            )
            for group in stimuli
            for stimulus in group
        )
    return study


@transaction.atomic
def add_participant(slug: str, seed: int) -> None:
    random = np.random.default_rng(seed)
    stimuli = Stimulus.objects.filter(target__study__slug=slug, condition="full")
    _insert_answers(list(stimuli.select_related("target")[:TRIALS_PER_PARTICIPANT]), random)


def measure_scoring_s(slug: str) -> float:
    """Time reading the answers, applying exclusions, building the answer keys and scoring.

    Call it in a new process, so that nothing is cached.
    """
    start = time.perf_counter()
    build_trial_table(Study.objects.get(slug=slug))
    return time.perf_counter() - start


def _create_study(
    slug: str, name: str, dataset: Dataset, annotations: list[Annotation]
) -> tuple[Study, list[list[Stimulus]]]:
    design = parse_design(read_built_in_design(name))
    study = Study.objects.create(
        slug=slug,
        kind=design.kind,
        state="closed",
        dataset=dataset,
        design_toml=dump_design(design),
    )
    sizes = design.sizes or (None,)
    targets = Target.objects.bulk_create(
        Target(
            study=study,
            annotation=annotation,
            category=annotation.category,
            size=sizes[n % len(sizes)],
            box=[100, 100, 64, 64],
        )
        for n, annotation in enumerate(annotations)
    )
    frames = [
        {"role": role, "file": f"frames/{'0' * 64}.jpg" if role == "image" else None, "ms": ms}
        for role, ms in FRAMES
    ]
    stimuli = [
        [
            Stimulus(target=target, condition=condition, frames=frames)
            for condition in design.condition_names
        ]
        for target in targets
    ]
    Stimulus.objects.bulk_create(stimulus for group in stimuli for stimulus in group)
    return study, stimuli


def _insert_answers(
    trial_stimuli: list[Stimulus], random: np.random.Generator, easy: bool = False
) -> None:
    study = trial_stimuli[0].target.study
    participants = Participant.objects.bulk_create(
        Participant(study=study, state="finished") for _ in trial_stimuli[::TRIALS_PER_PARTICIPANT]
    )

    def iter_rows() -> Iterator[tuple[object, ...]]:
        for trial_index, stimulus in enumerate(trial_stimuli):
            participant_index, position = divmod(trial_index, TRIALS_PER_PARTICIPANT)
            text = _simulate_typed_answer(
                stimulus.target.category, 0.95 if easy else _get_accuracy(stimulus), random
            )
            flag = "timing" if random.random() < 0.01 else ""
            ms = round(random.lognormal(7, 0.4), 1)
            yield (
                participants[participant_index].pk,
                position,
                stimulus.pk,
                text,
                flag,
                ms,
                ms + 900,
                TIMING,
                DISPLAY,
            )

    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {Answer._meta.db_table} (participant_id, position, stimulus_id, text, "
            "flag, first_key_ms, submit_ms, timing, display, received) "
            "VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, CURRENT_TIMESTAMP)",
            iter_rows(),  # type: ignore[arg-type]
        )


def _get_accuracy(stimulus: Stimulus) -> float:
    return 0.2 + 0.05 * (stimulus.target.size or 0) + 0.3 * (stimulus.condition == "full")


def _simulate_typed_answer(category: str, accuracy: float, random: np.random.Generator) -> str:
    accuracy_draw, wording_draw, typo_draw, capitalisation_draw = random.random(4)
    if accuracy_draw > accuracy:
        if wording_draw > 0.9:
            return "don't know"
        category = CATEGORIES[random.integers(len(CATEGORIES))]
    alternatives = list_built_in_synonyms(category, "en")
    word = (
        alternatives[random.integers(len(alternatives))]
        if alternatives and wording_draw < 0.25
        else category
    )
    if typo_draw < 0.08:
        index = random.integers(len(word))
        word = word[:index] + chr(ord("a") + random.integers(26)) + word[index + 1 :]
    return word.capitalize() if capitalisation_draw < 0.15 else word
