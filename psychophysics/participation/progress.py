"""Count participants by state, and each participant's saved trials."""

from typing import Any

from django.db.models import Count, Max, Q, QuerySet

from psychophysics.models import Answer, Participant, Study

State, Flag = Participant.State, Answer.Flag


def annotate_progress(participants: QuerySet[Participant]) -> QuerySet[Any]:
    """Annotate the `saved` trial count, a count per flag, and the time of the `last_answer`."""
    flag_counts = {
        f"{flag}_trials": Count("answers", filter=Q(answers__flag=flag)) for flag in Flag
    }
    return participants.annotate(
        saved=Count("answers"), last_answer=Max("answers__received"), **flag_counts
    ).prefetch_related("trial_list")


def count_participants(study: Study) -> dict[str, int]:
    state_counts = study.participants.aggregate(
        **{str(state): Count("pk", filter=Q(state=state)) for state in State},
        excluded=Count("pk", filter=~Q(reopened_for="")),
    )
    list_counts = study.trial_lists.aggregate(
        places=Count("pk"), free=Count("pk", filter=Q(holder=None))
    )
    return {**state_counts, **list_counts, "withdrew": study.withdrawals.count()}
