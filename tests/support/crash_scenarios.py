"""Fault injection: no acknowledged answer may be lost, and jobs must give the same result.

The full-disk fault mounts a small tmpfs, so this runs as root.
"""

import asyncio
import os
import random
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import Any

import psutil

from tachisto.serving.worker import NICENESS
from tests.support import load_site
from tests.support.installation import LocalInstallation, kill_process_group, list_group_pids
from tests.support.load_client import LoadClient, RequestStats
from tests.support.services import S3, Postgres, Redis, get_environment, run_servers, wait_until

CLIENT_COUNT = 20
TRIAL_COUNT = 24
MAX_PARTICIPANTS = 2000


@contextmanager
def mount_small_disk(directory: Path) -> Iterator[None]:
    directory.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=600m", "tmpfs", directory], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


@contextmanager
def generate_load(installation: LocalInstallation) -> Iterator[RequestStats]:
    """Run participants continuously. Those in progress when the block exits finish the study."""
    stats, stop_event = RequestStats(), Event()

    async def run_participants() -> None:
        for _ in range(MAX_PARTICIPANTS // CLIENT_COUNT):
            client = LoadClient(installation.url, stats, retry_timeout_s=180)
            for position, _trial in enumerate(await client.join()):
                await client.save(position)
                await asyncio.sleep(0 if stop_event.is_set() else 0.15)
            await client.finish()
            if stop_event.is_set():
                return

    async def run_clients() -> None:
        await asyncio.gather(*(run_participants() for _ in range(CLIENT_COUNT)))

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(asyncio.run, run_clients())
        try:
            yield stats
        finally:
            stop_event.set()
        future.result()


def wait_for_saves(stats: RequestStats, count: int) -> None:
    expected_count = len(stats.acknowledged) + count
    wait_until(lambda: len(stats.acknowledged) >= expected_count)


def create_study(installation: LocalInstallation, name: str, *options: str) -> None:
    installation.run(
        "create_study", "B1", "--dataset", "scenes", "--name", name, "--targets", 12, *options
    )


def describe_stimuli(installation: LocalInstallation, name: str) -> str:
    rows = f"Stimulus.objects.filter(target__study__slug={name!r}).order_by('pk')"
    sizes = "[len(read_stored_file(frame['file'])) for frame in row.frames if frame['file']]"
    code = f"print([(row.condition, row.timeline, {sizes}) for row in {rows}])"
    return str(installation.run_python(f"from psychophysics.files import read_stored_file\n{code}"))


def kill_worker(server: subprocess.Popen[bytes]) -> None:
    def list_worker_pids() -> list[int]:
        server_niceness = psutil.Process(server.pid).nice()
        worker_niceness = min(server_niceness + NICENESS, 19)
        return [
            pid
            for pid in list_group_pids(server)
            if psutil.Process(pid).nice() == worker_niceness != server_niceness
        ]

    os.kill(wait_until(list_worker_pids)[0], signal.SIGKILL)


def fill_disk(installation: LocalInstallation, stats: RequestStats) -> None:
    """Keep the disk full until more than CLIENT_COUNT requests have failed."""
    initial_error_count = len(stats.errors)
    filler = installation.home / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(2**20))
    wait_until(lambda: len(stats.errors) > initial_error_count + CLIENT_COUNT)
    filler.unlink()


def run_with_faults(
    installation: LocalInstallation,
    kills: int,
    other_faults: Sequence[Callable[[RequestStats], None]],
) -> dict[str, Any]:
    random_source = random.Random(0)
    load_site.open_study(installation, MAX_PARTICIPANTS, TRIAL_COUNT)
    create_study(installation, "undisturbed")
    server = installation.start_server()
    try:
        with generate_load(installation) as stats:
            create_study(installation, "disturbed", "--queue")
            wait_until(
                lambda: installation.run_python("print(Job.objects.get().state)") != "waiting"
            )
            kill_worker(server)
            state_when_killed = installation.run_python("print(Job.objects.get().state)")
            for fault in other_faults:
                wait_for_saves(stats, 20)
                fault(stats)
            for _ in range(kills):
                wait_for_saves(stats, random_source.randint(20, 80))
                kill_process_group(server)
                server = installation.start_server()
        count_active_jobs_code = "print(Job.objects.filter(state__in=Job.ACTIVE).count())"
        wait_until(lambda: installation.run_python(count_active_jobs_code) == "0", timeout_s=240)
    finally:
        kill_process_group(server)
    stored_answers = load_site.list_stored_answers(installation)
    return {
        "server_kills": kills,
        "acknowledged": len(stats.acknowledged),
        "failed_requests_repeated": len(stats.errors),
        "lost": len(set(stats.acknowledged) - set(stored_answers)),
        "stored_twice": len(stored_answers) - len(set(stored_answers)),
        "job_when_its_worker_was_killed": state_when_killed,
        "job": installation.run_python("print(Job.objects.get().status)"),
        "same_result_as_undisturbed": describe_stimuli(installation, "disturbed")
        == describe_stimuli(installation, "undisturbed"),
    }


def run_on_sqlite(kills: int) -> dict[str, Any]:
    with load_site.create_temp_directory() as directory, mount_small_disk(directory / "home"):
        installation = LocalInstallation(directory / "home")
        return run_with_faults(installation, kills, [lambda stats: fill_disk(installation, stats)])


def run_on_services(kills: int) -> dict[str, Any]:
    with (
        load_site.create_temp_directory() as directory,
        run_servers(Postgres, Redis, S3) as servers,
    ):
        installation = LocalInstallation(directory / "home", **get_environment(servers))
        postgres, redis, _ = servers
        return run_with_faults(
            installation, kills, [lambda _: postgres.restart(), lambda _: redis.restart()]
        )
