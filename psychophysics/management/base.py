"""The base classes of commands: automatic migration, one-line errors, and `--queue`."""

import errno
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, ObjectNotUpdated
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import IntegrityError, OperationalError
from django.db.models import Model

from psychophysics.errors import UserError
from psychophysics.jobs.definition import JobDefinition
from psychophysics.jobs.queue import enqueue_job
from psychophysics.jobs.terminal import run_in_terminal
from psychophysics.management.upgrade import upgrade_database
from psychophysics.models import Study
from psychophysics.text_formatting import format_names

DJANGO_OPTIONS = {
    "--version",
    "--verbosity",
    "--settings",
    "--pythonpath",
    "--no-color",
    "--force-color",
}


class TachistoCommand(BaseCommand):
    requires_system_checks = ()
    needs_tables = True

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.suppressed_base_arguments = DJANGO_OPTIONS

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **options)
        if parser.called_from_command_line:
            parser.error = lambda message: parser.exit(  # type: ignore[method-assign]
                2, f"{parser.prog}: {message}. See `{parser.prog} --help`.\n"
            )
        return parser

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_tables:
                upgrade_database()
            return super().execute(*args, **options)
        except UserError as error:
            raise CommandError(error) from error
        except OperationalError as error:
            cause = str(error).partition("\n")[0]
            hint = "Check DATABASE_URL, if set, and the free disk space."
            raise CommandError(f"The database failed: {cause}. {hint}") from error
        except BrokenPipeError:  # as in `tachisto report a1 | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise SystemExit(141) from None
        except OSError as error:
            path_suffix = f" ({error.filename})" if error.filename else ""
            is_disk_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            hint = "Free some disk space" if is_disk_full else "Correct that"
            raise CommandError(
                f"{error.strerror or error}{path_suffix}. {hint}, and run it again."
            ) from error
        except (ObjectDoesNotExist, ObjectNotUpdated, IntegrityError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise CommandError(
                f"Data that this command uses were deleted or changed while it ran ({cause}). "
                "Run it again."
            ) from error
        except KeyboardInterrupt:
            raise CommandError("Stopped. Run it again to finish.", returncode=130) from None


class JobCommand(TachistoCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", action="store_true", help="Queue the job for workers.")

    def start_job(
        self, definition: JobDefinition, use_queue: bool, study: Study | None = None
    ) -> bool:
        """Run `definition` now, or queue it if `use_queue`. Return whether it has finished."""

        if use_queue:
            job = enqueue_job(definition, study=study)
            self.stdout.write(f"Queued job {job.pk}: {job}. `tachisto worker` runs it.")
        else:
            run_in_terminal(definition)
        return not use_queue


def get_by_name_or_error[Row: Model](model: type[Row], **lookup: str) -> Row:
    """Return the row that matches `lookup`, such as `slug="a1"`, or raise `UserError`."""
    if row := model._default_manager.filter(**lookup).first():
        return row
    ((field, name),) = lookup.items()
    existing_names = model._default_manager.order_by("-pk").values_list(field, flat=True)
    hint = (
        f"Use one of: {format_names(existing_names)}."
        if existing_names
        else "There is none yet: make one first."
    )
    raise UserError(f"There is no {model._meta.verbose_name} named {name!r}. {hint}")


def make_int_range_parser(minimum: int, maximum: int) -> Callable[[str], int]:
    """Return an argparse type that accepts integers from `minimum` to `maximum`, inclusive."""

    def parse_int(text: str) -> int:
        if not (text.isdecimal() and minimum <= int(text) <= maximum):
            raise ArgumentTypeError(f"{text!r} is not an integer from {minimum} to {maximum}")
        return int(text)

    return parse_int
