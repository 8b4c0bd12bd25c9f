"""Run plenoptic, which is installed in its own environment, on pairs of images."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from tests.support.peers import ensure_peer_python


def run_plenoptic(
    job: Literal["errors", "race"], pairs: Sequence[tuple[Image.Image, Image.Image]]
) -> list[dict[str, Any]]:
    """Run a job of `plenoptic_peer.py` on each (photo, texture) pair of equal-sized RGB images."""
    python = ensure_peer_python("plenoptic", "plenoptic==2.1.1", share_packages=True)
    with tempfile.TemporaryDirectory() as directory:
        pairs_path = Path(directory) / "pairs.npy"
        np.save(pairs_path, [[np.asarray(image) for image in pair] for pair in pairs])
        command = [
            str(python),
            str(Path(__file__).with_name("plenoptic_peer.py")),
            job,
            str(pairs_path),
        ]
        return json.loads(subprocess.check_output(command))
