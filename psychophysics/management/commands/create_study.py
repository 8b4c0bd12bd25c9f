from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from psychophysics.errors import UserError
from psychophysics.management.base import JobCommand, get_by_name_or_error
from psychophysics.models import Dataset, Study
from psychophysics.text_formatting import format_count

if TYPE_CHECKING:
    from psychophysics.building.balance import StudyBalance


class Command(JobCommand):
    help = "Build a study's targets, frames and trial lists. Run it again to resume a build."

    def add_arguments(self, parser: ArgumentParser) -> None:
        from psychophysics.designs.loader import BUILT_IN_DESIGNS

        parser.add_argument("design", help=f"A TOML file, or one of {', '.join(BUILT_IN_DESIGNS)}.")
        parser.add_argument("--dataset", required=True, metavar="NAME")
        parser.add_argument("--name", required=True, metavar="SLUG", help="The study's name.")
        parser.add_argument(
            "--targets", type=int, metavar="N", help="Override the design's targets.count."
        )
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        parser.add_argument(
            "--for-study",
            metavar="SLUG",
            help="Label this timed study's targets, and not those of all on the data set.",
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        from psychophysics.building.studies import BuildStudy, plan_study
        from psychophysics.designs.loader import read_design_toml

        design_toml = read_design_toml(options["design"])
        dataset = get_by_name_or_error(Dataset, name=options["dataset"])
        study_to_label = (
            get_by_name_or_error(Study, slug=options["for_study"]) if options["for_study"] else None
        )
        is_new = not Study.objects.filter(slug=options["name"]).exists()
        study = plan_study(
            design_toml,
            dataset,
            options["name"],
            options["targets"],
            options["seed"],
            study_to_label=study_to_label,
        )
        try:
            is_finished = self.start_job(BuildStudy(study.pk), options["queue"], study)
        except UserError:
            if is_new:
                study.delete()
            raise
        if is_finished:
            study.refresh_from_db()
            self.print_summary(study, dataset)

    def print_summary(self, study: Study, dataset: Dataset) -> None:
        from psychophysics.building.balance import compute_balance

        study_balance = compute_balance(study)
        min_trials, max_trials = study_balance.trials_per_list
        participant_count = study_balance.lists_per_rotation
        self.stdout.write(
            f"Built {study}: {study_balance.target_count} targets of "
            f"{len(study_balance.categories)} categories, "
            f"{study_balance.counts_by_condition.total()} stimuli."
        )
        self.stdout.write(_format_balance_table(study_balance))
        self.stdout.write(
            f"One full rotation needs {format_count(participant_count, 'participant')}. Each sees "
            f"{max_trials if min_trials == max_trials else f'{min_trials}–{max_trials}'} main, "
            f"{study_balance.practice_count} practice "
            f"and {study_balance.catch_count} catch trials."
        )
        for note in [*study_balance.shortfalls, *_list_recommendations(study, dataset)]:
            self.stdout.write(note)


def _format_balance_table(study_balance: StudyBalance) -> str:
    from rich.console import Console
    from rich.table import Table

    table = Table("Condition", box=None, pad_edge=False)
    for size in study_balance.sizes:
        table.add_column(f"Size {size}" if size else "Targets", justify="right")
    for condition in study_balance.conditions:
        table.add_row(
            condition,
            *(
                str(study_balance.counts_by_condition[condition, size])
                for size in study_balance.sizes
            ),
        )
    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as capture:
        console.print(table)
    return capture.get()


def _list_recommendations(study: Study, dataset: Dataset) -> list[str]:
    from psychophysics.answer_keys.label_sources import list_labelling_studies
    from psychophysics.building.candidates import (
        filter_main_targets,
        list_categories,
        resolve_design_categories,
    )

    if study.is_labelling:
        labeller_count = study.design.scoring.labellers
        participant_count = labeller_count * study.lists_per_rotation
        return [f"Recruit {participant_count} to have {labeller_count} label every target."]
    notes = []
    omitted_count = len(list_categories(dataset)) - len(
        resolve_design_categories(dataset, study.design)
    )
    if omitted_count and study.design.targets.categories == "auto":
        notes.append(
            f"These are COCO photos, so {omitted_count} categories outside the paper's 55 are "
            "left out. "
            'Set targets.categories = "all" in a design file to use them.'
        )
    labelled_targets = filter_main_targets(Study.Kind.LABELLING, dataset).filter(
        study__in=list_labelling_studies(study)
    )
    unlabelled_targets = (
        filter_main_targets(Study.Kind.TIMED, dataset)
        .filter(study=study)
        .exclude(annotation__in=labelled_targets.values("annotation"))
    )
    if study.design.procedure.response_mode.is_free_text and (count := unlabelled_targets.count()):
        notes.append(
            f"{count} targets are in no labelling study. To collect their answer keys: tachisto "
            f"create_study labelling --dataset {dataset} --for-study {study} --name {study}-labels"
        )
    return notes
