"""Keep the stored frames consistent with the stimuli that refer to them.

A frame is named by its hash, so several studies can share one file.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files.storage import default_storage
from django.db import connection, transaction
from filelock import FileLock

from psychophysics.models import PendingTarget, Stimulus, Study

FRAME_DIRECTORY = "frames"
# An arbitrary key for PostgreSQL's advisory lock.
CLEANUP_LOCK_KEY = int.from_bytes(b"frames")


def collect_frame_names(timelines: Iterable[list[dict[str, Any]]]) -> set[str]:
    """Return the files that `timelines`, which are values of `Stimulus.frames`, refer to."""
    return {frame["file"] for frames in timelines for frame in frames if frame["file"]}


def collect_pending_frame_names(stimuli: list[dict[str, Any]] | None) -> set[str]:
    """Return the files that a value of `PendingTarget.stimuli` refers to."""
    return collect_frame_names(stimulus["frames"] for stimulus in stimuli or ())


def list_stored_frames() -> set[str]:
    try:
        names = default_storage.listdir(FRAME_DIRECTORY)[1]
    except FileNotFoundError:
        return set()
    # A name with a leading dot is a file that is still being written.
    return {f"{FRAME_DIRECTORY}/{name}" for name in names if not name.startswith(".")}


def list_missing_frames(study_id: int) -> set[str]:
    stimuli = Stimulus.objects.filter(target__study=study_id, target__dropped=False)
    return collect_frame_names(stimuli.values_list("frames", flat=True)) - list_stored_frames()


@contextmanager
def _hold_cleanup_lock() -> Iterator[None]:
    """Serialise frame cleanups and builds' final checks across processes. Saves do not wait."""
    if connection.vendor == "sqlite":
        with FileLock(f"{connection.settings_dict['NAME']}.frames.lock"):
            yield
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [CLEANUP_LOCK_KEY])
            yield


@_hold_cleanup_lock()
def delete_unused_frames() -> None:
    """Delete every frame that no stimulus refers to.

    That includes a frame which a running build has stored but not yet recorded. The build renders
    it again: see `reset_incomplete_targets`.
    """
    unused_names = list_stored_frames()
    # A build turns pending targets into stimuli, so they are read in this order.
    for stimuli in PendingTarget.objects.values_list("stimuli", flat=True).iterator():
        unused_names -= collect_pending_frame_names(stimuli)
    unused_names -= collect_frame_names(
        Stimulus.objects.values_list("frames", flat=True).iterator()
    )
    for name in unused_names:
        default_storage.delete(name)


def schedule_frame_cleanup(instance: Study, origin: object, **_: Any) -> None:
    """Receive `post_delete` for a study. Its rehearsals, deleted with it, need no second pass."""
    if instance is origin or not instance.is_rehearsal:
        transaction.on_commit(delete_unused_frames, robust=True)


@_hold_cleanup_lock()
def reset_incomplete_targets(study_id: int) -> int:
    """Reset the pending targets that lack a frame in storage, and return their count.

    It waits for a running cleanup, which may predate the pending targets. A later one sees them.
    """
    pending_targets = PendingTarget.objects.filter(target__study=study_id)
    stimuli_by_target = dict(pending_targets.values_list("pk", "stimuli"))
    stored_names = list_stored_frames()
    incomplete_ids = [
        pk
        for pk, stimuli in stimuli_by_target.items()
        if collect_pending_frame_names(stimuli) - stored_names
    ]
    return pending_targets.filter(pk__in=incomplete_ids).update(stimuli=None)
