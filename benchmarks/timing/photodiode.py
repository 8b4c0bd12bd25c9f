"""A photodiode in software: it watches a few pixels of a virtual X screen, from its own process.

Xvfb has no panel and no vertical sync, so this times frames reaching the display server, not light.
"""

import mmap
import os
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

WIDTH, HEIGHT = 1280, 1024
# Inside every photo, and clear of the cross and the question.
X, Y, PIXEL_COUNT = 300, 300, 16
GREY = bytes([128]) * PIXEL_COUNT
SAMPLE_INTERVAL_S = 0.0004


class Flash(NamedTuple):
    """An interval in which the pixels were not grey. Its duration is exact to ±`uncertainty_ms`."""

    onset_ms: float
    duration_ms: float
    uncertainty_ms: float


@contextmanager
def start_virtual_screen(directory: Path) -> Iterator[str]:
    """Start an X server that keeps its framebuffer in `directory`, and yield its DISPLAY."""
    screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", str(directory), "-nolisten", "tcp"]
    with subprocess.Popen(["Xvfb", "-displayfd", "1", *screen], stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def _sample_pixels(file: Path, parent: Connection) -> None:
    with suppress(PermissionError):  # Without root, a busy machine leaves more trials unreadable.
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    screen = mmap.mmap(os.open(file, os.O_RDONLY), 0, access=mmap.ACCESS_READ)
    # An XWD file: a header that gives its own size and the palette's, then 4 bytes a pixel.
    header_bytes, colour_count = struct.unpack_from(">I72xI", screen)
    start = header_bytes + 12 * colour_count + 4 * (Y * WIDTH + X)
    edges, is_lit, previous_sample_s = [], False, time.time()
    parent.send("watching")
    while not parent.poll():
        time.sleep(SAMPLE_INTERVAL_S)
        sample_start_s, row = time.time(), screen[start : start + 4 * PIXEL_COUNT]
        if is_lit == (row[0::4] == row[1::4] == row[2::4] == GREY):
            is_lit = not is_lit
            edges.append((previous_sample_s * 1000, time.time() * 1000))
        previous_sample_s = sample_start_s
    parent.send(edges)


@contextmanager
def record_flashes(directory: Path) -> Iterator[list[Flash]]:
    """Yield a list that, after the block, holds its flashes on the clock of `Date.now()`."""
    parent_connection, child_connection = get_context("fork").Pipe()
    sampler = get_context("fork").Process(
        target=_sample_pixels, args=(directory / "Xvfb_screen0", child_connection), daemon=True
    )
    sampler.start()
    parent_connection.recv()
    flashes: list[Flash] = []
    yield flashes
    parent_connection.send("stop")
    # An edge lies between the last sample before it and the first after it.
    edges = [
        ((earliest_ms + latest_ms) / 2, (latest_ms - earliest_ms) / 2)
        for earliest_ms, latest_ms in parent_connection.recv()
    ]
    sampler.join()
    for (onset_ms, onset_uncertainty_ms), (offset_ms, offset_uncertainty_ms) in zip(
        edges[::2], edges[1::2], strict=False
    ):
        flashes.append(
            Flash(onset_ms, offset_ms - onset_ms, onset_uncertainty_ms + offset_uncertainty_ms)
        )
