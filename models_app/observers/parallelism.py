"""Reduce torch's thread synchronisation and page faults on a CPU."""

import ctypes
import platform
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch

from models_app.observers.hardware import get_device

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8


def configure_malloc() -> None:
    """Stop glibc from returning freed feature maps to the OS: the page faults add 20% run time."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 2**25)  # the maximum that glibc accepts
        mallopt(M_TRIM_THRESHOLD, 2**28)
        mallopt(M_ARENA_MAX, 1)  # a thread's own arena ignores that threshold


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Map `function` over `items`, one per core, which is faster than intra-op parallelism."""
    thread_count = torch.get_num_threads()
    if thread_count == 1 or get_device().type != "cpu":
        return list(map(function, items))
    try:
        return list(_get_thread_pool(thread_count).map(function, items))
    finally:
        torch.set_num_threads(
            thread_count
        )  # threads started later take the number that was set last


@cache
def _get_thread_pool(thread_count: int) -> ThreadPoolExecutor:
    def use_one_thread() -> None:
        torch.get_num_threads()  # a thread's first use of torch would undo the next line
        torch.set_num_threads(1)

    return ThreadPoolExecutor(thread_count, initializer=use_one_thread)
