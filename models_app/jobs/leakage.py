"""Find the photos of a study that are in a training set, as the same file or a near-duplicate."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from itertools import batched
from os import process_cpu_count

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q, QuerySet

from models_app.models import SeenPhoto, TrainedModel
from psychophysics import files
from psychophysics.building.variants import filter_variants
from psychophysics.models import Photo, Stimulus, Study, Target

MATCHING_VERSION = 1  # part of the cached counts' key; increment it when the matching rule changes
BATCH_SIZE = 4096
MAX_THREADS = 4  # each holds one decoded photo


def list_study_photos(study: Study) -> QuerySet[Photo]:
    """Return every photo that `study` shows, including practice, catch and donor photos."""
    targets = Target.objects.filter(study=study).values("annotation__photo")
    donors = Stimulus.objects.filter(target__study=study, donor__isnull=False).values("donor")
    variants = filter_variants(study).values("photo")
    return Photo.objects.filter(Q(pk__in=targets) | Q(pk__in=donors) | Q(pk__in=variants))


def find_leaked_photos(model: TrainedModel, study: Study) -> list[str]:
    """Return the names of the photos of `study` that `model` was trained or validated on."""
    leaked_digests = {
        study_digest for _, study_digest in match_photos(read_model_fingerprints(model), study)
    }
    photos = list(list_study_photos(study).values_list("sha256", "name"))
    names = sorted(name for digest, name in photos if digest in leaked_digests)
    _write_cache(_get_count_path(model, study), str(len(names)))
    return names


def count_leaked_photos(model: TrainedModel, study: Study) -> int:
    """Return the length of `find_leaked_photos`, from the cache if it is there."""
    if not model.seen_photos.exists():
        return 0
    try:
        return int(files.read_stored_file(_get_count_path(model, study)))
    except FileNotFoundError:
        return len(find_leaked_photos(model, study))


def match_photos(fingerprints: Mapping[str, str], study: Study) -> set[tuple[str, str]]:
    """Return the SHA-256 pairs of a photo in `fingerprints` and its copy that `study` shows."""
    from models_app.observers.fingerprints import FingerprintIndex

    study_fingerprints = read_fingerprints(list_study_photos(study)) if fingerprints else {}
    matches = {(digest, digest) for digest in study_fingerprints if digest in fingerprints}
    if indexed_digests := [
        digest for digest, fingerprint in study_fingerprints.items() if fingerprint
    ]:
        index = FingerprintIndex([study_fingerprints[digest] for digest in indexed_digests])
        for batch in batched(filter(fingerprints.get, fingerprints), BATCH_SIZE, strict=False):
            pairs = index.find_matches([fingerprints[digest] for digest in batch])
            matches.update((batch[query], indexed_digests[row]) for query, row in pairs)
    return matches


def read_fingerprints(photos: QuerySet[Photo]) -> dict[str, str]:
    """Map each photo's SHA-256 to its fingerprint, or to "" if its file is missing."""
    fingerprints: dict[str, str] = {}
    rows = photos.select_related("dataset").defer("dataset__categories", "dataset__notes")
    with ThreadPoolExecutor(min(process_cpu_count() or 1, MAX_THREADS)) as pool:
        for batch in batched(rows, BATCH_SIZE, strict=False):
            for photo, fingerprint in zip(batch, pool.map(_read_fingerprint, batch), strict=True):
                fingerprints[photo.sha256] = fingerprint or fingerprints.get(photo.sha256, "")
    return fingerprints


def read_model_fingerprints(model: TrainedModel) -> dict[str, str]:
    """Map the SHA-256 of each photo that `model` has seen to its fingerprint, or to "".

    Where the model stores none, it comes from any data set that has the photo.
    """
    unfingerprinted_digests = model.seen_photos.filter(fingerprint="").values("sha256")
    stored_fingerprints = dict(model.seen_photos.values_list("sha256", "fingerprint"))
    return stored_fingerprints | read_fingerprints(
        Photo.objects.filter(sha256__in=unfingerprinted_digests)
    )


def store_fingerprints(model: TrainedModel, photos: QuerySet[Photo]) -> None:
    """Store the fingerprints of `photos` with `model`, so that they outlast the data set."""
    fingerprints = read_fingerprints(photos)
    rows = list(model.seen_photos.filter(sha256__in=fingerprints))
    for row in rows:
        row.fingerprint = fingerprints[row.sha256]
    SeenPhoto.objects.bulk_update(rows, ["fingerprint"])


def _read_fingerprint(photo: Photo) -> str:
    from models_app.observers.fingerprints import compute_fingerprint
    from psychophysics.stimuli.photos import open_photo

    # The thumbnails' directory is erased with the data set.
    path = f"{photo.dataset.thumbnail_directory}/{photo.sha256}.fingerprint"
    if default_storage.exists(path):
        return files.read_stored_file(path).decode()
    try:
        fingerprint = compute_fingerprint(open_photo(files.read_stored_file(photo.file)))
    except FileNotFoundError:
        return ""
    _write_cache(path, fingerprint)
    return fingerprint


def _get_count_path(model: TrainedModel, study: Study) -> str:
    digests = sorted(list_study_photos(study).values_list("sha256", flat=True))
    key = sha256(f"{MATCHING_VERSION} {model.uuid} {' '.join(digests)}".encode()).hexdigest()
    return f"cache/leakage/{key}"


def _write_cache(path: str, text: str) -> None:
    default_storage.save(path, ContentFile(text.encode()))
