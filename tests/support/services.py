"""Real PostgreSQL, Redis and S3 servers on loopback, for as long as a command runs.

python -m tests.support.services COMMAND...
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import psycopg
import redis


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, timeout_s=90):
    """Return the first true value of `condition`, which may raise until it is ready."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            if value := condition():
                return value
            last_error = None
        except Exception as error:
            last_error = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"not true within {timeout_s} s") from last_error
        time.sleep(0.1)


def find_program(name):
    debian_directories = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = os.pathsep.join([os.environ["PATH"], *map(str, debian_directories)])
    return shutil.which(name, path=path) or sys.exit(f"Install {name}: see docs/development.md.")


class Server:
    stop_signal = signal.SIGKILL
    user = None

    def __init__(self, directory):
        self.directory, self.port = directory, find_free_port()

    def start(self):
        with (self.directory / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.build_command(), stdout=log, stderr=log, cwd=self.directory, user=self.user
            )
        wait_until(self.is_ready)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # No clean shutdown: a restart goes through crash recovery.
    user = "nobody" if os.geteuid() == 0 else None

    def __init__(self, directory):
        super().__init__(directory)
        if self.user:
            shutil.chown(directory, self.user)
        initdb = [
            find_program("initdb"),
            "-D",
            "data",
            "-U",
            "tachisto",
            "-A",
            "trust",
            "-E",
            "UTF8",
        ]
        subprocess.run(
            [*initdb, "-N"], cwd=directory, user=self.user, check=True, capture_output=True
        )
        self.env = {"DATABASE_URL": f"postgresql://tachisto@127.0.0.1:{self.port}/postgres"}

    def build_command(self):
        return [
            find_program("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-k",
            "",
            f"-p{self.port}",
        ]

    def is_ready(self):
        with psycopg.connect(self.env["DATABASE_URL"]):
            return True


class Redis(Server):
    """Redis without persistence, so that a restart loses every message."""

    @property
    def env(self):
        return {"REDIS_URL": f"redis://127.0.0.1:{self.port}/0"}

    def build_command(self):
        return [
            find_program("redis-server"),
            "--bind",
            "127.0.0.1",
            f"--port {self.port}",
            "--save",
            "",
        ]

    def is_ready(self):
        return redis.from_url(self.env["REDIS_URL"]).ping()


class S3(Server):
    @property
    def env(self):
        return {
            "TACHISTO_S3_BUCKET": "tachisto",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "tachisto",
            "AWS_SECRET_ACCESS_KEY": "only-for-tests",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def build_command(self):
        components = ["master", "volume", "filer"]
        ports = [
            f"-{component}.port{kind}={find_free_port()}"
            for component in components
            for kind in ("", ".grpc")
        ]
        ports += [
            f"-s3.port={self.port}",
            f"-s3.port.grpc={find_free_port()}",
            "-s3.port.iceberg=0",
        ]
        env_assignments = [f"{name}={value}" for name, value in self.env.items()]
        loopback_options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
        storage_options = ["-dir=.", "-volume.max=100", "-master.volumeSizeLimitMB=200"]
        return [
            "env",
            *env_assignments,
            find_program("weed"),
            "server",
            "-s3",
            *loopback_options,
            *storage_options,
            *ports,
        ]

    def is_ready(self):
        client = boto3.client(
            "s3",
            endpoint_url=self.env["AWS_ENDPOINT_URL"],
            aws_access_key_id=self.env["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self.env["AWS_SECRET_ACCESS_KEY"],
            region_name="us-east-1",
        )
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket="tachisto")
        return client.put_object(Bucket="tachisto", Key=".ready", Body=b"yes")


@contextmanager
def run_servers(*server_classes):
    with ExitStack() as stack:
        servers = []
        for server_class in server_classes:
            server = server_class(Path(stack.enter_context(tempfile.TemporaryDirectory())))
            server.start()
            stack.callback(server.stop)
            servers.append(server)
        yield servers


def get_environment(servers):
    return {name: value for server in servers for name, value in server.env.items()}


if __name__ == "__main__":
    with run_servers(Postgres, Redis, S3) as servers:
        status = subprocess.run(sys.argv[1:], env=os.environ | get_environment(servers)).returncode
    sys.exit(status)
