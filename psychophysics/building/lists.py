"""Create, extend and rebuild a study's trial lists."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil

from django.db import connection, transaction
from django.db.models import Count, Max

from psychophysics.errors import UserError
from psychophysics.models import Stimulus, Study, Target, TrialList
from psychophysics.models.bulk import delete_unreferenced_lists

# The number of lists written in one transaction, before rounding up to whole rotations.
BATCH_SIZE = 500


@contextmanager
def open_batch_transaction(study: Study) -> Iterator[None]:
    """Lock `study` for one transaction of a series, and then yield to other writers."""
    with transaction.atomic():
        Study.objects.select_for_update(no_key=True).values("pk").get(pk=study.pk)
        locked_at = time.monotonic()
        yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        # Writers poll for SQLite's one lock, so they would starve if it were retaken at once.
        time.sleep(time.monotonic() - locked_at)


def lock_unstarted_study(study: Study) -> None:
    """Lock the study's row in the current transaction. Raise `UserError` if a list is assigned."""
    Study.objects.select_for_update().get(pk=study.pk)
    if study.is_frozen or study.participants.exclude(trial_list=None).exists():
        raise UserError(
            f"{study} has participants, so its design and lists are frozen. Make a new study."
        )


@transaction.atomic
def rebuild_lists(study: Study) -> None:
    """Rebuild the lists from the targets that are not dropped, keeping the study's quota."""
    from psychophysics.sampling.counterbalancing import ListEntry, build_counterbalanced_lists

    lock_unstarted_study(study)
    rows = study.get_main_stimuli().values_list(
        "pk",
        "target__annotation__photo__sha256",
        "target__category",
        "target__size",
        "condition",
        "donor__sha256",
    )
    list_rules = study.design.lists
    lists = build_counterbalanced_lists(
        [ListEntry(*row) for row in rows], list_rules.trials, list_rules.per_category, study.seed
    )
    if not lists:
        raise UserError(f"{study} would have no target left to show. Keep at least one.")
    delete_unreferenced_lists(study.pk)
    main_id_lists = [[entry.id for entry in entries] for entries in lists]
    TrialList.objects.bulk_create(_build_lists(study, main_id_lists, first_number=0))
    study.lists_per_rotation = len(lists)
    study.save(update_fields=["lists_per_rotation"])
    quota = Study.objects.values_list("quota", flat=True).get(pk=study.pk)
    added_rotation_count = ceil(quota / len(lists)) - 1
    if quota > BATCH_SIZE:
        transaction.on_commit(lambda: add_lists(study, added_rotation_count))
    elif added_rotation_count > 0:
        add_lists(study, added_rotation_count)


def add_lists(study: Study, rotation_count: int = 1) -> list[TrialList]:
    """Append `rotation_count` copies of the first rotation, with each list in a new order.

    The lists are shuffled outside the lock, and committed in batches of whole rotations.
    """

    def get_version() -> object:
        """Return a value that changes whenever lists are added, removed or rebuilt."""
        return study.trial_lists.aggregate(Count("pk"), Max("pk"))

    added_lists: list[TrialList] = []
    final_count = study.trial_lists.count() + rotation_count * study.lists_per_rotation
    while True:
        version, first_number = get_version(), study.trial_lists.count()
        if not 0 < first_number < final_count:
            return added_lists
        practice_catch_ids = {
            *_list_stimulus_ids(study, Target.Role.PRACTICE),
            *_list_stimulus_ids(study, Target.Role.CATCH),
        }
        first_lists = Study.objects.get(pk=study.pk).get_counterbalanced_lists()
        main_id_lists = [
            [pk for pk in stimulus_ids if pk not in practice_catch_ids]
            for stimulus_ids in first_lists
        ]
        list_count = min(final_count - first_number, BATCH_SIZE)
        batch = _build_lists(
            study, main_id_lists * ceil(list_count / max(len(main_id_lists), 1)), first_number
        )
        with open_batch_transaction(study):
            if get_version() == version:
                added_lists += TrialList.objects.bulk_create(batch)


@transaction.atomic
def set_dropped(target: Target, dropped: bool = True) -> None:
    """Drop `target` from its study before launch, or restore it, and rebuild the lists."""
    if target.study.state == Study.State.BUILDING:
        raise UserError(f"{target.study} is still being built. Drop targets when it is done.")
    lock_unstarted_study(target.study)
    Target.objects.filter(pk=target.pk).update(dropped=dropped)
    rebuild_lists(target.study)
    target.dropped = dropped


def _list_stimulus_ids(study: Study, role: str) -> list[int]:
    stimuli = Stimulus.objects.filter(target__study=study, target__role=role, target__dropped=False)
    return list(stimuli.order_by("pk").values_list("pk", flat=True))


def _build_lists(
    study: Study, main_id_lists: list[list[int]], first_number: int
) -> list[TrialList]:
    from psychophysics.sampling.counterbalancing import shuffle_trials

    practice_ids, catch_ids = (
        _list_stimulus_ids(study, Target.Role.PRACTICE),
        _list_stimulus_ids(study, Target.Role.CATCH),
    )
    return [
        TrialList(
            study=study,
            number=list_number,
            stimulus_ids=shuffle_trials(main_ids, practice_ids, catch_ids, study.seed, list_number),
        )
        for list_number, main_ids in enumerate(main_id_lists, first_number)
    ]
