"""Compute all statistics of one trial table."""

from psychophysics.analysis import accuracy, agreement, anova, answers, contrasts, disagreement
from psychophysics.analysis.overlap import find_overlaps, list_shared_cells
from psychophysics.analysis.trials import EncodedTrials

DISAGREEMENTS_PER_DIRECTION = 4


class AnalysisSummary:
    """All statistics of a study. Each attribute is a list of rows, which the report serializes."""

    def __init__(self, trials: EncodedTrials) -> None:
        self.observers = [
            *accuracy.compute_observer_accuracies(trials),
            *accuracy.compute_participant_accuracies(trials),
        ]
        self.cells = accuracy.compute_cell_accuracies(trials)
        self.groups = accuracy.list_groups(trials)
        overlaps = find_overlaps(trials)
        self.agreement = agreement.compute_agreements(trials, overlaps)
        self.shared_cells = list_shared_cells(trials, overlaps)
        self.ratios = contrasts.compute_ratios(trials)
        self.contrasts = contrasts.compute_contrasts(trials)
        self.anova = anova.compute_anovas(trials)
        self.categories = accuracy.compute_category_accuracies(trials)
        self.confusions = answers.list_confusions(trials)
        self.response_times = answers.summarise_response_times(trials)
        self.people_ahead = _list_top_disagreements(trials, "people-ahead")
        self.models_ahead = _list_top_disagreements(trials, "models-ahead")


def _list_top_disagreements(
    trials: EncodedTrials, order: disagreement.StimulusOrder
) -> list[disagreement.StimulusAnswers]:
    codes = disagreement.rank_stimuli(trials, order)[:DISAGREEMENTS_PER_DIRECTION]
    return disagreement.describe_stimuli(trials, codes.tolist())
