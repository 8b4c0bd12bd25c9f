"""Local file storage for photos, frames and model weights."""

import os
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from psychophysics.atomic_write import write_atomically


class AtomicFileSystemStorage(FileSystemStorage):
    """Storage with S3's semantics: writes are atomic, and saving an existing name replaces it."""

    def __init__(self, location: str) -> None:
        super().__init__(location, allow_overwrite=True)

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File[bytes]) -> str:
        path = Path(self.path(name))
        directory = path.parent
        if not directory.is_dir():
            directory.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            file.writelines(content.chunks())
            file.flush()
            os.fsync(file.fileno())
        return name
