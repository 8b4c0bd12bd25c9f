"""Assign trial lists. A list belongs to one participant until they leave or are excluded."""

from datetime import timedelta
from math import ceil

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from django.utils.crypto import get_random_string

from psychophysics.building.lists import BATCH_SIZE, add_lists, open_batch_transaction
from psychophysics.errors import UserError
from psychophysics.models import Answer, Participant, Recruiting, Study, Submission, TrialList
from psychophysics.models.submissions import EXCLUSION_REASONS

State = Participant.State
MAX_QUOTA = 100_000
# No 0, O, 1 or I: participants transcribe the code manually.
CODE_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"


def lock_lists(study_id: int) -> None:
    """Serialise changes to a study's list assignments. SQLite serialises all transactions."""
    Study.objects.select_for_update(no_key=True).values("pk").get(pk=study_id)


def get_unassigned_lists(study: Study) -> QuerySet[TrialList]:
    """Return the unassigned lists in counterbalancing order, so an early stop stays balanced."""
    return study.trial_lists.filter(holder=None).order_by("number")


def release_trial_list(participant: Participant) -> None:
    """Unassign the list of `participant`, or pass it to another who has resumed the same list."""
    with transaction.atomic():
        lock_lists(participant.study_id)
        assigned_lists = TrialList.objects.filter(holder=participant)
        candidates = Participant.objects.filter(trial_list__in=assigned_lists, reopened_for="")
        candidates = candidates.exclude(submission__status__in=EXCLUSION_REASONS)
        successor = (
            candidates.exclude(pk=participant.pk).exclude(state=State.LEFT).order_by("pk").first()
        )
        assigned_lists.update(holder=successor)


def reclaim_trial_list(participant: Participant) -> None:
    """Reactivate `participant`. If their list was reassigned, both continue and are retained."""
    with transaction.atomic():
        lock_lists(participant.study_id)
        Participant.objects.filter(pk=participant.pk, state=State.LEFT).update(state=State.WORKING)
        if not Submission.objects.filter(pk=participant.pk, status__in=EXCLUSION_REASONS).exists():
            unassigned_lists = TrialList.objects.filter(participants=participant, holder=None)
            unassigned_lists.update(holder=participant)


def mark_left(participant: Participant) -> None:
    with transaction.atomic():
        lock_lists(participant.study_id)
        active_participants = Participant.objects.filter(pk=participant.pk, state=State.WORKING)
        if active_participants.update(state=State.LEFT):
            release_trial_list(participant)


def finish_participant(participant: Participant) -> bool:
    """Finish `participant` and issue a completion code. Return False if a trial is unsaved."""
    if participant.state == State.FINISHED:
        return True
    trial_list = participant.trial_list
    if trial_list is None or participant.answers.count() < len(trial_list.stimulus_ids):
        return False
    from psychophysics.trial_table.exclusions import get_exclusion_reason

    participant.state = State.FINISHED
    reason = get_exclusion_reason(participant)
    code = Recruiting.get_for_study(participant.study).done_code or get_random_string(
        8, CODE_ALPHABET
    )
    with transaction.atomic():
        lock_lists(participant.study_id)
        participant_query = Participant.objects.filter(pk=participant.pk)
        if not participant_query.exists():
            return False
        reclaim_trial_list(participant)
        participant_query.exclude(state=State.FINISHED).update(
            state=State.FINISHED,
            finished=participant.answers.latest("received").received,
            completion_code=code,
            reopened_for=reason,
        )
        if reason:
            release_trial_list(participant)
        participant.refresh_from_db(fields=["finished", "completion_code", "reopened_for"])
    return True


def sync_lists_with_exclusions(study: Study) -> None:
    """Release or reclaim lists whose exclusion changed with a catch key or a submission status."""
    from psychophysics.trial_table.builder import TrialTableBuilder

    finished_participants = study.participants.filter(state=State.FINISHED, is_simulated=False)
    previous_reasons = dict(finished_participants.values_list("pk", "reopened_for"))
    for participant, reason in (
        TrialTableBuilder(study, include_times=False).participants.items()
        if previous_reasons
        else ()
    ):
        if previous_reasons.get(participant.pk, reason) != reason:
            with transaction.atomic():
                lock_lists(study.pk)
                finished_participants.filter(pk=participant.pk).update(reopened_for=reason)
                (release_trial_list if reason else reclaim_trial_list)(participant)


def on_answer_keys_changed(study: Study, **_: object) -> None:
    sync_lists_with_exclusions(study)


def release_timed_out_lists(study: Study) -> None:
    """Release the lists of participants who have been inactive for `idle_minutes`."""
    cutoff = timezone.now() - timedelta(minutes=Recruiting.get_for_study(study).idle_minutes)
    recent_answers = Answer.objects.filter(participant=OuterRef("pk"), received__gte=cutoff)
    active_participants = study.participants.filter(state=State.WORKING, is_simulated=False)
    for participant in active_participants.filter(~Exists(recent_answers), last_visit__lt=cutoff):
        # A participant may close the page after the last answer, before the completion code.
        if not finish_participant(participant):
            mark_left(participant)


def set_participant_quota(study: Study, quota: int) -> int:
    """Add or delete lists for `quota` participants, in whole rotations. Return the list count.

    Call it outside a transaction: it commits in batches, so that other writes can interleave.
    """
    if not (lists_per_rotation := study.lists_per_rotation):
        raise UserError(f"{study} has no trial lists yet. Wait for its build to finish.")
    study.quota = quota
    study.save(update_fields=["quota"])
    while study.trial_lists.count() > ceil(quota / lists_per_rotation) * lists_per_rotation:
        with open_batch_transaction(study):
            max_used_number = study.participants.aggregate(last=Max("trial_list__number"))["last"]
            retained_count = max(
                quota,
                (max_used_number or 0) + 1,
                study.trial_lists.count() - max(BATCH_SIZE, lists_per_rotation),
            )
            surplus_lists = study.trial_lists.filter(
                number__gte=ceil(retained_count / lists_per_rotation) * lists_per_rotation
            )
            if not surplus_lists.only("pk").delete()[0]:
                break
    if (
        missing_rotation_count := ceil(quota / lists_per_rotation)
        - study.trial_lists.count() // lists_per_rotation
    ) > 0:
        add_lists(study, missing_rotation_count)
    return study.trial_lists.count()
