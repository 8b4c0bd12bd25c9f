"""The product's settings, with a temporary data directory."""

import atexit
import os
import shutil
import tempfile
from importlib import import_module
from pathlib import Path

os.environ["TACHISTO_HOME"] = _home = tempfile.mkdtemp(prefix="tachisto-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
# Tests run in parallel, and threads that busy-wait for a core slow them all.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# It configures Hugging Face's client, which a test module may import first through timm.
import_module("models_app.observers")
# Playwright keeps an event loop in the test's thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

from tachisto.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

# Parallel test processes share the servers, but each has its own queues and S3 prefix.
if REDIS_URL:  # noqa: F405
    _worker_index = os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")
    for _queue in RQ_QUEUES.values():  # noqa: F405
        _queue["URL"] = f"{REDIS_URL.rpartition('/')[0]}/{_worker_index}"  # noqa: F405
if "bucket_name" in (_options := STORAGES["default"]["OPTIONS"]):  # noqa: F405
    _options["location"] = Path(_home).name
