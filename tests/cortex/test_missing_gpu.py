"""Back end selection on a machine whose CUDA driver sees no device."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

# CUDA_ERROR_NO_DEVICE is 100. The driver returns it under an empty CUDA_VISIBLE_DEVICES.
MOCK_DRIVER = """
int cuInit(unsigned flags) { return 100; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuGetErrorName(int error, const char **name) { *name = "CUDA_ERROR_NO_DEVICE"; return 0; }
int cuGetErrorString(int error, const char **text) { *text = "no device"; return 0; }
"""


@pytest.fixture
def start_device(tmp_path):
    """Start cortex in a new process that loads the mock driver."""
    compile_command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so"]
    (library,) = Path(find_spec("quadrants").origin).parent.glob("_lib/core/*.so")
    names = {name.decode() for name in re.findall(rb"\0(cu[A-Z]\w+)(?=\0)", library.read_bytes())}
    # Every other function returns CUDA_ERROR_NOT_INITIALIZED.
    stubs = [f"int {name}() {{ return 3; }}" for name in names if f"{name}(" not in MOCK_DRIVER]
    source = "\n".join([MOCK_DRIVER, *stubs])
    subprocess.run(compile_command, input=source, text=True, check=True)
    (tmp_path / "libcuda.so.1").symlink_to("libcuda.so")

    def start_process(backend):
        return subprocess.run(
            [sys.executable, "-c", "from cortex import device; print(device.get_device().name)"],
            env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "CORTEX_BACKEND": backend},
            capture_output=True,
            text=True,
        )

    return start_process


def test_another_backend_starts_and_prints_nothing(start_device):
    result = start_device("auto")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout in ("cpu\n", "vulkan\n", "metal\n", "amdgpu\n")


def test_requesting_cuda_names_the_missing_device(start_device):
    assert "No cuda device or driver was found" in start_device("cuda").stderr
