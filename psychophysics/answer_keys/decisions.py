"""Accept or reject a word for a target, and undo that decision."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from psychophysics.answer_keys.builder import AnswerKeyBuilder, get_study_language
from psychophysics.answer_keys.signals import answer_keys_changed
from psychophysics.errors import UserError
from psychophysics.models import Decision, Study, Target
from psychophysics.scoring import Rule
from psychophysics.scoring.words import parse_word

MAX_WORD_LENGTH = 2000


def record_decision(target: Target, text: str, accepted: bool, user: Any) -> Decision:
    """Record a decision on `text`. It replaces an opposite decision, and is idempotent."""
    language = target.study.design.procedure.language
    if len(text) > MAX_WORD_LENGTH:
        raise UserError(f"The word has over {MAX_WORD_LENGTH} characters. Shorten it.")
    word = parse_word(text, language)
    if word.is_non_answer:
        raise UserError(f"{text!r} is a non-answer, which is always incorrect. Enter a word.")
    name_key = AnswerKeyBuilder(target.study).get_category_key(target.category, strict=True)
    if not accepted and name_key.score_answer(text).rule in (Rule.EXACT, Rule.PLURAL):
        raise UserError(f"{text!r} is the target's category. Drop the target instead.")
    with transaction.atomic():
        active_decisions = _lock_active_decisions(target, word.text)
        decision = active_decisions.filter(accepted=accepted).last()
        active_decisions.exclude(pk__in=[decision.pk] if decision else []).update(
            undone=timezone.now(), undone_by=user
        )
        if decision is None:
            decision = target.decisions.create(word=word.text, accepted=accepted, made_by=user)
    _notify_key_change(target)
    return decision


def undo_decision(decision: Decision, user: Any) -> None:
    """Undo all active decisions on the word, or raise if a later one replaced `decision`."""
    with transaction.atomic():
        active_decisions = _lock_active_decisions(decision.target, decision.word)
        if later_decision := active_decisions.filter(pk__gt=decision.pk).last():
            raise UserError(
                f"A later decision {'accepted' if later_decision.accepted else 'rejected'} "
                f"{later_decision.word!r}, "
                "and is still active. Undo it in the log of decisions."
            )
        active_decisions.update(undone=timezone.now(), undone_by=user)
    _notify_key_change(decision.target)


def _lock_active_decisions(target: Target, text: str) -> QuerySet[Decision]:
    """Lock `target`, and select its active decisions on any spelling of `text`."""
    list(Target.objects.select_for_update().filter(pk=target.pk))
    language = get_study_language(target.study)
    normalised_word = parse_word(text, language).normalised
    active_decisions = target.decisions.filter(undone=None).values_list("pk", "word")
    decision_ids = [
        pk
        for pk, word in active_decisions
        if parse_word(word, language).normalised == normalised_word
    ]
    return target.decisions.filter(pk__in=decision_ids).order_by("pk")


def _notify_key_change(target: Target) -> None:
    if target.role == Target.Role.CATCH:
        answer_keys_changed.send(Study, study=target.study)
