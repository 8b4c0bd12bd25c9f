"""The Observer interface, and a module per model family."""

import os

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# httpcore2 passes the timeout to epoll, which raises OverflowError above 24 days.
MAX_HUB_TIMEOUT_S = 24 * 3600
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > MAX_HUB_TIMEOUT_S:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(MAX_HUB_TIMEOUT_S)
