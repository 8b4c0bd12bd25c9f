"""Directories and zip archives as sources of photos.

An archive is never extracted, so no member name is used as an output path.
"""

import os
import re
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from psychophysics.datasets import limits
from psychophysics.datasets.manifest import ImportNotes, UnusableItemError
from psychophysics.errors import UserError

SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}
ENCRYPTED_FLAG = 0x1
UTF8_NAME_FLAG = 0x800
SURROGATE = re.compile("[\udc80-\udcff]")
NOT_UTF8 = "A name that is not UTF-8; rename the file, or the category that it gave"
NOT_UTF8_IN_ZIP = (
    "A name that the zip file does not store as UTF-8, read as code page 437; if its letters are "
    "wrong, rename the category or zip the directory with UTF-8 names"
)
INDEX_BYTES_FIELD = 5
INDEX_BYTES_PER_FILE = 300


class ImageSource(ABC):
    """A file tree, whose files are named by their relative paths."""

    def __init__(self, label: str, names: Iterable[str]) -> None:
        self.label = label
        self.names = sorted(names)
        self.notes = ImportNotes()
        if undecodable_names := [name for name in self.names if SURROGATE.search(name)]:
            self.notes[NOT_UTF8] = undecodable_names
        self._names_by_basename: dict[str, list[str]] = defaultdict(list)
        self._name_set = set(self.names)
        for name in self.names:
            self._names_by_basename[split_path(name)[-1]].append(name)

    @abstractmethod
    def read(self, name: str, max_bytes: int) -> bytes:
        """Return the content of the file `name`, or raise `UnusableItemError`."""

    def find_file(self, listed_path: str) -> str:
        """Return the name of the file that `listed_path` in a COCO file or manifest refers to.

        Manifests are written on other machines, so letter case, path separators and leading
        directories may differ. `cat/1.jpg` never matches `dog/1.jpg`.
        """
        if listed_path in self._name_set:
            return listed_path
        listed_components = split_path(listed_path)
        names_by_suffix_length = defaultdict(list)
        for name in self._names_by_basename.get(listed_components[-1], []):
            if have_common_suffix(name, listed_path):
                names_by_suffix_length[min(len(split_path(name)), len(listed_components))].append(
                    name
                )
        if not names_by_suffix_length:
            raise UnusableItemError("Missing, left out")
        best_matches = names_by_suffix_length[max(names_by_suffix_length)]
        if len(best_matches) > 1:
            raise UnusableItemError(
                "Several files have the name, left out; list it with its directory"
            )
        return best_matches[0]


class DirectorySource(ImageSource):
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UserError(f"There is no directory {root}. Give the directory of the photos.")
        self._root = root
        names = list(islice(_walk_directory(root), limits.MAX_FILE_COUNT + 1))
        if len(names) > limits.MAX_FILE_COUNT:
            raise UserError(
                f"{root} holds over {limits.MAX_FILE_COUNT:,} files. Give a smaller directory."
            )
        super().__init__(str(root), names)

    def read(self, name: str, max_bytes: int) -> bytes:
        try:
            with open(f"{self._root}/{name}", "rb") as file:  # noqa: PTH123 - twice as fast
                _check_file_size(os.fstat(file.fileno()).st_size, max_bytes)
                return file.read()
        except OSError as error:
            raise UnusableItemError(f"{error.strerror}, left out") from None


