import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.urls import reverse

from psychophysics.errors import UserError
from psychophysics.management.base import TachistoCommand, make_int_range_parser
from psychophysics.models import Job
from psychophysics.participation.lifecycle import build_participant_link
from tachisto.demo.login import get_or_create_demo_user
from tachisto.demo.photos import get_or_create_synthetic_dataset, get_or_import_coco_dataset
from tachisto.serving import web

HOST = "127.0.0.1"


class Command(TachistoCommand):
    help = "Build a short study, evaluate both models on it, and serve it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--coco", type=Path, metavar="FILE", help="Default: drawn scenes.")
        parser.add_argument("--images", type=Path, metavar="DIR", help="The COCO file's photos.")
        parser.add_argument("--port", type=make_int_range_parser(1, 65535), default=8000)
        parser.add_argument("--targets", type=make_int_range_parser(8, 400), default=96)

    def handle(
        self, *, coco: Path | None, images: Path | None, port: int, targets: int, **_: Any
    ) -> None:
        from tachisto.demo.study import (
            enqueue_evaluations,
            get_or_create_rehearsal,
            open_demo_study,
        )

        if (coco is None) != (images is None):
            raise UserError("--coco FILE and --images DIR go together. Pass both, or neither.")
        web.check_port(HOST, port)
        user, password = get_or_create_demo_user()
        if coco and images:
            stimulus_dataset = training_dataset = get_or_import_coco_dataset(coco, images, user)
        else:
            stimulus_dataset = get_or_create_synthetic_dataset(
                "demo", photo_count=targets + 8, seed=1, owner=user
            )
            training_dataset = get_or_create_synthetic_dataset(
                "demo-training", photo_count=targets + 24, seed=2, owner=user
            )
        study = open_demo_study(stimulus_dataset, training_dataset, targets, user)
        rehearsal = get_or_create_rehearsal(study)
        jobs = enqueue_evaluations(study, training_dataset, user)
        base_url = web.build_base_url(HOST, port)

        def print_instructions() -> None:
            print(
                f"\nTake part:   {base_url}{build_participant_link(study)}",
                f"Dashboard:   {base_url}{reverse('study-results', args=[rehearsal.slug])}"
                "   (simulated data)",
                f"             {base_url}{reverse('study-results', args=[study.slug])}"
                "   (real data)",
                f"Log in as:   {user.username}",
                f"Password:    {password}",
                "\nCtrl-C stops everything. The data stay for the next start.",
                sep="\n",
                flush=True,
            )
            _print_job_outcomes(jobs)

        web.run_server(HOST, port, process_count=2, worker_count=1, on_ready=print_instructions)


def _print_job_outcomes(jobs: list[Job]) -> None:
    while jobs:
        time.sleep(1)
        current_jobs = Job.objects.filter(pk__in=[job.pk for job in jobs])
        jobs = [job for job in current_jobs if job.is_active]
        for job in current_jobs:
            if not job.is_active:
                print(f"{job}: {job.status}", flush=True)
