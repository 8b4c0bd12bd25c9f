"""Run the web server and its job workers."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from django.conf import settings
from django.db import connections

from psychophysics.errors import UserError
from tachisto.serving import QUEUES
from tachisto.serving.processes import supervise_process
from tachisto.serving.worker import run_worker

# Enough that one researcher's slow request does not block participants' saves.
THREADS_PER_PROCESS = 3
MAX_WAITING_REQUESTS = 4096


def get_default_process_count() -> int:
    return max(2, min(os.cpu_count() or 1, 8))


def check_port(host: str, port: int) -> None:
    """Raise UserError if `port` is in use. Granian would share it with another Granian server."""
    try:
        family = socket.getaddrinfo(host, port)[0][0]
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise UserError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another port with --port."
        ) from error


def build_base_url(host: str, port: int) -> str:
    display_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]", "::1": "[::1]"}.get(host, host)
    return settings.PUBLIC_URL or f"http://{display_host}:{port}"


def run_server(
    host: str, port: int, process_count: int, worker_count: int, on_ready: Callable[[], None]
) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` is called once `port` accepts connections."""
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    server = Granian(
        "tachisto.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=process_count,
        blocking_threads=THREADS_PER_PROCESS,
        backlog=MAX_WAITING_REQUESTS,
        backpressure=MAX_WAITING_REQUESTS,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.warning,
    )
    connections.close_all()
    threading.Thread(target=_call_when_listening, args=[host, port, on_ready], daemon=True).start()
    with ExitStack() as stack:
        for _ in range(worker_count):
            stack.enter_context(supervise_process(run_worker, QUEUES))
        server.serve()


def _call_when_listening(host: str, port: int, on_ready: Callable[[], None]) -> None:
    while True:
        try:
            socket.create_connection((host, port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
        else:
            return on_ready()
