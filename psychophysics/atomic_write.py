"""Write a file under a temporary name and rename it, so that readers never see it incomplete."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp

TEMPORARY_PREFIX = ".partial-"


@contextmanager
def write_atomically(path: Path, temporary_path: Path | None = None) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` on success, and is deleted on an exception.

    `temporary_path` must be on the file system of `path`. It defaults to a new hidden file with
    mode 0600 in the same directory. A caller that needs durability calls `os.fsync` itself.
    """
    if temporary_path is None:
        descriptor, name = mkstemp(dir=path.parent, prefix=TEMPORARY_PREFIX)
        os.close(descriptor)
        temporary_path = Path(name)
    try:
        yield temporary_path
        temporary_path.replace(path)
    except BaseException:
        temporary_path.unlink(missing_ok=True)
        raise
