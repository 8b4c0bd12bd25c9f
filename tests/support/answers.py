"""Store answers as the player would, without a browser."""

from psychophysics.models import Answer, Participant, Stimulus


def list_main_targets(study):
    return list(study.targets.filter(role="main").order_by("pk"))


def create_participant(
    study,
    answer_by_category=None,
    catch_answer=None,
    flags=(),
    state="finished",
    number=0,
    **fields,
):
    """Create a participant with an answer to every trial of the list with index `number`.

    `answer_by_category` maps a target's category to the answer text. The default is the category,
    which is correct.
    """
    trial_list = study.trial_lists.order_by("number")[number]
    participant = Participant.objects.create(
        study=study, trial_list=trial_list, state=state, **fields
    )
    stimuli = Stimulus.objects.select_related("target").in_bulk(trial_list.stimulus_ids)
    flags = iter(flags)
    answers = []
    for position, pk in enumerate(trial_list.stimulus_ids):
        target, text, flag = stimuli[pk].target, stimuli[pk].target.category, ""
        if target.role == "main":
            text, flag = (answer_by_category or {}).get(text, text), next(flags, "")
        elif target.role == "catch" and catch_answer is not None:
            text = catch_answer
        timing = [
            {
                "requested_ms": frame["ms"],
                "planned_ms": frame["ms"],
                "measured_ms": frame["ms"] and frame["ms"] + 1,
            }
            for frame in stimuli[pk].frames
        ]
        answers.append(
            Answer(
                participant=participant,
                position=position,
                stimulus_id=pk,
                text="" if flag in ("interrupted", "refused") else text,
                flag=flag,
                first_key_ms=700,
                submit_ms=1500,
                timing=timing,
                display={"refresh_hz": 60, "scale": 1, "pixel_ratio": 1, "fullscreen": True},
            )
        )
    Answer.objects.bulk_create(answers)
    return participant


def get_verdicts(table, category, observer=None):
    rows = table[table["category"] == category]
    rows = rows if observer is None else rows[rows["observer"] == str(observer)]
    return set(zip(rows["correct"], rows["rule"], strict=True))
