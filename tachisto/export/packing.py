"""Write an export's files to a directory, or stream them as a ZIP archive."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import file_digest, sha256
from io import RawIOBase
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from django.conf import settings

from psychophysics.errors import UserError
from psychophysics.staging_directory import create_staging_directory

if TYPE_CHECKING:
    from tachisto.export.bundle import ContentFactory

# Files in these are named by their SHA-256, or by the start of it.
HASHED_DIRECTORIES = ("frames", "consent")
MIN_HASH_LENGTH = 12


def write_export_directory(files: Mapping[str, ContentFactory], directory: Path, slug: str) -> None:
    """Write all of `files` to `directory`, or none of them.

    They replace only the files of an earlier export of the study `slug`. Any other file is kept.
    """
    existing_names = [name for name in files if (directory / name).exists()]
    if existing_names and _read_exported_slug(directory) != slug:
        raise UserError(
            f"{directory} already contains {min(existing_names)}, and is not an export of {slug}. "
            "Choose another directory."
        )
    is_new = not directory.exists()
    try:
        with create_staging_directory(directory) as staging_directory:
            for name, generate_content in files.items():
                path = staging_directory / name
                path.parent.mkdir(exist_ok=True)
                with path.open("wb") as file:
                    file.writelines(generate_content())
            _replace_export(list(files), staging_directory, directory, bool(existing_names))
    except OSError as error:
        raise UserError(
            f"Cannot write {directory}: {error.strerror}. Choose another directory."
        ) from None
    finally:
        if is_new:
            with suppress(OSError):  # It is empty only after a failure.
                directory.rmdir()


def _replace_export(names: list[str], source: Path, destination: Path, has_export: bool) -> None:
    # The hashes of what was last written to `destination` show which files were edited since.
    hash_record_path = settings.HOME / "exports" / sha256(bytes(destination.resolve())).hexdigest()
    old_hashes = (
        set(hash_record_path.read_text().split())
        if has_export and hash_record_path.exists()
        else set()
    )
    new_hashes = {_hash_file(source / name) for name in names}
    known_hashes = old_hashes | new_hashes
    for path in (destination / name for name in names):
        if path.is_dir() or (old_hashes and path.exists() and _hash_file(path) not in known_hashes):
            raise UserError(
                f"{path} was changed after the last export, and would be overwritten. "
                "Rename or delete it, or choose another directory."
            )
    stale_paths = _list_stale_files(destination, set(names), old_hashes) if has_export else []
    for directory in {Path("frames"), *(Path(name).parent for name in names)}:
        (destination / directory).mkdir(exist_ok=True)
    hash_record_path.parent.mkdir(exist_ok=True)
    if old_hashes or not has_export:
        hash_record_path.write_text(
            "\n".join(known_hashes)
        )  # In case the process is killed half way.
    # provenance.json is first, as it marks the directory as an export.
    for name in sorted(names, key=lambda name: name != "provenance.json"):
        (source / name).replace(destination / name)
    for path in stale_paths:
        path.unlink()
    hash_record_path.write_text("\n".join(new_hashes))


def _list_stale_files(directory: Path, names: set[str], old_hashes: set[str]) -> list[Path]:
    """List the frames and consent texts of the earlier export that are not among `names`."""
    stale_paths = []
    for subdirectory in HASHED_DIRECTORIES:
        for path in (directory / subdirectory).glob("*"):
            if f"{subdirectory}/{path.name}" not in names and path.is_file():
                digest = _hash_file(path)
                is_named_by_hash = len(path.stem) >= MIN_HASH_LENGTH and digest.startswith(
                    path.stem
                )
                if is_named_by_hash and (not old_hashes or digest in old_hashes):
                    stale_paths.append(path)
    return stale_paths


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def stream_zip(files: Mapping[str, ContentFactory], root_directory: str) -> Iterator[bytes]:
    """Yield a ZIP archive of `files` as it is written. Entries are dated 1980-01-01."""
    buffer = _ChunkBuffer()
    with ZipFile(buffer, "w") as archive:
        for name, generate_content in files.items():
            entry = ZipInfo(f"{root_directory}/{name}")
            entry.compress_type = ZIP_STORED if name.startswith("frames/") else ZIP_DEFLATED
            entry.external_attr = 0o644 << 16
            with archive.open(entry, "w", force_zip64=name.endswith(".csv")) as file:
                for chunk in generate_content():
                    file.write(chunk)
                    yield from buffer.drain()
    yield from buffer.drain()


class _ChunkBuffer(RawIOBase):
    def __init__(self) -> None:
        self._buffer = bytearray()

    def write(self, data: Any) -> int:
        self._buffer += data
        return len(data)

    def drain(self) -> Iterator[bytes]:
        if self._buffer:
            yield bytes(self._buffer)
            self._buffer.clear()


def _read_exported_slug(directory: Path) -> str | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads((directory / "provenance.json").read_bytes())["study"])
    return None
