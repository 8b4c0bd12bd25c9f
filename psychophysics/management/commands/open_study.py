from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import transaction

from psychophysics.errors import UserError
from psychophysics.management.base import (
    TachistoCommand,
    get_by_name_or_error,
    make_int_range_parser,
)
from psychophysics.models import Recruiting, Study
from psychophysics.participation import assignment, lifecycle
from psychophysics.participation.progress import count_participants
from psychophysics.participation.recruiters import RECRUITERS

RECRUITING_OPTIONS = ("done_code", "exit_url")


class Command(TachistoCommand):
    help = "Open a study to participants and print its link; or preview, pause or close it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="The study's name.")
        state_group = parser.add_mutually_exclusive_group()
        for flag, value, help_text in (
            ("--preview", "", "Change no state, and print a link that records nothing."),
            ("--pause", Study.State.PAUSED, "Temporarily admit no participants."),
            ("--close", Study.State.CLOSED, "Admit no participants. Active ones can finish."),
        ):
            state_group.add_argument(
                flag, dest="state", action="store_const", const=value, help=help_text
            )
        parser.set_defaults(state=Study.State.OPEN)
        parser.add_argument(
            "--participants",
            type=make_int_range_parser(1, assignment.MAX_QUOTA),
            metavar="N",
            help="The participant quota, rounded up to whole rotations of the lists.",
        )
        parser.add_argument("--recruiter", type=str.lower, choices=RECRUITERS)
        parser.add_argument("--code", dest="done_code", metavar="CODE", help="The completion code.")
        parser.add_argument("--exit-url", metavar="URL", help="SONA's client-side completion URL.")
        parser.add_argument(
            "--port",
            type=make_int_range_parser(1, 65535),
            default=8000,
            help="The port in the link.",
        )

    def handle(self, *, slug: str, state: str, participants: int | None, **options: Any) -> None:
        study = get_by_name_or_error(Study, slug=slug)
        lifecycle.check_accepts_participants(study)
        with transaction.atomic():
            self._change_recruiting(study, options)
            if state:
                lifecycle.set_state(study, state)
        # Outside the transaction, which would block other studies' saves while lists are written.
        if participants:
            assignment.set_participant_quota(study, participants)
        base_url = settings.PUBLIC_URL or f"http://127.0.0.1:{options['port']}"
        counts = count_participants(study)
        lines = [
            f"{study} is {study.state}: {counts['free']} of {counts['places']} places are free."
        ]
        if state == Study.State.OPEN:
            lines.append(f"Participants: {base_url}{lifecycle.build_participant_link(study)}")
        if state in (Study.State.OPEN, ""):
            lines.append(
                f"Preview, which records nothing: {base_url}{lifecycle.build_preview_link(study)}"
            )
            lines.append("The links work while `tachisto serve` runs.")
        self.stdout.write("\n".join(lines))

    def _change_recruiting(self, study: Study, options: dict[str, Any]) -> None:
        recruiting = Recruiting.get_for_study(study)
        recruiter_key = options["recruiter"] or recruiting.recruiter
        values = {
            name: options[name].strip() for name in RECRUITING_OPTIONS if options[name] is not None
        }
        for name, value in values.items():
            field = getattr(Recruiting, name).field
            if len(value) > field.max_length:
                raise UserError(f"The {field.verbose_name} is too long. Check what you pasted.")
            if value and name not in RECRUITERS[recruiter_key].fields:
                raise UserError(
                    f"{RECRUITERS[recruiter_key].label} uses no {field.verbose_name}. "
                    "Leave that option out, or name another --recruiter."
                )
        lifecycle.select_recruiter(recruiting, recruiter_key, values)
        lifecycle.save_recruiting(recruiting)
