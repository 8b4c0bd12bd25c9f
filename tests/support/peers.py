"""Virtual environments for the peer implementations, separate from the project's."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from filelock import FileLock

PEERS_DIRECTORY = Path(__file__).parents[2] / ".peers"


def ensure_peer_python(
    name: str, *requirements: str, share_packages: bool = False, python_version: str = ""
) -> Path:
    """Return the interpreter of an environment with `requirements`, made on first use.

    `python_version` is a specifier such as ">=3.9,<3.13", which uv finds or downloads. The default
    is this interpreter.

    With `share_packages` it also sees this environment's packages, so that both sides of a
    comparison run on the same torch.
    """
    directory = PEERS_DIRECTORY / name
    python, stamp_path = directory / "bin" / "python", directory / "installed.txt"
    expected_stamp = "\n".join([sys.prefix, sys.version, python_version, *requirements])
    PEERS_DIRECTORY.mkdir(exist_ok=True)
    with FileLock(PEERS_DIRECTORY / f"{name}.lock"):
        if stamp_path.exists() and stamp_path.read_text() == expected_stamp:
            return python
        if python_version:
            uv = [sys.executable, "-m", "uv", "venv", "--quiet", "--clear", "--no-project"]
            subprocess.run([*uv, "--python", python_version, directory], check=True)
        else:
            venv.create(directory, clear=True, symlinks=True)
        if share_packages:
            packages = Path(sysconfig.get_path("purelib", vars={"base": str(directory)}))
            (packages / "project.pth").write_text(sysconfig.get_path("purelib"))
        if requirements:
            pip = [sys.executable, "-m", "pip", "--python", str(python)]
            install = [*pip, "install", "--quiet", "--no-compile", *requirements]
            subprocess.run(install, check=True, stdout=sys.stderr)
        stamp_path.write_text(expected_stamp)
    return python
