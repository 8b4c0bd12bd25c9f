"""The complete trial table: participants, imported observers and trained models."""

from collections import Counter
from functools import cached_property

import numpy as np
import pandas as pd
from pydantic_core import from_json

from models_app.answers import AnswerRanker
from models_app.models import Prediction
from psychophysics.models import Study
from psychophysics.trial_table.answers import read_stimuli
from psychophysics.trial_table.builder import TrialTableBuilder
from psychophysics.trial_table.columns import (
    look_up_rows,
    read_columns,
    repeat_categorical,
    to_categorical,
)

PREDICTION_FIELDS = {
    "model__name": str,
    "stimulus_id": int,
    "label": str,
    "probabilities": str,
}


class ModelTrialTableBuilder(TrialTableBuilder):
    """Adds model predictions to a study's trial table. A rehearsal uses its source study's."""

    @cached_property
    def guess_counts(self) -> Counter[str]:
        """By model, the forced-choice answers for which every alternative had probability 0."""
        rows = self._model_answers
        return Counter(rows.loc[rows["is_guess"], "observer"])

    def count_model_answers(self) -> Counter[str]:
        """Count, by the name of each model that ran here, the main stimuli that it answered."""
        return Counter(self._model_answers["observer"])

    def _list_response_tables(self) -> list[pd.DataFrame]:
        parts = super()._list_response_tables()
        return [*parts, self._build_prediction_rows()] if parts else parts

    @cached_property
    def _stimuli(self) -> pd.DataFrame:
        return read_stimuli(self.study)

    @cached_property
    def _model_answers(self) -> pd.DataFrame:
        """One row for each model and stimulus `id` of this study, with the model's `answer`."""
        source_id = self.study.source_study_id
        predictions = Prediction.objects.filter(stimulus__target__study=source_id).order_by("pk")
        rows = read_columns(predictions, PREDICTION_FIELDS)
        rows.columns = pd.Index(["observer", "source_id", "label", "probabilities"])
        stimulus_ids = pd.DataFrame(
            self.study.map_source_stimulus_ids().items(), columns=["source_id", "id"], dtype=int
        )
        retained_ids = self._stimuli.index[~self._stimuli["dropped"]]
        rows = (
            rows.merge(stimulus_ids[stimulus_ids["id"].isin(retained_ids)], on="source_id")
            .astype({"observer": str})
            .drop_duplicates(["observer", "id"])
            .sort_values(["observer", "id"], ignore_index=True)
        )
        ranker, answers, is_guess = AnswerRanker(self.study), [], []
        columns = (rows[name].tolist() for name in ("source_id", "label", "probabilities"))
        for stimulus_id, label, probabilities in zip(*columns, strict=True):
            scores = ranker.score_answers(from_json(probabilities) or {label: 1.0})
            answers.append(ranker.select_answer(scores, stimulus_id))
            is_guess.append(not scores[answers[-1]])
        return rows[["observer", "id"]].assign(
            answer=to_categorical(answers), is_guess=np.array(is_guess, dtype=bool)
        )

    def _build_prediction_rows(self) -> pd.DataFrame:
        rows, stimuli = self._model_answers, self._stimuli
        return look_up_rows(stimuli, rows["id"]).assign(
            observer=to_categorical(rows["observer"]),
            kind=repeat_categorical("model", len(rows)),
            simulated=False,
            answer=rows["answer"],
            position=rows.groupby("observer").cumcount(),
            rt_ms=np.nan,
            submit_ms=np.nan,
            given=np.nan,
            fault=repeat_categorical("", len(rows)),
            excluded=repeat_categorical("", len(rows)),
        )


def build_trial_table(
    study: Study, strict: bool = False, include_excluded: bool = False
) -> pd.DataFrame:
    return ModelTrialTableBuilder(study).build_table(strict, include_excluded)
