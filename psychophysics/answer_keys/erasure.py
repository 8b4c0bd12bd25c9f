"""Erase the review decisions on words that only one participant entered."""

from collections import defaultdict

from django.db import transaction
from django.db.models import Q

from psychophysics.answer_keys.builder import AnswerKeyBuilder
from psychophysics.models import Answer, Decision, ImportedTrial, Participant, Target
from psychophysics.scoring import Rule
from psychophysics.scoring.words import parse_word


@transaction.atomic
def erase_reviewed_words(participant: Participant) -> None:
    """Delete every decision, undone or not, on a word that only `participant` gave for a target.

    Call it before their answers are deleted. A labeller's words may have been reviewed in the
    studies that use those labels. No other participant's verdict changes.
    """
    participant_texts = defaultdict(list)
    answers = participant.answers.values_list("stimulus__target__annotation", "text")
    for annotation_id, text in answers:
        participant_texts[annotation_id].append(text)
    study = participant.study
    key_builder = AnswerKeyBuilder(study)
    study_ids = [study.pk, *study.label_uses.values_list("study", flat=True)]
    decisions = Decision.objects.filter(
        Q(target__study__in=study_ids) | Q(target__study__rehearsal_of__in=study_ids),
        target__annotation__in=participant.answers.values("stimulus__target__annotation"),
    )
    decisions_by_target = defaultdict(list)
    for decision in decisions.select_related("target__study").order_by("pk"):
        if key_builder.normalise_word(decision.word) in map(
            key_builder.normalise_word, participant_texts[decision.target.annotation_id]
        ):
            decisions_by_target[decision.target].append(decision)
    for target, target_decisions in decisions_by_target.items():
        _erase_decisions(target, target_decisions, participant)


def _erase_decisions(target: Target, decisions: list[Decision], participant: Participant) -> None:
    key_builder = AnswerKeyBuilder(target.study)
    other_texts = _list_other_texts(target, participant)
    other_words = set(map(key_builder.normalise_word, other_texts))
    category_key = key_builder.get_category_key(target.category)
    vocabulary = key_builder.get_vocabulary()
    private_decisions = [
        decision
        for decision in decisions
        # A category's name or synonym identifies no participant, and models output names.
        if key_builder.normalise_word(decision.word)
        not in other_words | vocabulary.normalised_names
        and category_key.score_answer(decision.word).rule != Rule.EXACT
    ]
    if not private_decisions:
        return
    active_decisions = {
        key_builder.normalise_word(decision.word): decision
        for decision in private_decisions
        if not decision.undone
    }
    # A decision also covers its word's plurals and typos. Restate it for each of those.
    replacement_decisions = {}
    for text in other_texts:
        verdict = key_builder.score_answer(target.pk, text)
        if decision := active_decisions.get(key_builder.normalise_word(verdict.word)):
            word = parse_word(text, key_builder.language)
            replacement_decisions[word.normalised] = Decision(
                target=target, word=word.text, accepted=verdict.correct, made_by=decision.made_by
            )
    Decision.objects.filter(pk__in=[decision.pk for decision in private_decisions]).delete()
    Decision.objects.bulk_create(replacement_decisions.values())


def _list_other_texts(target: Target, participant: Participant) -> list[str]:
    """List the answers of other participants, labellers and imported observers for `target`."""
    study = target.study.source_study
    study_ids = [study.pk, *study.label_sources.values_list("source", flat=True)]
    answers = Answer.objects.filter(
        stimulus__target__annotation=target.annotation_id, stimulus__target__study__in=study_ids
    ).exclude(participant=participant)
    imported_trials = ImportedTrial.objects.filter(
        session__study=study, category__in=[target.category, ""]
    )
    return sorted(
        {
            *answers.values_list("text", flat=True).distinct(),
            *imported_trials.values_list("answer", flat=True).distinct(),
        }
    )
