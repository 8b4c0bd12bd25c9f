"""Import a zip file uploaded to the admin, through storage that every worker can read."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from psychophysics import files
from psychophysics.datasets import limits
from psychophysics.datasets.images import build_manifest_from_directories
from psychophysics.datasets.jobs import ImportJob
from psychophysics.datasets.manifest import Manifest, UnusableItemError
from psychophysics.datasets.sources import ArchiveSource, ImageSource
from psychophysics.datasets.staging import ABANDONED_AFTER
from psychophysics.errors import UserError
from psychophysics.jobs.definition import ProgressCallback
from psychophysics.models import Job

UPLOAD_DIRECTORY = "uploads"
MANIFEST_SUFFIXES = (".json", ".xml", ".csv", ".tsv")
ERROR_SUFFIX = "error"


@dataclass(frozen=True, kw_only=True)
class ImportUpload(ImportJob):
    archive_name: str
    # An annotation file or manifest uploaded with the archive.
    list_name: str = ""

    def store_upload(self, archive: File[Any], manifest_file: File[Any] | None) -> None:
        _delete_abandoned_uploads()
        default_storage.save(self._get_storage_name("zip"), archive)
        if manifest_file:
            default_storage.save(self._get_storage_name("list"), manifest_file)

    @contextmanager
    def open_source(self, progress: ProgressCallback) -> Iterator[tuple[Manifest, ImageSource]]:
        if default_storage.exists(self._get_storage_name(ERROR_SUFFIX)):
            raise UserError(files.read_stored_file(self._get_storage_name(ERROR_SUFFIX)).decode())
        if not default_storage.exists(self._get_storage_name("zip")):
            raise UserError(f"{self.archive_name} is no longer kept. Upload it again.")
        with default_storage.open(self._get_storage_name("zip")) as file:
            source = ArchiveSource(file, self.archive_name)
            uploaded_manifest = self.list_name and (
                self.list_name,
                files.read_stored_file(self._get_storage_name("list")),
            )
            if not (manifest_file := uploaded_manifest or _find_manifest(source)):
                yield build_manifest_from_directories(source), source
            else:
                yield self.parse_manifest(manifest_file[1], manifest_file[0]), source

    def run_step(self, step_id: str, progress: ProgressCallback) -> None:
        try:
            super().run_step(step_id, progress)
        except UserError as error:
            self._delete_upload()
            # The upload is gone, so a retry can only report why it was rejected.
            error_file = ContentFile(str(error).encode(errors="replace"))
            default_storage.save(self._get_storage_name(ERROR_SUFFIX), error_file)
            raise
        self._delete_upload()

    def _get_storage_name(self, suffix: str) -> str:
        return f"{UPLOAD_DIRECTORY}/{self.token}.{suffix}"

    def _delete_upload(self) -> None:
        for suffix in ("zip", "list"):
            default_storage.delete(self._get_storage_name(suffix))


def _find_manifest(source: ImageSource) -> tuple[str, bytes] | None:
    """Return the name and content of the archive's annotation file or manifest, or None."""
    from psychophysics.datasets.formats import is_manifest

    manifests: list[tuple[str, bytes]] = []
    for name in source.names:
        if name.lower().endswith(MANIFEST_SUFFIXES):
            try:
                data = source.read(name, limits.MAX_COCO_FILE_BYTES)
            except UnusableItemError as error:
                raise UserError(f"{name}: {error}. Remove it from the zip file.") from None
            manifests += [(name, data)] if is_manifest(data, name) else []
        if len(manifests) > 1:
            raise UserError(
                f"{source.label} holds both {manifests[0][0]} and {manifests[1][0]}. "
                "Upload it again, with the one to use as the annotation file or manifest."
            )
    return manifests[0] if manifests else None


def _delete_abandoned_uploads() -> None:
    """Delete uploads older than `ABANDONED_AFTER`. Until then a cancelled import can be retried."""
    failed_job_arguments = Job.objects.filter(state=Job.State.FAILED).values_list(
        "arguments", flat=True
    )
    error_files = {
        f"{UPLOAD_DIRECTORY}/{arguments.get('token')}.{ERROR_SUFFIX}"
        for arguments in failed_job_arguments
    }
    with suppress(FileNotFoundError):
        for name in {
            f"{UPLOAD_DIRECTORY}/{file}" for file in default_storage.listdir(UPLOAD_DIRECTORY)[1]
        } - error_files:
            if default_storage.get_modified_time(name) < timezone.now() - ABANDONED_AFTER:
                default_storage.delete(name)
