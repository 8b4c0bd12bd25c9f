import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from psychophysics.errors import UserError
from psychophysics.management.base import TachistoCommand, get_by_name_or_error
from psychophysics.models import Study


class Command(TachistoCommand):
    help = "Print the dashboard's statistics for a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="SLUG")
        format_group = parser.add_mutually_exclusive_group()
        format_group.add_argument("--json", action="store_true", help="Print every number as JSON.")
        format_group.add_argument("--tests", action="store_true", help="Add contrasts and ANOVAs.")
        format_group.add_argument(
            "--html", type=Path, metavar="FILE", help="Write the dashboard as one new file."
        )
        parser.add_argument("--strict", action="store_true", help="Accept only the category name.")
        parser.add_argument(
            "--include-excluded", action="store_true", help="Include excluded participants."
        )
        parser.add_argument(
            "--pool-groups", action="store_true", help="Pool all participant groups."
        )
        parser.add_argument(
            "--sem", action="store_true", help="With --html, draw the SEM as accuracy's error bars."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        study = get_by_name_or_error(Study, slug=options["study"])
        from tachisto.reports.report import Report

        report = Report(
            study,
            options["strict"],
            options["include_excluded"],
            pool_groups=options["pool_groups"],
        )
        if options["json"]:
            self.stdout.write(json.dumps(report.as_dict(), indent=2, allow_nan=False))
        elif path := options["html"]:
            from tachisto.reports.document import render_report_document

            html = render_report_document(report, options["sem"])
            try:
                with path.open("x", encoding="utf-8") as file:
                    file.write(html)
            except OSError as error:
                advice = "Name a new file in an existing directory."
                raise UserError(f"Cannot write {path}: {error.strerror}. {advice}") from error
            self.stdout.write(f"Wrote {path}.")
        else:
            from tachisto.reports.terminal import format_report

            self.stdout.write(format_report(report, options["tests"]))
