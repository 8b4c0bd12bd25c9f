"""Initialise Quadrants on the best available back end, and allocate device arrays.

Most arrays are *laned*: the first axis indexes groups of images, and each element is a vector with
one SIMD lane per image of the group. A kernel is therefore written as if for one image, while a CPU
processes a whole group per instruction. On a GPU a group is one image.

In a kernel, `+=` is not atomic. Use it only on thread-local variables.
"""

import io
import logging
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from cortex import gpu_probe
from cortex.errors import CortexError

os.environ["ENABLE_QUADRANTS_HEADER_PRINT"] = "False"
os.environ.setdefault("QD_LOG_LEVEL", "error")
os.environ.pop("QD_ARCH", None)  # it would override the back end that the kernels are built for

import quadrants as qd

Array: Any = qd.types.ndarray()
Static: Any = qd.template()

BACKENDS = ("cuda", "amdgpu", "metal", "vulkan", "cpu")
GPU_BATCH_SIZE = 32

lock = threading.RLock()
"""Held while a batch is on the device, since all batches share its buffers."""


@dataclass(frozen=True)
class ComputeDevice:
    name: str
    lane_count: int
    group_count: int
    pid: int

    @property
    def batch_size(self) -> int:
        return self.lane_count * self.group_count


_device: ComputeDevice | None = None
_buffers: dict[tuple[Any, ...], Any] = {}


def get_device() -> ComputeDevice:
    """Return the compute device, initialising it on first use."""
    global _device
    with lock:
        if _device is None:
            _device = _initialise_device(
                os.environ.get("CORTEX_BACKEND", "").strip().lower() or "auto"
            )
    if _device.pid != os.getpid():
        raise CortexError("Quadrants cannot run after a fork. Start new processes with 'spawn'.")
    return _device


# A kernel cannot call `get_device()`, because Quadrants rejects a call that returns a dataclass.
def get_lane_count() -> int:
    return get_device().lane_count


def get_coarse_block_size() -> int:
    """Return the iterations per thread block for a loop with few, expensive iterations."""
    return 1 if get_device().name == "cpu" else 32


def _initialise_device(name: str) -> ComputeDevice:
    if name == "auto":
        name = next(backend for backend in BACKENDS if has_hardware(backend))
    elif name not in BACKENDS:
        raise CortexError(f"CORTEX_BACKEND is {name!r}. Use auto, {', '.join(BACKENDS)}.")
    elif not (_is_supported(name) if name == "vulkan" else has_hardware(name)):
        raise CortexError(f"No {name} device or driver was found. Unset CORTEX_BACKEND.")
    is_cpu = name == "cpu"
    with redirect_stdout(io.StringIO()):
        qd.init(
            arch=getattr(qd, name),
            enable_fallback=False,
            offline_cache=True,
            unrolling_limit=0,
            cpu_max_num_threads=_get_thread_count(),
            # Unscalarised vectors reach LLVM as SIMD values, which run 5 times faster.
            real_matrix_scalarize=not is_cpu,
            # The default scheduling gives a loop of under 512 iterations to one thread.
            cpu_work_scheduling=qd.CPUWorkScheduling.FIXED_SIZE,
        )
    logging.getLogger("cortex").info("cortex runs on %s", name)
    if is_cpu:
        return ComputeDevice(name, _detect_simd_lane_count(), 1, os.getpid())
    return ComputeDevice(name, 1, GPU_BATCH_SIZE, os.getpid())


def _is_supported(name: str) -> bool:
    return bool(qd.lang.misc.is_arch_supported(getattr(qd, name)))


def has_hardware(name: str) -> bool:
    """Return whether the back end `name` has real hardware, not only a driver or an emulator."""
    if name in gpu_probe.PROBES:
        probe_command = [sys.executable, "-I", "-S", gpu_probe.__file__, name]
        if subprocess.run(probe_command, capture_output=True).returncode != 0:
            return False
    return _is_supported(name)


def _get_thread_count() -> int:
    thread_limit = os.environ.get("OMP_NUM_THREADS", "")
    if thread_limit.isdigit() and int(thread_limit) > 0:
        return int(thread_limit)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@cache
def get_host_thread_pool() -> ThreadPoolExecutor:
    """Return the thread pool for Pillow's decoding and resizing, which release the GIL."""
    get_device()
    return ThreadPoolExecutor(_get_thread_count(), "cortex")


def _detect_simd_lane_count() -> int:
    extensions = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    return 16 if {"X86_V4", "AVX512F"} & set(extensions) else 8


def get_buffer(name: str, *shape: int, dtype: Any = qd.f32) -> Any:
    """Return the cached device array for `name` and `shape`. It is not cleared between batches."""
    get_device()
    key = (name, shape, str(getattr(dtype, "n", "")))
    if key not in _buffers:
        _buffers[key] = qd.ndarray(dtype, shape)
    return _buffers[key]


def get_laned_buffer(name: str, group_count: int, *shape: int, dtype: Any = qd.f32) -> Any:
    """Return a cached laned array of `group_count` groups, with `shape` per image."""
    return get_buffer(
        name, group_count, *shape, dtype=qd.types.vector(get_device().lane_count, dtype)
    )


def upload_array(values: np.ndarray) -> Any:
    """Copy `values`, which all images share, to a new device array."""
    get_device()
    is_integer = values.dtype.kind in "iu"
    array = qd.ndarray(qd.i32 if is_integer else qd.f32, values.shape)
    array.from_numpy(values.astype(np.int32 if is_integer else np.float32))
    return array


def upload_vectors(values: np.ndarray) -> Any:
    """Upload `values` with the last axis as a vector element, whose length is a power of 2."""
    get_device()
    array = qd.ndarray(qd.types.vector(values.shape[-1], qd.f32), values.shape[:-1])
    array.from_numpy(values.astype(np.float32))
    return array


def to_lanes(values: np.ndarray, name: str | None = None) -> Any:
    """Copy one row per image to a zero-padded laned array: the cached buffer `name`, if given."""
    lane_count = get_device().lane_count
    padded = np.zeros((-(-len(values) // lane_count) * lane_count, *values.shape[1:]), np.float32)
    padded[: len(values)] = values
    lane_groups = np.moveaxis(padded.reshape(-1, lane_count, *values.shape[1:]), 1, -1)
    if name is None:
        return upload_vectors(lane_groups)
    array = get_laned_buffer(name, *lane_groups.shape[:-1])
    array.from_numpy(lane_groups)
    return array


def from_lanes(array: Any) -> np.ndarray:
    """Copy a laned `array` to the host, with one row per image."""
    return np.moveaxis(array.to_numpy(), -1, 1).reshape(-1, *array.shape[1:])


@qd.func
def splat(value: Static):
    """Return a vector with `value` in every lane."""
    return qd.Vector([value for _ in qd.static(range(get_lane_count()))])


@qd.func
def map_lanes(function: Static, vector: Static):
    """Apply `function`, which Quadrants compiles only for scalars, to every lane of `vector`."""
    return qd.Vector([function(vector[lane]) for lane in qd.static(range(vector.n))])
