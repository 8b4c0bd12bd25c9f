from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from models_app.jobs.planning import find_model, plan_model
from models_app.jobs.training import TrainModel
from models_app.management.base import ModelCommand
from psychophysics.management.base import get_by_name_or_error, make_int_range_parser
from psychophysics.models import Dataset, Study


def parse_assignment(text: str) -> tuple[str, str]:
    name, separator, value = text.partition("=")
    if not separator:
        raise ArgumentTypeError(f"write {text!r} as NAME=VALUE")
    return name.strip().replace("-", "_"), value.strip()


class Command(ModelCommand):
    help = "Train a model on a data set. An interrupted run resumes from its last checkpoint."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_argument = parser.add_argument
        add_argument(
            "model", help="catnet, catnet-dino, cortex, an ablation, segmenter or timm:NAME."
        )
        add_argument("--dataset", required=True, help="The data set to learn from.")
        add_argument("--name", default="", help="What results call it. Default: MODEL.")
        add_argument(
            "--recipe", choices=["quick", "paper"], help="Default: paper with a GPU, else quick."
        )
        add_argument("--seed", type=make_int_range_parser(0, 2**31 - 1), default=0)
        add_argument(
            "--photos",
            type=make_int_range_parser(2, 10**7),
            metavar="N",
            help="Use at most N photos.",
        )
        repeatable_options: dict[str, Any] = {"action": "append", "default": []}
        add_argument(
            "--set",
            type=parse_assignment,
            metavar="NAME=VALUE",
            help="Change a setting.",
            **repeatable_options,
        )
        add_argument(
            "--without-study",
            metavar="SLUG",
            help="Leave out that study's photos.",
            **repeatable_options,
        )
        add_argument(
            "--all-categories", action="store_true", help="Of COCO, learn more than the 55."
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        from models_app.observers.registry import get_model_spec

        spec, overrides = get_model_spec(options["model"]), dict(options["set"])
        dataset = get_by_name_or_error(Dataset, name=options["dataset"])
        excluded_studies = [
            get_by_name_or_error(Study, slug=slug) for slug in options["without_study"]
        ]
        if not spec.is_trainable:
            self.stdout.write(f"{options['model']} needs no training: `evaluate` runs it as it is.")
            return
        if options["recipe"]:
            overrides["recipe"] = options["recipe"]
        spec.build_settings(overrides)
        if spec.has_recipes and not options["queue"] and "recipe" not in overrides:
            from models_app.observers.hardware import get_device

            overrides["recipe"] = "quick" if get_device().type == "cpu" else "paper"
        model = plan_model(
            options["model"],
            dataset,
            overrides=overrides,
            seed=options["seed"],
            name=options["name"],
            excluded_studies=excluded_studies,
            all_categories=options["all_categories"],
            max_photos=options["photos"],
        )
        if self.start_model_job(model, TrainModel(model.pk), options["queue"]):
            model.refresh_from_db()
            accuracy = model.validation_accuracy
            accuracy_text = "" if accuracy is None else f" Validation accuracy: {accuracy:.3f}."
            name = model.name if find_model(model.name) == model else f"{model}@1"
            self.stdout.write(
                f"{model} is trained on {model.provenance['objects']:,} objects of "
                f"{len(model.categories)} categories.{accuracy_text} "
                f"Next: `evaluate {name} --study SLUG`."
            )
