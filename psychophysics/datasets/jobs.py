"""The base class of the import jobs, and the job that erases a data set."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import uuid4

from psychophysics.datasets import staging
from psychophysics.datasets.manifest import DatasetImportSummary, Manifest
from psychophysics.datasets.sources import ImageSource
from psychophysics.jobs.definition import JobDefinition, ProgressCallback
from psychophysics.models import Dataset

if TYPE_CHECKING:
    from psychophysics.datasets.geometry import CoordinateSpace


@dataclass(frozen=True, kw_only=True)
class ImportJob(JobDefinition):
    name: str
    owner_id: int | None = None
    credit: str = ""
    boxes_on: CoordinateSpace | None = None
    category_attribute: str = ""
    # Distinguishes this import's data set from another with the same name.
    token: str = field(default_factory=lambda: uuid4().hex)

    @abstractmethod
    def open_source(
        self, progress: ProgressCallback
    ) -> AbstractContextManager[tuple[Manifest, ImageSource]]:
        """Return a context manager that yields the manifest and the source of its photos."""

    def parse_manifest(self, data: bytes, name: str) -> Manifest:
        from psychophysics.datasets.formats import parse_manifest

        return parse_manifest(data, name, self.category_attribute)

    @property
    def title(self) -> str:
        return f"Import {self.name}"

    def list_pending_steps(self) -> list[str]:
        return [] if Dataset.objects.filter(import_token=self.token).exists() else ["photos"]

    def run_step(self, step_id: str, progress: ProgressCallback) -> None:
        from psychophysics.datasets.saving import DatasetWriter

        if not self.list_pending_steps():
            return
        staging.check_dataset_name(self.name)
        progress(0, "Reading the list of photos")
        with self.open_source(progress) as (manifest, source):
            credit = (self.credit or manifest.credit).replace("\0", "")
            with staging.stage_dataset(self.name, self.token, self.owner_id, credit) as dataset:
                summary = DatasetWriter(dataset, manifest, source, self.boxes_on).save(progress)
                staging.publish_dataset(dataset, summary)

    def get_summary(self) -> DatasetImportSummary:
        dataset = Dataset.objects.get(import_token=self.token)
        object_count = sum(dataset.categories.values())
        return DatasetImportSummary(
            dataset.name, dataset.photos.count(), object_count, dataset.categories, dataset.notes
        )


@dataclass(frozen=True)
class EraseDataset(JobDefinition):
    """Remove the rows and photos of a data set that was discarded."""

    dataset_id: int
    name: str

    @property
    def title(self) -> str:
        return f"Erase {self.name}"

    def list_pending_steps(self) -> list[str]:
        discarded_datasets = Dataset.with_hidden.filter(
            pk=self.dataset_id, is_hidden=True, studies=None
        )
        return ["photos"] if discarded_datasets.exists() else []

    def run_step(self, step_id: str, progress: ProgressCallback) -> None:
        staging.erase_discarded_datasets()