class ArchiveSource(ImageSource):
    def __init__(self, file: IO[bytes], label: str) -> None:
        file_count_error = UserError(
            f"{label} holds over {limits.MAX_ARCHIVE_FILE_COUNT:,} files. "
            "Import so many on the command line."
        )
        try:
            # ZipFile loads the whole central directory, so its size is checked first.
            end_record = zipfile._EndRecData(file)  # type: ignore[attr-defined]
            if (
                end_record
                and end_record[INDEX_BYTES_FIELD]
                > limits.MAX_ARCHIVE_FILE_COUNT * INDEX_BYTES_PER_FILE
            ):
                raise file_count_error
            self._zip = _open_zip(file)
        except BadZipFile, NotImplementedError, OSError, ValueError:
            raise UserError(f"{label} is not a complete zip file. Create it again.") from None
        members = self._zip.infolist()
        if len(members) > limits.MAX_ARCHIVE_FILE_COUNT:
            raise file_count_error
        if sum(member.file_size for member in members) > limits.MAX_UNPACKED_BYTES:
            raise UserError(
                f"{label} unpacks to over {limits.MAX_UNPACKED_BYTES // limits.GIB} GiB. "
                "Import so much on the command line."
            )
        self._members: dict[str, ZipInfo] = {}
        for member in members:
            name = member.filename.replace("\\", "/").removeprefix("./")
            if name.startswith("/") or ".." in name.split("/"):
                raise UserError(f"{label} has {name!r}, a path outside it. Create it again.")
            if member.flag_bits & ENCRYPTED_FLAG:
                raise UserError(f"{label} has a password. Create it again without one.")
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise UserError(f"{label} has an unsupported compression method. Use Deflate.")
            if all(component and not _is_hidden(component) for component in name.split("/")):
                self._members[name] = member
        super().__init__(label, self._members)
        if self._zip.metadata_encoding is None:  # type: ignore[attr-defined]
            for name, member in self._members.items():
                if not (name.isascii() or member.flag_bits & UTF8_NAME_FLAG):
                    self.notes[NOT_UTF8_IN_ZIP].append(name)

    def read(self, name: str, max_bytes: int) -> bytes:
        member = self._members[name]
        _check_file_size(member.file_size, max_bytes)
        try:
            with self._zip.open(member) as file:
                # Reading only the declared size bounds memory use if that size is false.
                return file.read(member.file_size)
        except BadZipFile, EOFError, zlib.error:
            raise UnusableItemError("Damaged in the zip file, left out") from None


def _open_zip(file: IO[bytes]) -> ZipFile:
    """Open a zip file, trying UTF-8 names (unflagged by macOS) before code page 437 (Windows)."""
    try:
        return ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return ZipFile(file)


def read_file(path: Path, max_bytes: int) -> bytes:
    """Read the COCO file or manifest that a user named."""
    try:
        if path.stat().st_size > max_bytes:
            raise UserError(f"{path} is over the limit of {max_bytes >> 20:,} MiB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _check_file_size(size_bytes: int, max_bytes: int) -> None:
    if size_bytes > max_bytes:
        raise UnusableItemError(f"Over the limit of {max_bytes >> 20:,} MiB, left out")


def have_common_suffix(first_path: str, second_path: str) -> bool:
    """Return whether one path is the other, with or without leading directories."""
    pairs = zip(reversed(split_path(first_path)), reversed(split_path(second_path)), strict=False)
    return all(first_component == second_component for first_component, second_component in pairs)


def split_path(name: str) -> list[str]:
    normalised_path = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    return [
        component for component in normalised_path.split("/") if component not in ("", ".")
    ] or [""]


def _is_hidden(component: str) -> bool:
    return component.startswith(".") or component.lower() in SYSTEM_FILES


def _walk_directory(
    directory: Path, prefix: str = "", ancestors: tuple[Path, ...] = ()
) -> Iterator[str]:
    """Yield relative file paths under `directory`, following symbolic links except in cycles."""
    resolved_path = directory.resolve()
    if resolved_path in ancestors:
        return
    try:
        entries = [entry for entry in os.scandir(directory) if not _is_hidden(entry.name)]
    except OSError as error:
        raise UserError(f"Cannot read {directory}: {error.strerror}. Give access to it.") from None
    for entry in entries:
        if entry.is_dir():
            yield from _walk_directory(
                Path(entry), f"{prefix}{entry.name}/", (*ancestors, resolved_path)
            )
        elif entry.is_file():
            yield prefix + entry.name
