"""The rows of each exported table. Long tables are read from the database in chunks."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import pandas as pd
from django.db.models import Q

from models_app.models import Prediction
from psychophysics.building.variants import filter_variants, get_variant_photos
from psychophysics.models import Answer, Decision, Photo, RepeatAnswer, Stimulus, Study, Synonym
from psychophysics.trial_table.builder import TrialTableBuilder
from psychophysics.trial_table.exclusions import INTERRUPTED, REJECTED_RECORD, is_analysed

Rows = Iterator[dict[str, Any]]
DISPLAY_KEYS = ("refresh_hz", "scale", "pixel_ratio", "pixels_per_degree")


def build_trial_rows(builder: TrialTableBuilder, analysed: bool = True) -> pd.DataFrame:
    """Return the scored trials that are analysed, or all other trials if `analysed` is false."""
    rows = builder.responses
    analysed_mask = is_analysed(rows)
    rows = rows[analysed_mask if analysed else ~analysed_mask]
    table = builder.score_responses(rows).assign(
        correct_strict=builder.score_responses(rows, strict=True)["correct"]
    )
    if analysed:
        return table
    is_answered = ~table["fault"].isin([INTERRUPTED, REJECTED_RECORD])
    exclusion_reasons = table["excluded"].astype(str)
    return table.assign(
        correct=table["correct"].astype("boolean").where(is_answered),
        correct_strict=table["correct_strict"].astype("boolean").where(is_answered),
        rule=table["rule"].where(is_answered),
        excluded=exclusion_reasons.where(
            exclusion_reasons != "", table["role"].astype(str) + " trial"
        ),
    )


def iter_exclusion_rows(builder: TrialTableBuilder) -> Rows:
    for unit, exclusion_counts in (
        ("people", builder.exclusion_counts.participants),
        ("trials", builder.exclusion_counts.trials),
    ):
        for step, count in exclusion_counts:
            yield {"unit": unit, "step": step, "count": count}


def iter_participant_rows(builder: TrialTableBuilder) -> Rows:
    participants = builder.study.participants.select_related("trial_list", "consent").order_by("pk")
    for participant in participants.defer("trial_list__stimulus_ids", "consent__text").iterator():
        if participant not in builder.participants:
            continue
        calibration = participant.calibration or {}
        finish_time = participant.finished and participant.finished.replace(microsecond=0)
        yield {
            "observer": str(participant),
            "simulated": participant.is_simulated,
            "state": participant.state,
            "excluded": builder.participants[participant],
            "list": participant.trial_list and participant.trial_list.number,
            "recruiter": participant.recruiter,
            "date": f"{participant.joined:%Y-%m-%d}",
            "minutes": finish_time
            and round(
                (finish_time - participant.joined.replace(microsecond=0)).total_seconds() / 60, 1
            ),
            "consent_version": participant.consent and participant.consent.version,
            "distance_mm": _to_optional_float(calibration.get("distance_mm")),
            "pixels_per_mm": _to_optional_float(calibration.get("pixels_per_mm")),
            "display": _format_json(participant.display),
            "recruiter_id": participant.recruiter_id,
            "recruiter_details": _format_json(participant.recruiter_details),
            "completion_code": participant.completion_code,
        }


def iter_reply_rows(builder: TrialTableBuilder) -> Rows:
    participants = builder.study.participants.only("study", "is_simulated", "replies").order_by(
        "pk"
    )
    procedure = builder.study.design.procedure
    for participant in participants.iterator():
        for question, answer in sorted(
            procedure.convert_replies(participant.replies or {}).items()
        ):
            yield {"observer": str(participant), "question": question, "answer": answer}


def iter_repeat_answer_rows(builder: TrialTableBuilder) -> Rows:
    observer_names = {participant.pk: str(participant) for participant in builder.participants}
    rows = RepeatAnswer.objects.filter(participant__study=builder.study)
    for row in rows.order_by("participant_id", "position", "browser_number").iterator():
        if row.participant_id in observer_names:
            yield {
                "observer": observer_names[row.participant_id],
                "position": row.position,
                "stimulus": row.stimulus_id,
                "answer": row.text,
                "flag": row.flag,
                "first_key_ms": row.first_key_ms,
                "submit_ms": row.submit_ms,
            }


def iter_timing_rows(builder: TrialTableBuilder) -> Rows:
    observer_names = {participant.pk: str(participant) for participant in builder.participants}
    answers = Answer.objects.filter(participant__study=builder.study)
    fields = ("participant_id", "position", "timing", "display")
    for participant_id, position, frames, display in (
        answers.order_by(*fields[:2]).values_list(*fields).iterator()
    ):
        display_values = {key: _to_optional_float((display or {}).get(key)) for key in DISPLAY_KEYS}
        trial = {
            "position": position,
            "fullscreen": (display or {}).get("fullscreen"),
            **display_values,
        }
        for frame_index, frame in enumerate(frames if participant_id in observer_names else ()):
            durations = {key: _to_optional_float(value) for key, value in frame.items()}
            yield {
                "observer": observer_names[participant_id],
                "frame": frame_index,
                **trial,
                **durations,
            }


def iter_trial_list_rows(builder: TrialTableBuilder) -> Rows:
    trial_lists = builder.study.trial_lists.order_by("number").values_list("number", "stimulus_ids")
    for list_number, stimulus_ids in trial_lists.iterator():
        for position, stimulus in enumerate(stimulus_ids):
            yield {"list": list_number, "position": position, "stimulus": stimulus}


def iter_answer_key_rows(builder: TrialTableBuilder) -> Rows:
    for key in builder.keys.list_target_keys():
        target = {"target": str(key.target_id), "category": key.category, "role": key.role}
        for word in key.words:
            yield {**target, "labellers": key.labeller_count, **vars(word)}


def iter_synonym_rows(builder: TrialTableBuilder) -> Rows:
    rows = Synonym.objects.filter(study__in=builder.keys.study_ids)
    for category, word in sorted(rows.values_list("category", "word")):
        yield {"category": category, "word": word}


def iter_decision_rows(builder: TrialTableBuilder) -> Rows:
    rows = Decision.objects.filter(target__study__in=builder.keys.study_ids).order_by("pk")
    for decision in rows.select_related("target", "made_by").iterator():
        yield {
            "target": decision.target_id,
            "category": decision.target.category,
            "word": decision.word,
            "accepted": decision.accepted,
            "made": _format_timestamp(decision.made),
            "made_by": decision.made_by and decision.made_by.get_username(),
            "undone": decision.undone and _format_timestamp(decision.undone),
        }


def iter_probability_rows(builder: TrialTableBuilder) -> Rows:
    """Yield model probabilities. A rehearsal has its source study's, with its own stimulus ids."""
    stimulus_ids = builder.study.map_source_stimulus_ids()
    rows = Prediction.objects.filter(stimulus__target__study=builder.study.source_study_id)
    for model_name, probabilities, source_id in (
        rows.order_by("model_id", "stimulus_id")
        .values_list("model__name", "probabilities", "stimulus_id")
        .iterator()
    ):
        if (stimulus := stimulus_ids.get(source_id)) is None:
            continue
        for label, probability in sorted(probabilities.items()):
            yield {
                "observer": model_name,
                "stimulus": stimulus,
                "label": label,
                "probability": float(probability),
            }


