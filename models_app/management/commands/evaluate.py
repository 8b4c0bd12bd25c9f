from argparse import ArgumentParser
from typing import Any

from models_app.caveats import list_caveats
from models_app.jobs.deletion import delete_predictions
from models_app.jobs.evaluation import EvaluateModel, check_evaluation_valid, check_study_evaluable
from models_app.jobs.loading import load_trained_observer
from models_app.management.base import ModelCommand, get_or_plan_model
from models_app.models import TrainedModel
from psychophysics.management.base import get_by_name_or_error
from psychophysics.models import Study


class Command(ModelCommand):
    help = "Evaluate a model on a study. Only missing predictions are computed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", help="A trained model, detector, or your own MODULE:CLASS.")
        parser.add_argument("--study", required=True, metavar="SLUG")
        parser.add_argument("--again", action="store_true", help="Delete its predictions first.")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        study = get_by_name_or_error(Study, slug=options["study"])
        check_study_evaluable(study)
        model = get_or_plan_model(options["model"])
        check_evaluation_valid(model, study)
        if options["again"]:
            if model.is_ready and not options["queue"]:
                load_trained_observer(
                    model.uuid
                )  # keep the answers of a model that no longer loads
            delete_predictions(model, Study.objects.filter(pk=study.pk))
        if self.start_model_job(model, EvaluateModel(model.pk, study.pk), options["queue"], study):
            self._print_accuracy(model, study)

    def _print_accuracy(self, model: TrainedModel, study: Study) -> None:
        from models_app.trial_table import ModelTrialTableBuilder
        from psychophysics.context_paper.effects import compare_with_published

        comparison = ModelTrialTableBuilder(study)
        trials = comparison.build_table().query("kind == 'model' and observer == @model.name")
        accuracy = trials["correct"].mean()
        self.stdout.write(f"{model} on {study}: {accuracy:.3f} of {len(trials):,} stimuli right.")
        sizes = trials["size"].astype("Int64").astype("string").radd("size ").fillna("accuracy")
        cells = trials.groupby(["condition", sizes], sort=False)["correct"].mean().unstack()
        table = cells.rename_axis(index=None, columns=None).sort_index(axis=1).astype(float)
        self.stdout.write(table.to_string(float_format="{:.3f}".format, na_rep="-"))
        if study.design.experiment == "B5" and (fit := compare_with_published(trials)):
            self.stdout.write(
                f"Against the paper's people, who saw other photos: r = {fit[0]:.3f}, "
                f"gap = {fit[1]:.3f}."
            )
        for caveat in list_caveats(model, comparison):
            self.stdout.write(caveat)
