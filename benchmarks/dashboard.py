"""How long results take for a large study: the dashboard in a browser, scoring, and an export."""

import json
import time
from statistics import median
from typing import Any

import httpx
from playwright.sync_api import Browser, sync_playwright

from tests.support.browsers import find_installed_chromium
from tests.support.installation import ROOT, LocalInstallation
from tests.support.load_site import create_temp_directory

VISITS_BY_TRIAL_COUNT = {64_000: 5, 640_000: 3}
LOGIN_SCRIPT = """
from django.test import Client
client = Client()
user, _ = User.objects.get_or_create(username="timer", is_staff=True, is_superuser=True)
client.force_login(user)
print(client.session.session_key)
"""
CHART_TIMES_SCRIPT = """() => {
  const times = [...document.querySelectorAll("[data-chart]")].map((card) => +card.dataset.drawn);
  const [{ responseStart }] = performance.getEntriesByType("navigation");
  return times.length && times.every(Boolean) && [responseStart, times[0], Math.max(...times)];
}"""


def run() -> dict[str, Any]:
    results = {}
    with create_temp_directory() as directory, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_installed_chromium())
        for trials in VISITS_BY_TRIAL_COUNT:
            installation = LocalInstallation(directory / str(trials), PYTHONPATH=str(ROOT))
            installation.run("migrate")
            _evaluate_expression(installation, f"create_large_study({trials}).pk")
            results[trials] = measure_dashboard(installation, browser, trials)
    return {
        "measure": "seconds until every chart is drawn, with 64,000 trials",
        "ours": results[64_000]["all_charts_s"],
        "peer": None,
        "trials": results,
    }


def measure_dashboard(
    installation: LocalInstallation, browser: Browser, trials: int
) -> dict[str, float]:
    slug, session = f"large-{trials}", installation.run_python(LOGIN_SCRIPT)
    url = f"{installation.url}/admin/studies/{slug}"
    with installation.serve("--workers", 0), browser.new_context() as context:
        context.add_cookies([{"name": "sessionid", "value": session, "url": installation.url}])
        page, visits = context.new_page(), []
        for visit in range(1 + VISITS_BY_TRIAL_COUNT[trials]):
            page.goto(f"{installation.url}/admin/")
            _evaluate_expression(installation, f"add_participant({slug!r}, {visit})")
            page.goto(f"{url}/results/", wait_until="commit")
            visits.append(page.wait_for_function(CHART_TIMES_SCRIPT, polling=250).json_value())
        export = _time_download(f"{url}/export/trials.csv", session)
    first_visit, *later_visits = ([round(ms / 1000, 2) for ms in visit] for visit in visits)
    names = ("server_s", "first_chart_s", "all_charts_s")
    return {
        **{name: median(times) for name, *times in zip(names, *later_visits, strict=True)},
        "all_charts_on_a_new_server_s": first_visit[-1],
        "scoring_s": round(_evaluate_expression(installation, f"measure_scoring_s({slug!r})"), 2),
        **export,
    }


def _evaluate_expression(installation: LocalInstallation, expression: str) -> Any:
    code = f"import json; from benchmarks.large_study import *; print(json.dumps({expression}))"
    return json.loads(installation.run_python(code))


def _time_download(url: str, session: str) -> dict[str, float]:
    start = time.perf_counter()
    with httpx.stream("GET", url, cookies={"sessionid": session}, timeout=120) as response:
        chunks = [
            (time.perf_counter() - start, len(chunk))
            for chunk in response.raise_for_status().iter_raw()
        ]
    return {
        "export_first_byte_s": round(chunks[0][0], 2),
        "export_s": round(chunks[-1][0], 2),
        "export_mb": round(sum(size for _, size in chunks) / 1e6, 1),
    }