def iter_photo_rows(builder: TrialTableBuilder) -> Rows:
    stimuli = Stimulus.objects.filter(target__study=builder.study)
    for usage, field in (("target", "target__annotation__photo"), ("donor", "donor")):
        is_used = Q(pk__in=stimuli.values(field))
        if usage == "target":
            is_used |= Q(pk__in=filter_variants(builder.study).values("photo"))
        used_photos = Photo.objects.filter(is_used).order_by("pk")
        for photo in used_photos.values("name", "sha256", "licence", "source_url").iterator():
            yield {"photo": photo["name"], "use": usage, **photo}


def iter_stimulus_rows(study: Study, is_main: bool = True) -> Rows:
    """Yield the stimuli of main targets if `is_main`, else of practice, catch and dropped ones."""
    rows = Stimulus.objects.filter(target__study=study).order_by("pk")
    rows = (rows.filter if is_main else rows.exclude)(target__role="main", target__dropped=False)
    variants = {pk: photo.name for pk, photo in get_variant_photos(study).items()}
    for row in rows.values(
        *("pk", "condition", "frames", "donor__name", "target_id", "target__role"),
        *("target__annotation__photo__name", "target__category", "target__size", "target__box"),
    ).iterator():
        yield {
            "id": str(row["pk"]),
            "photo": variants.get(row["pk"], row["target__annotation__photo__name"]),
            "category": row["target__category"],
            "size": row["target__size"],
            "condition": row["condition"],
            "box": row["target__box"],
            "frames": [
                {key: frame[key] for key in ("role", "file", "ms")} for frame in row["frames"]
            ],
            "target": str(row["target_id"]),
            "role": row["target__role"],
            "donor": row["donor__name"],
        }


def _to_optional_float(value: float | None) -> float | None:
    return None if value is None else float(value)


def _format_json(value: dict[str, Any]) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False) if value else ""


def _format_timestamp(timestamp: datetime) -> str:
    return f"{timestamp:%Y-%m-%dT%H:%M:%SZ}"
