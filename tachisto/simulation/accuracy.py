"""The human accuracy per design cell that a rehearsal assumes."""

from dataclasses import dataclass

from psychophysics.context_paper import published
from psychophysics.errors import UserError
from psychophysics.models import Study


@dataclass(frozen=True)
class AccuracyModel:
    accuracy: dict[tuple[int | None, str], float]  # by size and condition
    source: str


def get_assumed_accuracy(study: Study, model_name: str | None = None) -> AccuracyModel:
    """Return each cell's accuracy, from the model `model_name` or else the published table."""
    _check_can_rehearse(study)
    cells = set(study.get_main_stimuli().values_list("target__size", "condition"))
    if not model_name:
        source = "the published table of experiment B5"
        condition_names = dict.fromkeys(condition for _, condition in cells)
        if any(condition not in published.HUMAN_ACCURACY_B5 for condition in condition_names):
            source += (
                "; a timed variant of full or minimal is taken to equal it, and any other "
                "condition to lie halfway between them"
            )
        return AccuracyModel(
            {cell: published.get_published_accuracy(*cell) for cell in cells}, source
        )

    if study.get_main_stimuli().exclude(predictions__model__name=model_name).exists():
        raise UserError(
            f"No model named {model_name!r} has answered all of {study}. "
            f"Evaluate it on {study} first, or rehearse with the published table."
        )
    from models_app.trial_table import build_trial_table

    table = build_trial_table(study)
    model_trials = table[(table["kind"] == "model") & (table["observer"] == model_name)]
    cell_means = model_trials.groupby([model_trials["size"].fillna(0), "condition"], observed=True)[
        "correct"
    ].mean()
    accuracy = {
        (size, condition): float(cell_means[size or 0, condition]) for size, condition in cells
    }
    return AccuracyModel(accuracy, f"the model {model_name}")


def _check_can_rehearse(study: Study) -> None:
    if study.is_rehearsal:
        raise UserError(f"{study} is a rehearsal already. Rehearse {study.rehearsal_of} instead.")
    if not study.is_timed:
        raise UserError(
            f"{study} is not a timed study, so it cannot be rehearsed. Name one that is."
        )
    if study.state == Study.State.BUILDING or not study.trial_lists.exists():
        raise UserError(f"{study} has no trial lists yet. Rehearse it once it is built.")
