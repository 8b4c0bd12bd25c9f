"""Save one trial. This is the hot path, which many participants call concurrently.

It is one SELECT and one INSERT, in raw SQL because building them with the ORM costs several times
their execution time.
"""

import json

from django.db import DEFAULT_DB_ALIAS, IntegrityError, connections
from django.utils import timezone
from pydantic_core import to_json

from psychophysics.models import Answer, BrowserSession, Participant, Stimulus, TrialList
from psychophysics.participation import assignment, browsers
from psychophysics.participation.errors import ParticipantAPIError
from psychophysics.participation.identity import hash_secret
from psychophysics.participation.schemas import Feedback, SaveResponse, TrialResult

_SELECT_SQL = f"""
    SELECT p.id, p.state, p.visits, p.practice_trials, l.stimulus_ids,
        EXISTS (SELECT 1 FROM {BrowserSession._meta.db_table} b WHERE b.participant_id = p.id)
    FROM {Participant._meta.db_table} p JOIN {TrialList._meta.db_table} l ON l.id = p.trial_list_id
    """
FIND_PARTICIPANT_SQL = f"{_SELECT_SQL} WHERE p.token_digest = %s"
FIND_SUPERSEDED_SQL = f"""{_SELECT_SQL} WHERE p.id =
    (SELECT participant_id FROM {BrowserSession._meta.db_table} WHERE token_digest = %s)"""
INSERT_ANSWER_SQL = f"""
    INSERT INTO {Answer._meta.db_table} (participant_id, position, stimulus_id, text, flag,
        first_key_ms, submit_ms, timing, display, received)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
    ON CONFLICT (participant_id, position) DO NOTHING"""


def get_stimulus_id(stimulus_ids: list[int], position: int) -> int:
    if position >= len(stimulus_ids):
        raise ParticipantAPIError("malformed", f"position must be less than {len(stimulus_ids)}.")
    return stimulus_ids[position]


def save_trial_result(token: str, position: int, trial_result: TrialResult) -> SaveResponse:
    """Commit the trial before returning. A browser's first result for a position is retained."""
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        cursor.execute(FIND_PARTICIPANT_SQL, [hash_secret(token)])
        if not (rows := cursor.fetchall()):
            cursor.execute(FIND_SUPERSEDED_SQL, [hash_secret(token)])
            if not (rows := cursor.fetchall()):
                raise ParticipantAPIError("elsewhere")
        ((pk, state, visit_number, practice_trial_count, stimulus_ids, has_several_browsers),) = (
            rows
        )
        stimulus_id = get_stimulus_id(json.loads(stimulus_ids), position)
        values = [
            pk,
            position,
            stimulus_id,
            trial_result.text,
            trial_result.flag,
            trial_result.first_key_ms,
            trial_result.submit_ms,
            to_json(trial_result.timing).decode(),
            trial_result.display.model_dump_json() if trial_result.display else None,
            connection.ops.adapt_datetimefield_value(timezone.now()),
        ]
        try:
            if not has_several_browsers:
                cursor.execute(INSERT_ANSWER_SQL, values)
        except IntegrityError:  # They were erased between the two statements.
            raise ParticipantAPIError("elsewhere") from None
        # A conflict is a retransmission, or a takeover between the two statements.
        if has_several_browsers or not cursor.rowcount:
            browsers.save_presentation(token, position, stimulus_id, trial_result)
    if state == Participant.State.LEFT:
        for participant in Participant.objects.filter(pk=pk):
            assignment.reclaim_trial_list(participant)
    if position < practice_trial_count:
        return SaveResponse(
            visit=visit_number, feedback=build_practice_feedback(stimulus_id, trial_result.text)
        )
    return SaveResponse(visit=visit_number)


def build_practice_feedback(stimulus_id: int, answer_text: str) -> Feedback | None:
    """Return the verdict and category, only for a practice target: no other trial has its photo."""
    from psychophysics.answer_keys.builder import AnswerKeyBuilder
    from psychophysics.scoring.synonyms import translate_category

    target = Stimulus.objects.select_related("target__study").get(pk=stimulus_id).target
    if target.role != target.Role.PRACTICE:
        return None
    design = target.study.design
    if design.procedure.response_mode.has_alternatives:
        label = design.get_choice_label(target.category)
    else:
        label = translate_category(target.category, design.procedure.language)
    verdict = AnswerKeyBuilder(target.study).score_answer(target.pk, answer_text)
    return Feedback(correct=verdict.correct, category=label)
