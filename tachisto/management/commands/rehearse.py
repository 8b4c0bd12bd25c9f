from argparse import ArgumentParser
from typing import Any

from psychophysics.errors import UserError
from psychophysics.management.base import JobCommand, get_by_name_or_error, make_int_range_parser
from psychophysics.models import Study
from tachisto.simulation.rehearsal import MAX_PARTICIPANTS, RehearseStudy, rehearse_study


class Command(JobCommand):
    help = "Run simulated participants through a copy of a study, and print its power."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_argument = parser.add_argument
        add_argument("study", metavar="SLUG")
        add_argument(
            "--participants",
            type=make_int_range_parser(1, MAX_PARTICIPANTS),
            default=24,
            metavar="N",
        )
        add_argument(
            "--model", metavar="NAME", help="Simulate this model's accuracy, not the published."
        )
        add_argument("--seed", type=make_int_range_parser(0, 2**31 - 1), default=0, metavar="N")
        add_argument(
            "--contrast",
            nargs=2,
            metavar=("CONDITION", "BASELINE"),
            help="The contrast of the power analysis. Default: the design's first two conditions.",
        )
        add_argument(
            "--size",
            type=make_int_range_parser(1, 1000),
            metavar="N",
            help="Test at this size only.",
        )
        add_argument(
            "--difference",
            type=make_int_range_parser(1, 99),
            metavar="POINTS",
            help="The difference in percent correct to detect. Overrides the assumed one.",
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        study = get_by_name_or_error(Study, slug=options["study"])
        rehearsal_arguments = options["participants"], options["model"], options["seed"]
        job_definition = RehearseStudy(study.pk, *rehearsal_arguments)
        job_definition.list_pending_steps()  # Validates the arguments before anything is created.
        power_text = self.format_power_analysis(study, options)
        if options["queue"]:
            self.start_job(job_definition, True, study)
        else:
            rehearsal = rehearse_study(study, *rehearsal_arguments)
            self.stdout.write(
                f"{rehearsal} has {job_definition.participants} simulated participants. "
                f"See their results on its dashboard, or with `tachisto report {rehearsal}`."
            )
        self.stdout.write(power_text)

    def format_power_analysis(self, study: Study, options: dict[str, Any]) -> str:
        from tachisto.reports.tables import build_power_table, describe_power
        from tachisto.reports.terminal import format_tables
        from tachisto.simulation.power import compute_power_curve

        contrast = options["contrast"] or study.design.condition_names[:2]
        if len(contrast) < 2:
            return "With one condition there is no contrast to find the power for."
        difference = options["difference"] and options["difference"] / 100
        try:
            curve = compute_power_curve(
                study, *contrast, options["size"], options["model"], difference
            )  # type: ignore[call-arg]
        except UserError as error:
            if options["contrast"] or options["size"]:
                raise
            return str(error)
        return format_tables([build_power_table(curve)]) + describe_power(curve)
