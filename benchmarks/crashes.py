"""Lost and duplicated answers over 20 server kills on each stack. It needs root."""

from typing import Any

from tests.support.crash_scenarios import run_on_services, run_on_sqlite


def run() -> dict[str, Any]:
    return {"sqlite": run_on_sqlite(kills=20), "postgresql_redis_s3": run_on_services(kills=20)}
