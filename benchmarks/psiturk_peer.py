"""psiTurk 3.3.1 with its default settings: SQLite, and 2 × cores + 1 gevent workers."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.support.installation import kill_process_group
from tests.support.load_client import LoadClient, build_trial_result
from tests.support.peers import ensure_peer_python
from tests.support.services import find_free_port, wait_until

# Its pyOpenSSL needs an older cryptography release, and its gunicorn needs pkg_resources.
PYTHON_VERSIONS = ">=3.10,<3.13"  # psiTurk does not import on 3.13.
REQUIREMENTS = ("psiturk==3.3.1", "cryptography==37.0.4", "setuptools<80")


@contextmanager
def run_psiturk_server(directory: Path) -> Iterator[str]:
    python = ensure_peer_python("psiturk", *REQUIREMENTS, python_version=PYTHON_VERSIONS)
    port = find_free_port()
    (directory / "templates").mkdir(parents=True)
    for page in ("exp", "error", "closepopup", "thanks-mturksubmit"):
        (directory / "templates" / f"{page}.html").write_text(page)
    (directory / "config.txt").write_text(f"[Server Parameters]\nhost = 127.0.0.1\nport = {port}\n")
    env = os.environ | {"HOME": str(directory), "AWS_EC2_METADATA_DISABLED": "true"}
    create_tables_script = "import psiturk.experiment, psiturk.db; psiturk.db.init_db()"
    subprocess.run([python, "-c", create_tables_script], cwd=directory, env=env, check=True)
    server = subprocess.Popen(
        [python, "-m", "psiturk.experiment_server"],
        cwd=directory,
        env=env,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        wait_until(lambda: httpx.get(f"http://127.0.0.1:{port}/sync/nobody", timeout=60))
        yield f"http://127.0.0.1:{port}"
    finally:
        kill_process_group(server)


class PsiturkClient(LoadClient):
    """psiturk.js saves by sending every trial so far."""

    async def join(self) -> list[dict[str, object]]:
        name = self.token[:12].replace("_", "").replace("-", "")
        ids = {"hitId": "hit", "assignmentId": name, "workerId": name, "mode": "debug"}
        await self.send_request("join", "GET", "/exp", params=ids)
        self.id = f"{name}:{name}"
        self.rows: list[str] = []
        return []

    async def save(self, position: int) -> None:
        text = f"{self.token[:12]} {position}"
        row = {"uniqueid": self.id, "current_trial": position, "dateTime": int(time.time() * 1000)}
        # Each row is encoded once, so that the client is not what slows psiTurk down.
        self.rows.append(
            json.dumps(row | {"trialdata": build_trial_result(text)}, separators=(",", ":"))
        )
        body = f'{{"currenttrial":{position + 1},"data":[{",".join(self.rows)}]}}'
        headers = {"Content-Type": "application/json"}
        if await self.send_request("save", "PUT", f"/sync/{self.id}", data=body, headers=headers):
            self.stats.acknowledged.append(text)

    async def finish(self) -> None:
        await self.http.close()
