"""Download files with retries, resumption and checksum verification."""

import hashlib
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

import httpx

from psychophysics.atomic_write import write_atomically
from psychophysics.datasets import limits
from psychophysics.datasets.manifest import UnusableItemError
from psychophysics.datasets.probe import probe_image
from psychophysics.errors import UserError
from psychophysics.jobs.definition import ProgressCallback

RETRY_DELAYS_S = (0, 0.5, 2)
TIMEOUT_S = 30
MD5_ETAG = re.compile(r'"([0-9a-f]{32})"')


class CorruptDownloadError(Exception):
    """The downloaded data fail their checksum or exceed the size limit."""


class Downloader:
    def __init__(self, base_url: str) -> None:
        self.base_url = base_url.rstrip("/")
        self.client = httpx.Client(
            timeout=TIMEOUT_S, follow_redirects=True, headers={"Accept-Encoding": "identity"}
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.client.close()

    def download_resumable(
        self, url_path: str, destination: Path, sha256: str, progress: ProgressCallback
    ) -> None:
        """Download `url_path` to `destination`, resuming a partial file, and verify `sha256`."""
        if destination.exists() and _compute_file_digest(destination) == sha256:
            return
        # Not `write_atomically`, which deletes the bytes that the next attempt resumes from.
        partial_path = destination.with_name(f".{destination.name}.partial")

        def attempt_download(url: str) -> None:
            self._append_response(url, partial_path, limits.MAX_UPLOAD_BYTES, progress)
            if _compute_file_digest(partial_path) != sha256:
                partial_path.unlink()
                raise CorruptDownloadError("its SHA-256 is not the expected one")
            partial_path.replace(destination)

        try:
            self._retry_download(url_path, attempt_download)
        except UnusableItemError:
            raise UserError(f"{self.base_url} has no {url_path}. Check the mirror's URL.") from None

    def download_photo(self, url_path: str, destination: Path) -> None:
        """Download a photo unless `destination` is already a valid image.

        Raise `UnusableItemError` if the server responds with 404.
        """
        with suppress(FileNotFoundError, UnusableItemError):
            probe_image(destination.read_bytes())
            return
        partial_path = destination.with_name(f".{destination.name}.partial")

        def attempt_download(url: str) -> None:
            partial_path.unlink(missing_ok=True)
            with write_atomically(destination, partial_path):
                headers = self._append_response(
                    url, partial_path, limits.MAX_PHOTO_BYTES, lambda fraction, note: None
                )
                # COCO publishes no checksums of photos, but S3's ETag is the file's MD5.
                etag = MD5_ETAG.fullmatch(headers.get("ETag", ""))
                is_s3 = headers.get("Server") == "AmazonS3"
                if etag and is_s3 and _compute_file_digest(partial_path, "md5") != etag[1]:
                    raise CorruptDownloadError("its MD5 is not the one that the server gives")

        self._retry_download(url_path, attempt_download)

    def _append_response(
        self, url: str, destination: Path, max_bytes: int, progress: ProgressCallback
    ) -> httpx.Headers:
        received_bytes = destination.stat().st_size if destination.exists() else 0
        with self.client.stream(
            "GET", url, headers={"Range": f"bytes={received_bytes}-"} if received_bytes else {}
        ) as response:
            if response.status_code == httpx.codes.NOT_FOUND:
                raise UnusableItemError
            if (
                received_bytes
                and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE
            ):
                return response.headers
            response.raise_for_status()
            received_bytes = (
                received_bytes if response.status_code == httpx.codes.PARTIAL_CONTENT else 0
            )
            total_bytes = received_bytes + int(response.headers.get("Content-Length", 0))
            with destination.open("ab" if received_bytes else "wb") as output:
                for chunk in response.iter_bytes():
                    received_bytes += output.write(chunk)
                    if max(received_bytes, total_bytes) > max_bytes:
                        raise CorruptDownloadError(
                            f"it is over the limit of {max_bytes >> 20:,} MiB"
                        )
                    progress(
                        received_bytes / max(received_bytes, total_bytes),
                        f"Downloading: {received_bytes >> 20:,} MiB",
                    )
            return response.headers

    def _retry_download(self, url_path: str, attempt_download: Callable[[str], None]) -> None:
        url = f"{self.base_url}/{url_path}"
        for delay_s in RETRY_DELAYS_S:
            time.sleep(delay_s)
            try:
                return attempt_download(url)
            except httpx.HTTPStatusError as error:
                cause = f"the server answered {error.response.status_code}"
            except (httpx.HTTPError, httpx.InvalidURL, CorruptDownloadError) as error:
                cause = str(error).rstrip(".") or type(error).__name__
        raise UserError(
            f"Cannot download {url}: {cause}. Check the connection, and run it again to resume."
        )


def _compute_file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()
