"""A study's statistics, shared by the dashboard, the `report` command, the export and the API."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from models_app.caveats import list_caveats
from models_app.models import Rehearsal, TrainedModel
from models_app.trial_table import ModelTrialTableBuilder
from psychophysics.analysis.levels import order_conditions
from psychophysics.analysis.summary import AnalysisSummary
from psychophysics.analysis.trials import (
    EncodedTrials,
    encode_groups,
    encode_trials,
    format_model_name,
)
from psychophysics.answer_keys.label_sources import list_label_source_slugs
from psychophysics.context_paper import published
from psychophysics.context_paper.categories import is_coco
from psychophysics.errors import UserError
from psychophysics.models import Study
from psychophysics.trial_table.scoring import NO_TARGET
from tachisto.reports.serializers import (
    serialize_exclusion_counts,
    serialize_summary,
)

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ReportNote:
    """A caveat that affects the interpretation of the statistics."""

    topic: str
    text: str


class Report:
    def __init__(
        self,
        study: Study,
        strict: bool = False,
        include_excluded: bool = False,
        hidden_models: Collection[str] = (),
        table_builder: ModelTrialTableBuilder | None = None,
        pool_groups: bool = False,
    ) -> None:
        """Encode the trials of `study`, without those of the models in `hidden_models`.

        `table_builder` supplies the answers if they are already loaded. `pool_groups` analyses all
        participant groups as the single observer `people`.
        """
        if study.is_labelling:
            raise UserError(
                f"{study} is a labelling study, which has answer keys but no results. "
                "Name a timed or an imported study."
            )
        self.study, self.strict, self.include_excluded = study, strict, include_excluded
        self.table_builder = table_builder or ModelTrialTableBuilder(study)
        table = self.table_builder.build_table(strict, include_excluded)
        is_model = table["kind"] == "model"
        observer_names = {
            format_model_name(name): name for name in table["observer"][is_model].unique()
        }
        self.models = sorted(observer_names)
        _, self.unpooled_groups = encode_groups(table["observer_group"][~is_model])
        self.pool_groups = pool_groups and self.has_groups
        if hidden_observers := [
            observer_names[name] for name in hidden_models if name in observer_names
        ]:
            table = table[~(is_model & table["observer"].isin(hidden_observers))]
        present_conditions = list(table["condition"].cat.categories)
        conditions = order_conditions(study.design.condition_names, present_conditions)
        self.trials: EncodedTrials = encode_trials(table, conditions, pool_groups)

    @cached_property
    def summary(self) -> AnalysisSummary:
        return AnalysisSummary(self.trials)

    @property
    def has_groups(self) -> bool:
        """Whether there are several participant groups, pooled or not."""
        return len(self.unpooled_groups) > 1

    @property
    def simulated(self) -> bool:
        return self.study.is_rehearsal

    @cached_property
    def published(self) -> list[dict[str, Any]]:
        """The published human accuracy per cell, or an empty list unless the photos are COCO's."""
        dataset = self.study.dataset
        photo = dataset.photos.order_by("name").first() if dataset else None
        if not (dataset and photo and is_coco(dataset.categories, photo.name)):
            return []
        return [
            {"size": size, "condition": condition, "accuracy": accuracy}
            for condition, row in published.HUMAN_ACCURACY_B5.items()
            for size, accuracy in zip(published.SIZES, row, strict=True)
        ]

    @cached_property
    def label_sources(self) -> list[str]:
        """The slugs of the labelling studies whose labels are in the answer keys."""
        return [] if self.strict else list_label_source_slugs(self.study)

    @cached_property
    def notes(self) -> list[ReportNote]:
        notes = []
        if rehearsal := Rehearsal.objects.filter(study=self.study).first():
            message = (
                f"Every participant is simulated, with accuracy taken from {rehearsal.source}. "
                "Which targets they find hard is random, so their κ with a model is near 0."
            )
            notes.append(ReportNote("simulated", message))
        notes += self._list_scoring_notes()
        if self.include_excluded:
            notes.append(
                ReportNote("excluded", "People whom the design's rules exclude are counted.")
            )
        if self.pool_groups:
            message = f"These groups are pooled as people: {', '.join(self.unpooled_groups)}."
            notes.append(ReportNote("pooled", message))
        return notes + self._list_import_notes() + self._list_model_notes()

    def as_dict(self) -> dict[str, Any]:
        reference = {"source": published.SOURCE, "cells": self.published}
        return {
            "version": FORMAT_VERSION,
            "study": self.study.slug,
            "experiment": self.study.design.experiment,
            "simulated": self.simulated,
            "strict": self.strict,
            "include_excluded": self.include_excluded,
            "pool_groups": self.pool_groups,
            "label_sources": self.label_sources,
            "notes": [note.text for note in self.notes],
            **serialize_summary(self.summary),
            "recruited": serialize_exclusion_counts(self.table_builder.exclusion_counts),
            "published": reference if self.published else None,
        }

    def _list_scoring_notes(self) -> list[ReportNote]:
        notes, keys = [], self.table_builder.keys
        if self.strict:
            message = "Strict scoring: only the category's own name is right."
            if (self.trials.table["rule"] == "given").any():
                message += " Imported verdicts stay as they were given."
            notes.append(ReportNote("strict", message))
        elif unlabelled_count := keys.unlabelled_target_count:
            message = (
                f"{unlabelled_count:,} of {len(keys.list_main_target_keys()):,} targets have no "
                "labellers "
                "yet, so their answer keys hold only the category's name and its synonyms."
            )
            notes.append(ReportNote("synonyms", message))
        if self.label_sources:
            message = f"The answer keys include labels from {', '.join(self.label_sources)}."
            notes.append(ReportNote("labels", message))
        return notes

    def _list_import_notes(self) -> list[ReportNote]:
        if self.study.is_imported or not self.study.imported_sessions.exists():
            return []
        rows = self.table_builder.responses
        unmatched_count = ((rows["target_id"] == NO_TARGET) & (rows["excluded"] == "")).sum()
        message = f"{unmatched_count:,} of the imported trials match none of this study's stimuli."
        return [ReportNote("imported", message)] if unmatched_count else []

    def _list_model_notes(self) -> list[ReportNote]:
        models, stimulus_count = (
            TrainedModel.list_evaluated_on(self.study),
            self.study.get_main_stimuli().count(),
        )
        notes = []
        for model in sorted(models, key=lambda model: model.name):
            name = model.name
            if format_model_name(name) not in self.trials.observers:
                continue
            answered_count = (
                self.trials.observer == self.trials.observers.index(format_model_name(name))
            ).sum()
            if answered_count < stimulus_count:
                message = (
                    f"{name} has answered only {answered_count:,} of {stimulus_count:,} "
                    "stimuli so far."
                )
                notes.append(ReportNote("unfinished", message))
            caveats = list_caveats(model, self.table_builder)
            notes += [ReportNote("caveat", f"{name}: {caveat}") for caveat in caveats]
        return notes


def build_report(
    study: Study, strict: bool = False, include_excluded: bool = False, pool_groups: bool = False
) -> dict[str, Any]:
    """Return the data that `report --json` prints. A value that cannot be computed is None."""
    return Report(study, strict, include_excluded, pool_groups=pool_groups).as_dict()
