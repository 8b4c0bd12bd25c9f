"""Create a rehearsal: a copy of a study that holds simulated participants."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, cycle, islice

from django.db import transaction
from django.db.models import Model

from models_app.models import Rehearsal
from psychophysics.errors import UserError
from psychophysics.hashing import compute_digest, encode_hash_input
from psychophysics.jobs.definition import JobDefinition, ProgressCallback
from psychophysics.models import Stimulus, Study, Target, TrialList
from tachisto.simulation.accuracy import AccuracyModel, get_assumed_accuracy

MAX_PARTICIPANTS = 1000
# Writing a rehearsal blocks participants' saves, so its transaction must be short.
MAX_TRIALS = 120_000
MAX_SLUG_PREFIX_LENGTH = 34


def rehearse_study(
    study: Study, participants: int = 24, model: str | None = None, seed: int = 0
) -> Study:
    """Run `participants` simulated participants through a copy of `study`, and return the copy.

    Their accuracy is that of the model named `model`, or else the published accuracy. A repeated
    call with the same arguments returns the existing copy.
    """
    from tachisto.simulation.participants import simulate_participants

    accuracy_model, request_hash = _validate_request(study, participants, model, seed)
    with transaction.atomic():
        Study.objects.select_for_update().get(pk=study.pk)
        if rehearsal := study.rehearsals.filter(request=request_hash).first():
            return rehearsal
        rehearsal = _copy_study(study, request_hash, participants)
        Rehearsal.objects.create(
            study=rehearsal, participants=participants, seed=seed, source=accuracy_model.source
        )
        simulate_participants(rehearsal, accuracy_model, seed)
    return rehearsal


@dataclass(frozen=True)
class RehearseStudy(JobDefinition):
    study_id: int
    participants: int
    model: str | None = None
    seed: int = 0

    @property
    def title(self) -> str:
        return f"Rehearse {self._study} with {self.participants} simulated participants"

    def list_pending_steps(self) -> Sequence[str]:
        _, request_hash = _validate_request(self._study, self.participants, self.model, self.seed)
        return [] if self._study.rehearsals.filter(request=request_hash).exists() else ["everyone"]

    def run_step(self, step_id: str, progress: ProgressCallback) -> None:
        progress(0, "Simulating answers")
        rehearse_study(self._study, self.participants, self.model, self.seed)

    @property
    def _study(self) -> Study:
        return Study.objects.get(pk=self.study_id)


def _validate_request(
    study: Study, participant_count: int, model: str | None, seed: int
) -> tuple[AccuracyModel, str]:
    """Check `participant_count`, and return the accuracy model and a hash of all inputs."""
    accuracy_model = get_assumed_accuracy(study, model)
    trial_lists = study.get_counterbalanced_lists()
    max_participants = min(MAX_PARTICIPANTS, MAX_TRIALS // max(map(len, trial_lists)))
    if not 1 <= participant_count <= max_participants:
        raise UserError(
            f"{study} can be rehearsed with 1 to {max_participants} participants, "
            f"not {participant_count}."
        )
    accuracy = sorted(map(encode_hash_input, accuracy_model.accuracy.items()))
    hash_inputs = (
        study.design_toml,
        trial_lists,
        accuracy_model.source,
        accuracy,
        participant_count,
        seed,
    )
    return accuracy_model, compute_digest(*hash_inputs)


def _copy_study(study: Study, request_hash: str, participant_count: int) -> Study:
    base_slug = f"{study.slug[:MAX_SLUG_PREFIX_LENGTH]}-rehearsal"
    existing_slugs = set(
        Study.objects.filter(slug__startswith=base_slug).values_list("slug", flat=True)
    )
    slugs = (f"{base_slug}-{number}" if number > 1 else base_slug for number in count(1))
    rehearsal = Study.objects.create(
        slug=next(slug for slug in slugs if slug not in existing_slugs),
        state=Study.State.CLOSED,
        dataset=study.dataset,
        design_toml=study.design_toml,
        seed=study.seed,
        lists_per_rotation=study.lists_per_rotation,
        rehearsal_of=study,
        request=request_hash,
    )
    rehearsal.copy_permissions_from(study)

    targets = list(study.targets.order_by("pk"))
    for target in targets:
        target.study = rehearsal
    new_target_ids = _duplicate_rows(Target, targets)
    stimuli = list(Stimulus.objects.filter(target__study=study).order_by("pk"))
    for stimulus in stimuli:
        stimulus.target_id = new_target_ids[stimulus.target_id]
    new_stimulus_ids = _duplicate_rows(Stimulus, stimuli)
    TrialList.objects.bulk_create(
        TrialList(
            study=rehearsal,
            number=number,
            stimulus_ids=[new_stimulus_ids[pk] for pk in stimulus_ids],
        )
        for number, stimulus_ids in enumerate(
            islice(cycle(study.get_counterbalanced_lists()), participant_count)
        )
    )
    return rehearsal


def _duplicate_rows[Row: Model](model: type[Row], rows: list[Row]) -> dict[int, int]:
    """Insert `rows` as new rows of `model`, and map each old id to its new id."""
    old_ids = [row.pk for row in rows]
    for row in rows:
        row.pk = None
    model._default_manager.bulk_create(rows, batch_size=500)
    return {pk: row.pk for pk, row in zip(old_ids, rows, strict=True)}
