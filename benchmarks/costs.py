"""The time and peak memory of one Python process."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

SERVICE_VARIABLES = ("DATABASE_URL", "REDIS_URL", "TACHISTO_S3_BUCKET")


def measure_process(arguments: list[str], home: Path, fails: bool = False) -> dict[str, float]:
    """Run Python with `arguments` and the data directory `home`, and return its resource usage.

    A child inherits its parent's peak memory, so a small wrapper process starts it.
    """
    environment = {
        name: value for name, value in os.environ.items() if name not in SERVICE_VARIABLES
    }
    wrapper_command = [sys.executable, "-I", __file__, *arguments]
    output = subprocess.check_output(
        wrapper_command, env=environment | {"TACHISTO_HOME": str(home)}
    )
    costs: dict[str, float] = json.loads(output)
    if bool(status := costs.pop("status")) != fails:
        raise subprocess.CalledProcessError(int(status), arguments)
    return costs


def get_peak_memory_gib(usage: resource.struct_rusage) -> float:
    """Convert `usage.ru_maxrss`, which is in bytes on macOS and in KiB on Linux."""
    return usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)


if __name__ == "__main__":
    start = time.perf_counter()
    status = subprocess.run([sys.executable, *sys.argv[1:]], stdout=sys.stderr).returncode
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    costs = {
        "status": status,
        "seconds": round(time.perf_counter() - start, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_gib": round(get_peak_memory_gib(usage), 2),
    }
    print(json.dumps(costs))
