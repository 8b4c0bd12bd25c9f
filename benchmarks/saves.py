"""Durable saves per second: 50 clients each save a 200-trial study as fast as they can."""

import asyncio
import time
from typing import Any

from benchmarks.psiturk_peer import PsiturkClient, run_psiturk_server
from tests.support import load_site
from tests.support.installation import LocalInstallation
from tests.support.load_client import LoadClient, RequestStats

CLIENT_COUNT = 50
TRIAL_COUNT = 200
WARM_UP_S = 5


async def save_studies(client_class: type[LoadClient], url: str) -> dict[str, Any]:
    await asyncio.sleep(WARM_UP_S)  # Until every process of the server has started.
    stats = RequestStats()
    clients = [client_class(url, stats) for _ in range(CLIENT_COUNT)]
    for client in clients:
        await client.join()

    async def save_trials(client: LoadClient) -> None:
        for position in range(TRIAL_COUNT):
            await client.save(position)

    start = time.perf_counter()
    await asyncio.gather(*map(save_trials, clients))
    rate = len(stats.acknowledged) / (time.perf_counter() - start)
    for client in clients:
        await client.finish()
    return {
        "per_second": round(rate, 1),
        "errors": len(stats.errors),
        **stats.summarise_latencies("save"),
    }


def run() -> dict[str, Any]:
    with load_site.create_temp_directory() as directory:
        installation = LocalInstallation(directory / "home")
        load_site.open_study(installation, CLIENT_COUNT, TRIAL_COUNT)
        with installation.serve():
            our_result = asyncio.run(save_studies(LoadClient, installation.url))
        our_result["stored_after_kill"] = len(load_site.list_stored_answers(installation))
        with run_psiturk_server(directory / "psiturk") as url:
            peer_result = asyncio.run(save_studies(PsiturkClient, url))
    return {
        "measure": "durable saves per second",
        "ours": our_result["per_second"],
        "peer": peer_result["per_second"],
        "ratio": round(our_result["per_second"] / peer_result["per_second"], 2),
        "tachisto": our_result,
        "psiturk": peer_result,
    }
