import os
import signal
import socket
import sys
from pathlib import Path

import httpx
import pytest

from tests.support.file_job import read_attempts
from tests.support.installation import LocalInstallation, list_group_pids
from tests.support.services import wait_until


@pytest.fixture
def installation(tmp_path):
    return LocalInstallation(
        tmp_path / "home",
        [sys.executable, str(Path(__file__).with_name("manage_with_test_job.py"))],
    )


def test_a_busy_port_and_a_bad_option_give_a_one_line_error(installation):
    with socket.create_server(("127.0.0.1", installation.port), reuse_port=True):
        assert "already in use. Choose another port" in installation.run_expecting_error(
            "serve", "--port", installation.port
        )
    assert "'web' is not an integer" in installation.run_expecting_error("serve", "--port", "web")


@pytest.mark.slow
def test_a_worker_is_replaced_and_ctrl_c_stops_everything(installation, tmp_path):
    (tmp_path / "stall").touch()
    with installation.serve() as server:
        installation.run_python(
            "from psychophysics.jobs.queue import enqueue_job;"
            "from tests.support.file_job import TouchFilesJob;"
            f"enqueue_job(TouchFilesJob({str(tmp_path)!r}))"
        )
        ((_, first_worker),) = wait_until(lambda: read_attempts(tmp_path))
        os.kill(int(first_worker), signal.SIGTERM)
        wait_until(lambda: len(read_attempts(tmp_path)) == 2)
        (tmp_path / "stall").unlink()
        wait_until((tmp_path / "sum").exists)
        os.killpg(server.pid, signal.SIGINT)
        assert server.wait(30) == 0
        wait_until(lambda: not list_group_pids(server))
    assert "Traceback" not in installation.log.read_text()


def test_a_large_body_is_rejected_before_it_is_sent(installation):
    with installation.serve("--workers", 0, "--processes", 1):
        for path in ("/admin/login/", "/api/play/answers/0", "/api/v1/studies/"):
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {2**30}\r\n\r\n"
            with socket.create_connection(
                ("127.0.0.1", installation.port), timeout=60
            ) as connection:
                connection.sendall(head.encode())
                assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_killing_the_main_process_stops_its_children(installation):
    with installation.serve() as server:
        assert len(list_group_pids(server)) > 3
        server.kill()
        wait_until(lambda: not list_group_pids(server))


def test_tachisto_url_configures_https(tmp_path):
    installation = LocalInstallation(tmp_path / "home", TACHISTO_URL="https://Study.example.org/")
    assert "no issues (0 silenced)" in installation.run("check", "--deploy")
    proxy_headers = {"Host": "study.example.org", "X-Forwarded-Proto": "https"}
    with installation.serve("--workers", 0):
        login_response = httpx.get(f"{installation.url}/admin/login/", headers=proxy_headers)
        http_response = httpx.get(
            f"{installation.url}/admin/login/", headers={"Host": "study.example.org"}
        )
        other_host_response = httpx.get(
            f"{installation.url}/admin/login/", headers=proxy_headers | {"Host": "other.example"}
        )
        assert httpx.get(f"{installation.url}/health").json() == {"database": True, "disk": True}
    assert "Secure" in login_response.headers["set-cookie"]
    assert "max-age" in login_response.headers["strict-transport-security"]
    assert http_response.headers["location"] == "https://study.example.org/admin/login/"
    assert other_host_response.status_code == 400


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("TACHISTO_URL", "study.example.org", "Write it like https://"),
        ("DATABASE_URL", "mysql://x", "must begin with postgresql://"),
        ("DATABASE_URL", "postgresql://127.0.0.1:{port}/x", "The database failed"),
    ],
)
def test_a_wrong_setting_gives_a_one_line_error(installation, variable, value, message):
    installation.env[variable] = value.format(port=installation.port)
    assert message in installation.run_expecting_error("serve")


def test_loading_the_commands_imports_no_slow_library(installation):
    code = (
        "import sys; from tachisto import cli; sys.argv[1:] = ['--help']; cli.main(); "
        "print(sorted({'numpy', 'pandas', 'pydantic', 'torch'} & set(sys.modules)))"
    )
    assert installation.run_python(code).splitlines()[-1] == "[]"


def test_the_web_process_loads_no_model_library(installation):
    code = "import sys, tachisto.wsgi; print(sorted({'torch', 'quadrants'} & set(sys.modules)))"
    assert installation.run_python(code) == "[]"
