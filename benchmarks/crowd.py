"""Load test: 1,000 participants join within a minute and answer at human pace, on each database.

Meanwhile a model trains and a researcher reloads the dashboard.
"""

import asyncio
import random
import re
from typing import Any

from tests.support import load_site
from tests.support.installation import LocalInstallation
from tests.support.load_client import LoadClient, RequestStats
from tests.support.services import Postgres, get_environment, run_servers

PARTICIPANT_COUNT = 1000
RAMP_UP_S = 60
TRIAL_COUNT = 24
# 1.7 s of fixation, box and image, then the typing.
TRIAL_S = (3.0, 4.5)
PASSWORD = "only-for-this-run"


async def simulate_participant(url: str, stats: RequestStats, index: int) -> None:
    rng = random.Random(index)
    await asyncio.sleep(RAMP_UP_S * index / PARTICIPANT_COUNT)
    client = LoadClient(url, stats)
    page = await client.send_request("page", "GET", f"/study/{load_site.SLUG}/")
    for asset in set(re.findall(r'"(/static/[^"]+)"', page.decode())):
        await client.send_request("asset", "GET", asset)
    for position, trial in enumerate(await client.join()):
        for frame in trial["frames"]:
            if frame["url"]:
                await client.send_request("frame", "GET", frame["url"])
        await asyncio.sleep(rng.uniform(*TRIAL_S))
        await client.save(position)
    await client.finish()


async def poll_dashboard(
    url: str, stats: RequestStats, participant_tasks: asyncio.Future[Any]
) -> None:
    client = LoadClient(url, stats)
    del client.http.headers["Authorization"]
    await client.send_request("login", "GET", "/admin/login/")
    (csrf,) = (cookie.value for cookie in client.http.cookie_jar)
    form = {"username": "researcher", "password": PASSWORD, "csrfmiddlewaretoken": csrf}
    await client.send_request("login", "POST", "/admin/login/", data=form)
    while not participant_tasks.done():
        page = await client.send_request(
            "dashboard", "GET", f"/admin/studies/{load_site.SLUG}/results/"
        )
        if b"Answer keys" not in page:
            stats.errors.append("dashboard: not shown")
        await asyncio.sleep(2)
    await client.http.close()


async def run_load(url: str) -> RequestStats:
    stats = RequestStats()
    participant_tasks = asyncio.gather(
        *(simulate_participant(url, stats, index) for index in range(PARTICIPANT_COUNT))
    )
    await asyncio.gather(participant_tasks, poll_dashboard(url, stats, participant_tasks))
    return stats


def run_with_environment(variables: dict[str, str]) -> dict[str, Any]:
    with load_site.create_temp_directory() as directory:
        installation = LocalInstallation(directory / "home", **variables)
        load_site.open_study(installation, PARTICIPANT_COUNT, TRIAL_COUNT)
        load_site.import_scenes(installation, "training", photos=600, seed=2)
        installation.run_python(
            f"User.objects.create_superuser('researcher', password={PASSWORD!r})"
        )
        installation.run("train", "catnet", "--dataset", "training", "--queue")
        with installation.serve():
            stats = asyncio.run(run_load(installation.url))
            training_status = installation.run_python(
                "job = Job.objects.get(); print(job.state, job.status)"
            )
        return {
            "errors": len(stats.errors),
            "first_errors": stats.errors[:5],
            "stored_exactly_once": sorted(load_site.list_stored_answers(installation))
            == sorted(stats.acknowledged),
            "fewest_and_most_views_of_a_stimulus": load_site.get_answer_count_range(installation),
            "training_at_the_end": training_status,
            **{
                kind: stats.summarise_latencies(kind)
                for kind in ("save", "join", "frame", "dashboard")
            },
        }


def run() -> dict[str, Any]:
    sqlite_result = run_with_environment({})
    with run_servers(Postgres) as servers:
        return {
            "sqlite": sqlite_result,
            "postgresql": run_with_environment(get_environment(servers)),
        }
