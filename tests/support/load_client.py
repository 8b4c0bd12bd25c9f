"""A load-test client that sends and times one participant's requests, as the player does."""

import asyncio
import json
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import numpy as np

from tests.support.load_site import SLUG

RETRY_PAUSE_S = 0.25


def build_trial_result(text: str) -> dict[str, Any]:
    timing = [
        {"requested_ms": ms, "planned_ms": ms, "measured_ms": ms + 0.1} for ms in (500, 1000, 200)
    ]
    display = {
        "refresh_hz": 60,
        "scale": 0.8,
        "pixel_ratio": 2,
        "fullscreen": True,
        "pixels_per_degree": None,
    }
    return {
        "text": text,
        "first_key_ms": 812.5,
        "submit_ms": 1930.1,
        "timing": timing,
        "display": display,
    }


@dataclass
class RequestStats:
    latencies_s: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: list[str] = field(default_factory=list)
    acknowledged: list[str] = field(default_factory=list)

    def summarise_latencies(self, kind: str) -> dict[str, float]:
        median, p99, maximum = np.percentile(self.latencies_s[kind], [50, 99, 100]) * 1000
        latencies_ms = {"median_ms": median, "p99_ms": p99, "longest_ms": maximum}
        return {"requests": len(self.latencies_s[kind])} | {
            name: round(float(ms), 1) for name, ms in latencies_ms.items()
        }


class LoadClient:
    """One connection. Retries a failed request for `retry_timeout_s`, as the player does."""

    def __init__(self, url: str, stats: RequestStats, retry_timeout_s: float = 0) -> None:
        self.stats, self.retry_timeout_s = stats, retry_timeout_s
        self.token = secrets.token_urlsafe(32)
        self.http = aiohttp.ClientSession(
            url,
            headers={"Authorization": f"Bearer {self.token}"},
            cookie_jar=aiohttp.CookieJar(unsafe=True),
            timeout=aiohttp.ClientTimeout(total=90),
        )

    async def send_request(self, kind: str, method: str, path: str, **body: Any) -> bytes:
        """Return the response body, or b"" after an error, which is recorded in `stats`."""
        start = time.perf_counter()
        while True:
            try:
                async with self.http.request(
                    method, path, raise_for_status=True, **body
                ) as response:
                    content = await response.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                self.stats.errors.append(f"{kind}: {getattr(error, 'status', repr(error))}")
                if time.perf_counter() - start >= self.retry_timeout_s:
                    return b""
                await asyncio.sleep(RETRY_PAUSE_S)
            else:
                self.stats.latencies_s[kind].append(time.perf_counter() - start)
                return content

    async def join(self) -> list[dict[str, Any]]:
        """Join the study, and return its trials."""
        study_path, identity = f"/api/play/studies/{SLUG}", {"browser": self.token}
        resume_response = json.loads(
            await self.send_request("arrive", "POST", f"{study_path}/arrivals", json=identity)
        )
        consent = identity | {"consent": resume_response["consent"]}
        session = await self.send_request(
            "join", "POST", f"{study_path}/participants", json=consent
        )
        trials: list[dict[str, Any]] = json.loads(session)["trials"]
        return trials

    async def save(self, position: int) -> None:
        text = f"{self.token[:12]} {position}"
        if await self.send_request(
            "save", "PUT", f"/api/play/answers/{position}", json=build_trial_result(text)
        ):
            self.stats.acknowledged.append(text)

    async def finish(self) -> None:
        await self.send_request("finish", "POST", "/api/play/completion")
        await self.http.close()
