"""Download COCO's annotations and the required photos, and import them as a data set."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from psychophysics.context_paper.categories import CATEGORIES
from psychophysics.datasets import limits
from psychophysics.datasets.jobs import ImportJob
from psychophysics.datasets.manifest import ImageRecord, Manifest, UnusableItemError
from psychophysics.datasets.sources import ArchiveSource, DirectorySource, ImageSource
from psychophysics.errors import UserError
from psychophysics.jobs.definition import ProgressCallback
from psychophysics.sampling.round_robin import sample_round_robin

SPLITS = ("val2017", "train2017")
# images.cocodataset.org is this bucket, but has no certificate under its own name.
COCO_URL = "https://s3.amazonaws.com/images.cocodataset.org"
ANNOTATIONS_PATH = "annotations/annotations_trainval2017.zip"
ANNOTATIONS_SHA256 = "113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268"
CREDIT = (
    "MS-COCO 2017 (Lin et al., 2014). Annotations: COCO Consortium, CC BY 4.0. "
    "Each photo has its own licence."
)
CONNECTION_COUNT = 8
SAFE_FILE_NAME = re.compile(r"\w[\w.-]{0,200}")


@dataclass(frozen=True, kw_only=True)
class DownloadCoco(ImportJob):
    split: str
    photos: int | None = None
    categories: list[str] | None = None
    # A persistent download directory. Photos that it already contains are not downloaded.
    images: str | None = None
    mirror: str = COCO_URL
    sha256: str = ANNOTATIONS_SHA256

    @contextmanager
    def open_source(self, progress: ProgressCallback) -> Iterator[tuple[Manifest, ImageSource]]:
        cache_directory: Path = settings.HOME / "downloads"
        image_directory = Path(self.images) if self.images else cache_directory / self.split
        cache_directory.mkdir(exist_ok=True)
        with FileLock(cache_directory / "coco.lock"):
            try:
                manifest = self._download_files(
                    cache_directory / "annotations_trainval2017.zip", image_directory, progress
                )
            except OSError as error:
                raise UserError(
                    f"Cannot write {error.filename or image_directory}: {error.strerror}. "
                    "Fix that, and run the import again to resume."
                ) from error
            yield manifest, DirectorySource(image_directory)
            if not self.images:
                shutil.rmtree(image_directory)

    def _download_files(
        self, archive_path: Path, image_directory: Path, progress: ProgressCallback
    ) -> Manifest:
        from psychophysics.datasets.fetching import Downloader

        with Downloader(self.mirror) as downloader:
            downloader.download_resumable(
                ANNOTATIONS_PATH, archive_path, self.sha256.lower(), progress
            )
            manifest = self._read_manifest(archive_path)
            photos = select_photos_to_download(manifest.photos, self.categories, self.photos)
            image_directory.mkdir(parents=True, exist_ok=True)

            def download_photo(photo: ImageRecord) -> None:
                if SAFE_FILE_NAME.fullmatch(photo.name):
                    # The summary names a photo that the server does not have.
                    with suppress(UnusableItemError):
                        downloader.download_photo(
                            f"{self.split}/{photo.name}", image_directory / photo.name
                        )

            pool = ThreadPoolExecutor(CONNECTION_COUNT)
            try:
                for completed_count, _ in enumerate(pool.map(download_photo, photos)):
                    note = f"Downloading photos: {completed_count:,} of {len(photos):,}"
                    progress(completed_count / len(photos), note)
            finally:
                pool.shutdown(cancel_futures=True)
        return replace(manifest, photos=photos, credit=CREDIT)

    def _read_manifest(self, archive_path: Path) -> Manifest:
        member = f"instances_{self.split}.json"
        with archive_path.open("rb") as file:
            source = ArchiveSource(file, archive_path.name)
            try:
                data = source.read(source.find_file(member), limits.MAX_COCO_FILE_BYTES)
            except UnusableItemError:
                raise UserError(
                    f"{archive_path.name} has no {member}. Use another mirror."
                ) from None
        return self.parse_manifest(data, member)


def select_photos_to_download(
    photos: list[ImageRecord], categories: list[str] | None, max_count: int | None
) -> list[ImageRecord]:
    """Return the photos that have a non-crowd annotation in one of `categories`.

    At most `max_count` are returned, sampled evenly over the categories.
    """
    names_by_category = defaultdict(list)
    # A deterministic shuffle, so that a download can resume.
    for photo in sorted(photos, key=lambda photo: sha256(photo.name.encode()).digest()):
        for category in {
            annotation.category for annotation in photo.objects if not annotation.is_crowd
        }:
            names_by_category[category].append(photo.name)
    if unknown_categories := [
        category for category in categories or [] if category not in names_by_category
    ]:
        valid_names = ", ".join(sorted(names_by_category))
        raise UserError(f"COCO has no {unknown_categories[0]!r}. Use any of: {valid_names}.")
    selected_names = sample_round_robin(
        (names_by_category[category] for category in categories or CATEGORIES), max_count
    )
    if not selected_names:
        raise UserError("No photo shows any of the 55 categories. Name others with --categories.")
    return [photo for photo in photos if photo.name in selected_names]
