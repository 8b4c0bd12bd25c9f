from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from psychophysics.management.base import TachistoCommand, make_int_range_parser
from tachisto.serving import web


class Command(TachistoCommand):
    help = "Run the web server and its job workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=make_int_range_parser(1, 65535), default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="Default: this machine only.")
        parser.add_argument(
            "--processes",
            type=make_int_range_parser(1, 256),
            default=web.get_default_process_count(),
            help="Web processes. Default: one per core, from 2 to 8.",
        )
        parser.add_argument(
            "--workers",
            type=make_int_range_parser(0, 256),
            default=1,
            help="Workers for jobs. Default: 1.",
        )

    def handle(self, *, host: str, port: int, processes: int, workers: int, **_: Any) -> None:
        web.check_port(host, port)
        lines = [f"Tachisto is at {web.build_base_url(host, port)}/admin/ (Ctrl-C stops it)."]
        if not User.objects.filter(is_staff=True).exists():
            lines.append("Nobody can log in yet: run `tachisto createsuperuser`.")
        web.run_server(host, port, processes, workers, lambda: print(*lines, sep="\n", flush=True))
