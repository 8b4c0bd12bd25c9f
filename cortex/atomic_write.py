"""Write a file under a temporary name and rename it, so that no reader sees part of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, whose file replaces `path` unless the block raises."""
    with TemporaryDirectory(dir=path.parent, prefix=".") as directory:
        temporary_path = Path(directory, "partial")
        yield temporary_path
        temporary_path.replace(path)
