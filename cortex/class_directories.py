"""Read a data set from a directory with one subdirectory per class."""

from collections.abc import Collection
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from PIL import Image

from cortex.errors import CortexError


@dataclass(frozen=True)
class ImageDataset:
    classes: dict[str, list[Path]]  # sorted by SHA-256, so file names do not matter
    background: list[Path]
    duplicate_count: int  # files skipped because another has the same bytes


def list_image_files(directory: Path) -> list[Path]:
    """List the image files under `directory` recursively, except hidden ones."""
    suffixes = {
        suffix
        for suffix, image_format in Image.registered_extensions().items()
        if image_format in Image.OPEN
    }
    return sorted(
        path
        for path in directory.rglob("*")
        if path.suffix.lower() in suffixes
        and path.is_file()
        and not any(
            component.startswith((".", "__MACOSX"))
            for component in path.relative_to(directory).parts
        )
    )


def read_dataset(
    directory: Path, background: str | None = None, skip: Collection[str] = ()
) -> ImageDataset:
    """List each class's images, deduplicated so that none is in both the training and test sets."""
    if not directory.is_dir():
        raise CortexError(
            f"{directory} is not a directory. Pass one with a subdirectory per class."
        )
    files_by_class: dict[str, dict[bytes, Path]] = {}
    known_digests: set[bytes] = set()
    duplicate_count = 0
    for path in list_image_files(directory):
        name, *subpath = path.relative_to(directory).parts
        if subpath:
            digest = sha256(path.read_bytes()).digest()
            files = files_by_class.setdefault(name, {})
            if digest in known_digests:
                duplicate_count += 1
            elif name not in skip:
                files[digest] = path
                known_digests.add(digest)
    for name in [*skip, *filter(None, [background])]:
        if name not in files_by_class:
            raise CortexError(
                f"{directory} has no subdirectory of images named {name!r}. Check it."
            )
    classes = {
        class_name: [files[digest] for digest in sorted(files)]
        for class_name, files in files_by_class.items()
        if class_name not in skip
    }
    negatives = classes.pop(background, []) if background else []
    if len(classes) < 2:
        raise CortexError(f"{directory} has fewer than two classes. Give each a subdirectory.")
    return ImageDataset(classes, negatives, duplicate_count)
