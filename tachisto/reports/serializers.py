"""The keys of the report's JSON and of the charts' CSV files, which are public names."""

from collections.abc import Iterable
from functools import singledispatch
from typing import Any

from psychophysics.analysis.accuracy import (
    CategoryAccuracy,
    CellAccuracy,
    ObserverAccuracy,
    ParticipantGroup,
)
from psychophysics.analysis.agreement import Agreement
from psychophysics.analysis.anova import Anova
from psychophysics.analysis.answers import Confusion, ResponseTime
from psychophysics.analysis.contrasts import Contrast, Ratio
from psychophysics.analysis.disagreement import ObserverResponses, ResponseCount, StimulusAnswers
from psychophysics.analysis.overlap import SharedCell
from psychophysics.analysis.power import PowerEstimate
from psychophysics.analysis.summary import AnalysisSummary
from psychophysics.trial_table.builder import ExclusionCounts

type JSONRecord = dict[str, Any]


@singledispatch
def serialize_row(row: object) -> JSONRecord:
    raise TypeError(f"No serializer is registered for {type(row).__name__}.")


def serialize_rows(rows: Iterable[object]) -> list[JSONRecord]:
    return [serialize_row(row) for row in rows]


@serialize_row.register
def _serialize_power(row: PowerEstimate) -> JSONRecord:
    return {"participants": row.participants, "power": row.power, "margin": row.margin}


@serialize_row.register
def _serialize_observer_accuracy(row: ObserverAccuracy) -> JSONRecord:
    return {
        "name": row.name,
        "kind": row.kind,
        "trials": row.trials,
        "accuracy": row.accuracy,
        "mean_over_cells": row.mean_over_cells,
        "low": row.low,
        "high": row.high,
    }


@serialize_row.register
def _serialize_cell_accuracy(row: CellAccuracy) -> JSONRecord:
    return {
        "observer": row.observer,
        "size": row.size,
        "condition": row.condition,
        "trials": row.trials,
        "accuracy": row.accuracy,
        "sem": row.sem,
        "low": row.low,
        "high": row.high,
    }


@serialize_row.register
def _serialize_group(row: ParticipantGroup) -> JSONRecord:
    return {"observer": row.observer, "participants": row.participants}


@serialize_row.register
def _serialize_category_accuracy(row: CategoryAccuracy) -> JSONRecord:
    return {
        "observer": row.observer,
        "category": row.category,
        "trials": row.trials,
        "accuracy": row.accuracy,
        "low": row.low,
        "high": row.high,
    }


@serialize_row.register
def _serialize_agreement(row: Agreement) -> JSONRecord:
    return {
        "observer": row.observer,
        "correlation": row.correlation,
        "correlation_low": row.correlation_low,
        "correlation_high": row.correlation_high,
        "gap": row.gap,
        "gap_low": row.gap_low,
        "gap_high": row.gap_high,
        "kappa": row.kappa,
        "kappa_low": row.kappa_low,
        "kappa_high": row.kappa_high,
        "kappa_method": row.kappa_method,
        "why_not": row.undefined_reasons,
        "reference": row.reference,
        "shared_stimuli": row.shared_stimuli,
        "observer_stimuli": row.observer_stimuli,
        "reference_stimuli": row.reference_stimuli,
    }


@serialize_row.register
def _serialize_shared_cell(row: SharedCell) -> JSONRecord:
    return {
        "observer": row.observer,
        "reference": row.reference,
        "size": row.size,
        "condition": row.condition,
        "trials": row.trials,
        "accuracy": row.accuracy,
        "low": row.low,
        "high": row.high,
        "reference_trials": row.reference_trials,
        "reference_accuracy": row.reference_accuracy,
        "reference_low": row.reference_low,
        "reference_high": row.reference_high,
    }


@serialize_row.register
def _serialize_ratio(row: Ratio) -> JSONRecord:
    return {
        "observer": row.observer,
        "size": row.size,
        "condition": row.condition,
        "baseline": row.baseline,
        "ratio": row.ratio,
        "low": row.low,
        "high": row.high,
    }


@serialize_row.register
def _serialize_contrast(row: Contrast) -> JSONRecord:
    return {
        "observer": row.observer,
        "size": row.size,
        "condition": row.condition,
        "baseline": row.baseline,
        "difference": row.difference,
        "low": row.low,
        "high": row.high,
        "t": row.t,
        "df": row.df,
        "p": row.p,
        "p_holm": row.p_holm,
        "rank_sum_z": row.rank_sum_z,
        "rank_sum_p": row.rank_sum_p,
        "rank_sum_p_holm": row.rank_sum_p_holm,
    }


@serialize_row.register
def _serialize_anova(row: Anova) -> JSONRecord:
    return {
        "observer": row.observer,
        "design": row.design,
        "conditions": row.conditions,
        "effect": row.effect,
        "df": row.df,
        "df_error": row.df_error,
        "f": row.f,
        "p": row.p,
    }


@serialize_row.register
def _serialize_confusion(row: Confusion) -> JSONRecord:
    return {
        "observer": row.observer,
        "category": row.category,
        "answer": row.answer,
        "trials": row.trials,
        "share": row.fraction,
    }


@serialize_row.register
def _serialize_response_time(row: ResponseTime) -> JSONRecord:
    return {
        "size": row.size,
        "condition": row.condition,
        "trials": row.trials,
        "lower_quartile_ms": row.lower_quartile_ms,
        "median_ms": row.median_ms,
        "upper_quartile_ms": row.upper_quartile_ms,
        "median_right_ms": row.median_correct_ms,
        "median_wrong_ms": row.median_incorrect_ms,
        "observer": row.observer,
    }


@serialize_row.register
def _serialize_response_count(row: ResponseCount) -> JSONRecord:
    return {"answer": row.answer, "correct": row.correct, "count": row.count}


@serialize_row.register
def _serialize_observer_responses(row: ObserverResponses) -> JSONRecord:
    return {
        "observer": row.observer,
        "trials": row.trials,
        "right": row.correct_count,
        "said": serialize_rows(row.response_counts),
    }


@serialize_row.register
def _serialize_stimulus_answers(row: StimulusAnswers) -> JSONRecord:
    return {
        "stimulus": row.stimulus,
        "category": row.category,
        "size": row.size,
        "condition": row.condition,
        "voices": serialize_rows(row.observer_responses),
    }


def serialize_summary(summary: AnalysisSummary) -> dict[str, list[JSONRecord]]:
    return {
        "observers": serialize_rows(summary.observers),
        "cells": serialize_rows(summary.cells),
        "groups": serialize_rows(summary.groups),
        "agreement": serialize_rows(summary.agreement),
        "shared_cells": serialize_rows(summary.shared_cells),
        "ratios": serialize_rows(summary.ratios),
        "contrasts": serialize_rows(summary.contrasts),
        "anova": serialize_rows(summary.anova),
        "categories": serialize_rows(summary.categories),
        "confusions": serialize_rows(summary.confusions),
        "response_times": serialize_rows(summary.response_times),
        "people_ahead": serialize_rows(summary.people_ahead),
        "models_ahead": serialize_rows(summary.models_ahead),
    }


def serialize_exclusion_counts(counts: ExclusionCounts) -> dict[str, list[JSONRecord]]:
    return {
        key: [{"line": label, "count": count} for label, count in step_counts]
        for key, step_counts in (("people", counts.participants), ("trials", counts.trials))
    }
