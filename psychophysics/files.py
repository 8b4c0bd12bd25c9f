"""Content-addressed file storage: a file's name is its SHA-256, which reveals no content."""

from hashlib import sha256

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage


def store_file(data: bytes, directory: str, suffix: str) -> str:
    """Store `data` durably unless it exists, and return its name, such as `frames/<hash>.jpg`."""
    name = f"{directory}/{sha256(data).hexdigest()}{suffix}"
    if not default_storage.exists(name):
        default_storage.save(name, ContentFile(data))
    return name


def read_stored_file(name: str) -> bytes:
    with default_storage.open(name) as file:
        data: bytes = file.read()
    return data
