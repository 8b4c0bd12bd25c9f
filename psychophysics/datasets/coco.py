"""Import a data set from an annotation file, such as COCO's, and a directory of photos."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from psychophysics.datasets import limits
from psychophysics.datasets.jobs import ImportJob
from psychophysics.datasets.manifest import Manifest
from psychophysics.datasets.sources import DirectorySource, ImageSource, read_file
from psychophysics.jobs.definition import ProgressCallback


@dataclass(frozen=True, kw_only=True)
class ImportCoco(ImportJob):
    file: str
    images: str

    @contextmanager
    def open_source(self, progress: ProgressCallback) -> Iterator[tuple[Manifest, ImageSource]]:
        source = DirectorySource(Path(self.images))
        data = read_file(Path(self.file), limits.MAX_COCO_FILE_BYTES)
        yield self.parse_manifest(data, self.file), source
