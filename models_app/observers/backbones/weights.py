"""Fetch pretrained weights from the TACHISTO_WEIGHTS directory or from Hugging Face."""

import os
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path

from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.utils import logging

from models_app.filenames import WEIGHTS
from psychophysics.errors import UserError

# A trained head is valid only for its backbone's weights, so built-in models pin a revision.
REVISIONS = {
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "timm/vit_small_patch14_dinov2.lvd142m": "4610ca143709d58a633b6397a74412c2c3842454",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
}


@dataclass(frozen=True)
class WeightsVersion:
    """Identifies a repository's weights. A file in TACHISTO_WEIGHTS has no `revision`."""

    revision: str | None
    sha256: str


def resolve_weights_version(repository: str, revision: str | None) -> WeightsVersion:
    """Return the commit and SHA-256 of the weights that `fetch_pretrained_file` returns now."""
    path = fetch_pretrained_file(repository, revision=revision)
    is_in_hub_cache = path.parent.parent.name == "snapshots"
    return WeightsVersion(path.parent.name if is_in_hub_cache else revision, _hash_file(path))


def get_verified_weights(repository: str, version: WeightsVersion) -> Path:
    path = fetch_pretrained_file(repository, revision=version.revision)
    if _hash_file(path) != version.sha256:
        raise UserError(
            f"{path} differs from the weights that this model was trained on (SHA-256 "
            f"{version.sha256}). Put those in TACHISTO_WEIGHTS as {repository}/{WEIGHTS}, "
            "or train the model again under another name."
        )
    return path


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def fetch_pretrained_file(
    repository: str, name: str = WEIGHTS, revision: str | None = None
) -> Path:
    directory = os.environ.get("TACHISTO_WEIGHTS")
    if directory and (path := Path(directory, repository, name).expanduser()).is_file():
        return path
    revision = revision or REVISIONS.get(repository)
    if isinstance(cached_path := try_to_load_from_cache(repository, name, revision=revision), str):
        return Path(cached_path)
    logging.set_verbosity_error()  # it logs each retry
    try:
        # Fail fast: the download itself retries an unreachable host for 30 s.
        get_hf_file_metadata(hf_hub_url(repository, name, revision=revision))
        return Path(hf_hub_download(repository, name, revision=revision))
    except PermissionError as error:
        raise UserError(
            f"Cannot write {error.filename}. Set XDG_CACHE_HOME to a writable directory."
        ) from error
    except Exception as error:  # the hub's own errors, and those of its HTTP client
        raise UserError(
            f"Could not download {repository}/{name} from Hugging Face ({type(error).__name__}). "
            f"Check the network, or set TACHISTO_WEIGHTS to a directory with {repository}/{name}."
        ) from error
