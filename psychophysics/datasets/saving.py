"""Copy a manifest's photos into storage, and insert their `Photo` and `Annotation` rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import sha256
from itertools import batched
from threading import Semaphore
from typing import Any

import msgspec
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction

from psychophysics.datasets import limits
from psychophysics.datasets.geometry import (
    CoordinateSpace,
    CoordinateTransform,
    compute_segmentation_box,
    infer_coordinate_spaces,
)
from psychophysics.datasets.manifest import (
    AnnotationRecord,
    DatasetImportSummary,
    ImageRecord,
    Manifest,
    UnusableItemError,
)
from psychophysics.datasets.matching import match_photos
from psychophysics.datasets.probe import ImageInfo, probe_image
from psychophysics.datasets.sources import ImageSource
from psychophysics.datasets.spelling import map_spellings
from psychophysics.errors import UserError
from psychophysics.jobs.definition import ProgressCallback
from psychophysics.models import Annotation, Dataset, Photo
from psychophysics.models.bulk import insert_rows

# Threads mostly wait for S3. On a disk, more than a few only contend for the GIL.
S3_THREAD_COUNT, DISK_THREAD_COUNT = 16, 3
# Bounds the peak memory use.
MAX_CONCURRENT_DECODES = 4
PHOTOS_PER_BATCH = 256
ANNOTATION_COLUMNS = (
    "photo_id category x y width height segmentation is_crowd condition target_name"
)
UPRIGHT_ASSUMED = (
    "Turned by EXIF, and its boxes are taken to be on the upright photo; "
    "if they miss their objects, import again with boxes on `stored`"
)


@dataclass(frozen=True, slots=True)
class StoredPhoto:
    record: ImageRecord
    image_info: ImageInfo
    sha256: str
    coordinate_spaces: list[CoordinateSpace]


class DatasetWriter:
    """Populates one hidden data set. `boxes_on` overrides the inferred coordinate space."""

    def __init__(
        self,
        dataset: Dataset,
        manifest: Manifest,
        source: ImageSource,
        boxes_on: CoordinateSpace | None,
    ) -> None:
        self.dataset, self.manifest, self.source, self.boxes_on = (
            dataset,
            manifest,
            source,
            boxes_on,
        )
        self.notes = manifest.notes
        self.notes.update(source.notes)
        self.spellings = map_spellings(
            (annotation.category for photo in manifest.photos for annotation in photo.objects),
            "category",
            self.notes,
        )
        self.decode_semaphore = Semaphore(MAX_CONCURRENT_DECODES)
        self.image_info_by_digest: dict[str, ImageInfo] = {}
        self.category_counts: Counter[str] = Counter()

    def save(self, progress: ProgressCallback) -> DatasetImportSummary:
        stored_photos = list(self._store_photos(progress))
        if not stored_photos:
            causes = self.notes.format_all()
            raise UserError(f"No photo in {self.source.label} can be used. {causes}. Check it.")
        self._record_duplicates(stored_photos)
        # One tool wrote the manifest, so unambiguous photos set the default coordinate space.
        inferred_spaces = {
            photo.coordinate_spaces[0]
            for photo in stored_photos
            if photo.image_info.orientation != 1 and len(photo.coordinate_spaces) == 1
        }
        default_space = inferred_spaces.pop() if len(inferred_spaces) == 1 else None
        for index, batch in enumerate(batched(stored_photos, PHOTOS_PER_BATCH, strict=False)):
            progress(0.7 + 0.3 * index * PHOTOS_PER_BATCH / len(stored_photos), "Saving objects")
            self._insert_batch(batch, default_space)
        if not self.category_counts:
            raise UserError("No listed box lies on its photo. Give x, y, width, height in pixels.")
        return DatasetImportSummary(
            self.dataset.arriving_as,
            len(stored_photos),
            self.category_counts.total(),
            dict(sorted(self.category_counts.items())),
            {
                _sanitise_text(note): [_sanitise_text(name) for name in dict.fromkeys(names)]
                for note, names in self.notes.items()
            },
        )

    def _store_photos(self, progress: ProgressCallback) -> Iterator[StoredPhoto]:
        photos = match_photos(self.manifest, self.source)
        is_local_storage = isinstance(default_storage, FileSystemStorage)
        pool = ThreadPoolExecutor(DISK_THREAD_COUNT if is_local_storage else S3_THREAD_COUNT)
        try:
            for index, batch in enumerate(batched(photos, PHOTOS_PER_BATCH, strict=False)):
                start_index = index * PHOTOS_PER_BATCH
                note = f"Copying photos: {start_index:,} of {len(photos):,}"
                progress(0.7 * start_index / len(photos), note)
                for photo, result in zip(
                    batch, list(pool.map(self._store_photo, batch)), strict=True
                ):
                    if isinstance(result, StoredPhoto):
                        yield result
                    else:
                        self.notes[result].append(photo.name)
        finally:
            pool.shutdown(cancel_futures=True)

    def _store_photo(self, photo: ImageRecord) -> StoredPhoto | str:
        """Store the photo's original bytes, or return the reason for skipping it."""
        try:
            with self.decode_semaphore:
                data = self.source.read(self.source.find_file(photo.name), limits.MAX_PHOTO_BYTES)
                digest = sha256(data).hexdigest()
                cached_info = self.image_info_by_digest.get(digest)
                image_info = cached_info or probe_image(data)
            spaces = infer_coordinate_spaces(photo, image_info)
        except UnusableItemError as error:
            return str(error)
        stored_photo = StoredPhoto(photo, image_info, digest, spaces)
        if not cached_info:
            try:
                default_storage.save(self._get_storage_name(stored_photo), ContentFile(data))
            except OSError as error:
                raise UserError(
                    f"Cannot store photos: {error.strerror}. Fix that, and import again."
                ) from error
            self.image_info_by_digest[digest] = image_info
        return stored_photo

    def _get_storage_name(self, photo: StoredPhoto) -> str:
        return f"{self.dataset.directory}/{photo.sha256}{photo.image_info.suffix}"

    def _record_duplicates(self, stored_photos: list[StoredPhoto]) -> None:
        names_by_digest = defaultdict(list)
        for photo in stored_photos:
            names_by_digest[photo.sha256].append(photo.record.name)
        if duplicate_names := [name for names in names_by_digest.values() for name in names[1:]]:
            self.notes["An exact copy of another photo, kept"] = duplicate_names

    def _insert_batch(
        self, batch: tuple[StoredPhoto, ...], default_space: CoordinateSpace | None
    ) -> None:
        photos = [
            Photo(
                dataset_id=self.dataset.pk,
                name=_sanitise_text(photo.record.name)[-500:],
                file=self._get_storage_name(photo),
                sha256=photo.sha256,
                width=photo.image_info.size[0],
                height=photo.image_info.size[1],
                licence=_sanitise_text(photo.record.licence)[:300],
                source_url=_sanitise_text(photo.record.source_url)[:1000],
            )
            for photo in batch
        ]
        rows_by_photo = [list(self._iter_annotation_rows(photo, default_space)) for photo in batch]
        with transaction.atomic():
            photos_with_rows = zip(Photo.objects.bulk_create(photos), rows_by_photo, strict=True)
            rows = [
                (photo.pk, *row) for photo, photo_rows in photos_with_rows for row in photo_rows
            ]
            insert_rows(Annotation, ANNOTATION_COLUMNS.split(), rows)

    def _iter_annotation_rows(
        self, photo: StoredPhoto, default_space: CoordinateSpace | None
    ) -> Iterator[tuple[Any, ...]]:
        name = photo.record.name
        space = self.boxes_on or (
            photo.coordinate_spaces[0] if len(photo.coordinate_spaces) == 1 else default_space
        )
        if space is None and any(_has_region(annotation) for annotation in photo.record.objects):
            self.notes[UPRIGHT_ASSUMED].append(name)
        transform = CoordinateTransform.from_record(
            photo.record, photo.image_info, space or "upright"
        )
        if transform.declared_size not in (photo.image_info.size, photo.image_info.stored_size):
            self.notes["Resized since it was listed, so its boxes are scaled"].append(name)
        for object_number, annotation in enumerate(photo.record.objects, 1):
            try:
                segmentation = transform.transform_segmentation(annotation.segmentation)
            except UnusableItemError as error:
                segmentation = None
                self.notes.add_object(str(error), name, object_number)
            box = annotation.box and transform.transform_box(annotation.box)
            box = box or (
                compute_segmentation_box(segmentation, transform.upright_size)
                if segmentation
                else None
            )
            if box is None and _has_region(annotation):
                self.notes.add_object(
                    "An object with no box on the photo, left out", name, object_number
                )
                continue
            if annotation.box and transform.crosses_edge(annotation.box):
                self.notes.add_object("A box past the photo's edge, cut to it", name, object_number)
            category = _sanitise_text(self.spellings[annotation.category])[:200]
            self.category_counts[category] += 1
            yield (
                category,
                *(box or [None] * 4),
                segmentation and msgspec.json.encode(segmentation).decode(),
                annotation.is_crowd,
                annotation.condition,
                annotation.target_name,
            )


def _has_region(annotation: AnnotationRecord) -> bool:
    """Return whether `annotation` has a box or segmentation, as opposed to a whole-image label."""
    return annotation.box is not None or annotation.segmentation is not None


def _sanitise_text(text: str) -> str:
    """Remove NULs and escape undecodable bytes from file names, which databases reject."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace").replace("\0", "")
