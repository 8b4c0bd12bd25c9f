from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, get_args

from models_app.jobs.evaluation import EvaluateModel, check_evaluation_valid
from models_app.management.base import get_or_plan_model
from psychophysics.errors import UserError
from psychophysics.jobs.terminal import run_in_terminal
from psychophysics.management.base import (
    TachistoCommand,
    get_by_name_or_error,
    make_int_range_parser,
)
from psychophysics.models import Dataset, Study

if TYPE_CHECKING:
    from pandas import DataFrame

    from psychophysics.context_paper.effects import EffectEstimate

MISSING_VALUE = "–"


class Command(TachistoCommand):
    help = "Run models on the paper's ten experiments, and print which of its effects they show."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_argument = parser.add_argument
        add_argument("models", nargs="+", metavar="MODEL", help="As for `evaluate`.")
        add_argument(
            "--dataset", required=True, metavar="NAME", help="The photos to build studies from."
        )
        add_argument("--targets", type=int, metavar="N", help="In each study that has to be built.")
        add_argument(
            "--seed",
            type=make_int_range_parser(0, 2**31 - 1),
            default=0,
            help="For the studies to build.",
        )
        add_argument(
            "--prefix", default="", help="The studies are PREFIXa1 to PREFIXc3, built if missing."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        from models_app.trial_table import build_trial_table
        from psychophysics.building.studies import BuildStudy
        from psychophysics.designs.schema import Experiment

        dataset = get_by_name_or_error(Dataset, name=options["dataset"])
        models = [get_or_plan_model(name) for name in dict.fromkeys(options["models"])]
        studies = {
            name: _get_or_plan_study(name, dataset, options) for name in get_args(Experiment)
        }
        for study in studies.values():
            run_in_terminal(BuildStudy(study.pk))
            study.refresh_from_db()
            for model in models:
                check_evaluation_valid(model, study)
        trials: dict[str, dict[str, DataFrame]] = {model.name: {} for model in models}
        for experiment, study in studies.items():
            for model in models:
                run_in_terminal(EvaluateModel(model.pk, study.pk))
            table = build_trial_table(study).query("kind == 'model'")
            for name, model_trials in trials.items():
                model_trials[experiment] = table[table["observer"] == name]
        self._print_results(trials)
        for model in models:
            if model.caveat:
                self.stdout.write(f"{model}: {model.caveat}")

    def _print_results(self, trials: dict[str, dict[str, DataFrame]]) -> None:
        from psychophysics.context_paper.effects import EFFECTS, compute_cell_accuracy

        trials_by_experiment = next(iter(trials.values()))
        target_counts = [str(table["target"].nunique()) for table in trials_by_experiment.values()]
        accuracy_rows = [
            [
                name,
                *(f"{compute_cell_accuracy(table).mean():.2f}" for table in model_trials.values()),
            ]
            for name, model_trials in trials.items()
        ]
        self._print_table(
            "Accuracy, mean over cells",
            list(trials_by_experiment),
            [["Targets", *target_counts], *accuracy_rows],
        )
        self._print_table(
            "The paper's effects, in points of accuracy with their 95% intervals",
            [f"{effect.claim} ({effect.experiment})" for effect in EFFECTS],
            (
                [
                    name,
                    *(
                        _format_finding(effect.estimate(model_trials[effect.experiment]))
                        for effect in EFFECTS
                    ),
                ]
                for name, model_trials in trials.items()
            ),
        )

    def _print_table(
        self, title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]
    ) -> None:
        self.stdout.write(f"{title}:\n\n")
        for row in [["Model", *columns], ["---"] * (1 + len(columns)), *rows]:
            self.stdout.write(f"| {' | '.join(row)} |")
        self.stdout.write("")


def _get_or_plan_study(experiment: str, dataset: Dataset, options: dict[str, Any]) -> Study:
    from psychophysics.building.studies import plan_study
    from psychophysics.designs.loader import read_design_toml

    slug = options["prefix"] + experiment.lower()
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        design = read_design_toml(experiment)
        return plan_study(design, dataset, slug, options["targets"], options["seed"])
    if (study.dataset, study.design.experiment) != (dataset, experiment):
        raise UserError(
            f"The study {slug} is not {experiment} on {dataset}. Give another --prefix."
        )
    return study


def _format_finding(finding: EffectEstimate | None) -> str:
    if finding is None:
        return MISSING_VALUE
    return f"{finding.verdict} {finding.difference * 100:+.0f} ± {finding.half_width * 100:.0f}"
