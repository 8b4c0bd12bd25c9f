"""Read and write a model's arrays as a safetensors file. Loading one executes no code."""

import os
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from cortex.atomic_write import write_atomically
from cortex.errors import CortexError


def write_arrays(arrays: dict[str, np.ndarray], path: str | os.PathLike[str]) -> None:
    output_path = Path(path)
    try:
        with write_atomically(output_path) as temporary_path:
            save_file(arrays, temporary_path)
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", error)
        raise CortexError(f"Cannot write {output_path}: {cause}. Choose another path.") from error


def read_arrays(path: str | os.PathLike[str]) -> dict[str, np.ndarray]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise CortexError(f"Cannot read {path}: {error}. Give a file made by save().") from error
