"""Time each admin page and API URL of `a1`, and write the times to the file given as argument."""

import json
import sys
import time
from pathlib import Path
from statistics import median

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

import tachisto.wsgi  # noqa: F401

REQUEST_COUNT = 3
REHEARSAL_TABS = ("results", "results/stimuli", "live", "keys", "review", "export")
STUDY_TABS = ("stimuli", "design", "recruiting", "models", "rehearsal", "sharing")


def list_urls(dataset_id: int) -> list[str]:
    tables = ("dataset", f"dataset/{dataset_id}/change", "study", "study/add", "participant", "job")
    return [
        "/admin/",
        "/admin/experiments/",
        "/admin/models_app/trainedmodel/",
        "/admin/models_app/trainedmodel/add/",
        *(f"/admin/psychophysics/{table}/" for table in tables),
        *(f"/admin/studies/a1/{tab}/" for tab in STUDY_TABS),
        *(f"/admin/studies/a1-rehearsal/{tab}/" for tab in REHEARSAL_TABS),
        "/study/a1/",
        "/api/v1/studies/",
        *(f"/api/v1/studies/a1-rehearsal/{endpoint}" for endpoint in ("report/", "trials/")),
        "/api/v1/studies/a1-rehearsal/files/trials.csv",
    ]


def time_url(client: Client, url: str) -> dict[str, float]:
    times_ms = []
    for _ in range(REQUEST_COUNT):
        start = time.perf_counter()
        with CaptureQueriesContext(connection) as queries:
            response = client.get(url)
            response.getvalue()
        times_ms.append(1000 * (time.perf_counter() - start))
        assert response.status_code == 200, url
    return {"first_ms": round(times_ms[0]), "ms": round(median(times_ms)), "queries": len(queries)}


def main() -> None:
    from django.contrib.auth.models import User
    from rest_framework.authtoken.models import Token

    from psychophysics.models import Dataset

    user, _ = User.objects.get_or_create(username="timer", is_staff=True, is_superuser=True)
    token, _ = Token.objects.get_or_create(user=user)
    client = Client(headers={"Host": "localhost", "Authorization": f"Token {token.key}"})
    client.force_login(user)
    dataset = Dataset.objects.get(name="photos")
    times = {url: time_url(client, url) for url in list_urls(dataset.pk)}
    Path(sys.argv[1]).write_text(json.dumps(times))


if __name__ == "__main__":
    main()
