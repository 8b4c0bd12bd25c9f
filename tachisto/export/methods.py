"""Generate a methods paragraph from a study's design and its recorded data."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean, median

import pandas as pd
from django.conf import settings

from models_app.caveats import list_caveats
from models_app.models import TrainedModel
from models_app.trial_table import ModelTrialTableBuilder
from psychophysics.answer_keys.builder import AnswerKeyBuilder
from psychophysics.answer_keys.label_sources import list_label_source_slugs
from psychophysics.designs.schema import Condition
from psychophysics.models import Answer, Stimulus, Synonym
from psychophysics.text_formatting import format_count, join_phrases
from psychophysics.trial_table.builder import TrialTableBuilder
from psychophysics.trial_table.exclusions import is_analysed

LANGUAGE_NAMES = {"en": "English", "de": "German"}
RECRUITER_NAMES = {"link": "a link", "prolific": "Prolific", "sona": "SONA"}


def build_methods_paragraph(builder: ModelTrialTableBuilder) -> str:
    """Return the methods text. The procedure is included only if a participant ran it."""
    has_run = not _select_browser_trials(builder).empty
    sections = [_describe_participants(builder)]
    if not builder.study.is_imported:
        sections.append(_describe_stimuli(builder, has_run))
    if has_run:
        sections += [_describe_procedure(builder), _describe_timing(builder)]
    sections += [
        _describe_scoring(builder),
        _describe_exclusions(builder),
        _describe_models(builder),
        _describe_analysis(builder),
    ]
    return " ".join(sentence for section in sections for sentence in section)


def _select_browser_trials(builder: TrialTableBuilder) -> pd.DataFrame:
    """Return the trials of non-simulated participants in this study's browser player."""
    names = [
        str(participant) for participant in builder.participants if not participant.is_simulated
    ]
    rows = builder.responses
    return rows[(rows["kind"] == "person") & rows["observer"].isin(names)]


def _select_analysed_trials(builder: TrialTableBuilder) -> pd.DataFrame:
    rows = builder.responses
    return rows[is_analysed(rows)]


def _count_imported_participants(builder: TrialTableBuilder) -> int:
    sessions = builder.study.imported_sessions.filter(kind="person")
    return sessions.values("observer").distinct().count()


def _describe_participants(builder: TrialTableBuilder) -> Iterator[str]:
    study = builder.study
    if study.is_rehearsal:
        yield "This is a rehearsal: every participant was simulated, and no person took part."
        return
    joined_count = study.withdrawals.count()
    joined_count += sum(not participant.is_simulated for participant in builder.participants)
    if joined_count:
        recruiters = study.participants.filter(is_simulated=False).values_list("recruiter")
        recruiter_keys = sorted({name for (name,) in recruiters} - {""})
        recruiter_names = join_phrases(RECRUITER_NAMES.get(name, name) for name in recruiter_keys)
        yield (
            f"{format_count(joined_count, 'participant')} joined"
            + (f" through {recruiter_names}" if recruiter_names else "")
            + ", in a browser."
        )
    if imported_count := _count_imported_participants(builder):
        yield (
            f"The trials of {format_count(imported_count, 'human observer')} were collected "
            "elsewhere and imported."
        )
    if not (joined_count or imported_count):
        yield "No participant has taken part."


def _describe_stimuli(builder: TrialTableBuilder, has_run: bool) -> Iterator[str]:
    """Describe the stimulus set, with its durations only if they were shown to participants."""
    study, design = builder.study, builder.study.design
    rows = list(
        study.get_main_stimuli().values_list(
            "target_id", "target__category", "target__size", "condition"
        )
    )
    if not rows:
        return
    targets, categories, conditions = ({row[i] for row in rows} for i in (0, 1, 3))
    sizes = {size for _, _, size, _ in rows if size is not None}
    yield (
        f"The stimulus set had {format_count(len(targets), 'target')} of "
        f"{format_count(len(categories), 'category', 'categories')} from the data set "
        f"{study.dataset} (seed {study.seed}), "
        f"on a {design.canvas.width} × {design.canvas.height} pixel canvas."
    )
    if size_ranges := [design.targets.size_px[size] for size in sorted(sizes)]:
        range_text = join_phrases((f"{low:g}–{high:g}" for low, high in size_ranges), "or")
        yield f"A target's size, √(width × height) of its box, was {range_text} pixels."
    names = [
        _describe_condition(condition) if has_run else condition.name
        for condition in design.conditions
        if condition.name in conditions
    ]
    yield f"Its {'condition was' if len(names) == 1 else 'conditions were'} {join_phrases(names)}."
    if has_run and _count_imported_participants(builder):
        yield "These durations and the following procedure apply to the browser participants only."


def _describe_condition(condition: Condition) -> str:
    durations = [
        "until the answer" if frame.ms == "until-answer" else f"{frame.ms:g} ms"
        for frame in condition.frames
    ]
    if len(durations) > 1:
        durations = [
            f"{frame.role} {duration}"
            for frame, duration in zip(condition.frames, durations, strict=True)
        ]
    return f"{condition.name} ({', then '.join(durations)})"


def _describe_procedure(builder: TrialTableBuilder) -> Iterator[str]:
    design = builder.study.design
    trial_phases = []
    if design.trial.fixation_ms:
        trial_phases.append(f"a fixation cross for {design.trial.fixation_ms:g} ms")
    if design.trial.cue_ms and not design.targets.whole_image:
        trial_phases.append(f"a box at the target's place for {design.trial.cue_ms:g} ms")
    language = LANGUAGE_NAMES[design.procedure.language]
    response_text = design.procedure.response_mode.describe_response(language)
    yield (
        f"In the browser, a trial showed {join_phrases([*trial_phases, 'the stimulus'])}, "
        f"and the participant {response_text}, with no time limit."
    )
    names = [str(participant) for participant, reason in builder.participants.items() if not reason]
    rows = builder.responses
    rows = rows.loc[rows["observer"].isin(names), ["observer", "role"]]
    trial_counts = rows.groupby(["role", "observer"], observed=True).size()
    counts = [
        f"{_format_range(trial_counts[role].tolist())} {role}"
        for role in ("practice", "main", "catch")
        if role in trial_counts.index
    ]
    if counts:
        yield (
            f"There, each analysed participant had {join_phrases(counts)} trials, "
            "from a balanced list."
        )


def _describe_timing(builder: TrialTableBuilder) -> Iterator[str]:
    """Describe refresh rates, measured durations and calibration for the analysed main trials."""
    study = builder.study
    retained_ids = {
        participant.pk for participant, reason in builder.participants.items() if not reason
    }
    image_flags = {
        pk: [frame["file"] is not None for frame in frames]
        for pk, frames in Stimulus.objects.filter(target__study=study).values_list("pk", "frames")
    }
    duration_counts: defaultdict[float, Counter[float]] = defaultdict(Counter)
    refresh_rates, calibrated_ids = {}, set()
    trials = _select_browser_trials(builder)
    trials = trials[is_analysed(trials)]
    analysed_keys = set(zip(trials["observer"], trials["position"], strict=True))
    observer_names = {
        participant_id.pk: str(participant_id) for participant_id in builder.participants
    }
    for participant_id, position, stimulus_id, timing, display in (
        Answer.objects.filter(participant__study=study)
        .order_by("pk")
        .values_list("participant_id", "position", "stimulus_id", "timing", "display")
        .iterator()
    ):
        if (observer_names.get(participant_id), position) not in analysed_keys:
            continue
        if display:
            refresh_rates[participant_id] = round(display["refresh_hz"])
            if display.get("pixels_per_degree"):
                calibrated_ids.add(participant_id)
        for is_image, frame in zip(image_flags[stimulus_id], timing, strict=False):
            if is_image and frame["requested_ms"] and frame["measured_ms"] is not None:
                duration_counts[frame["requested_ms"]][frame["measured_ms"]] += 1
    if refresh_rates:
        median_text = f" (median {median(refresh_rates.values()):g})" * (
            len(set(refresh_rates.values())) > 1
        )
        yield (
            f"Screens refreshed at {_format_range(list(refresh_rates.values()))} Hz{median_text}, "
            "and durations were rounded to whole refreshes."
        )
    if duration_counts:
        durations = join_phrases(
            f"{fmean(list(counts), list(counts.values())):.1f} ms for {requested_ms:g} ms"
            for requested_ms, counts in sorted(duration_counts.items())
        )
        yield f"The mean browser-measured duration of pictures was {durations}."
    if calibrated_ids:
        yield (
            "Viewing distance was measured with a bank card and the blind spot, "
            f"for {len(calibrated_ids):,} of "
            f"{format_count(len(retained_ids), 'analysed participant')}."
        )
    elif not study.design.procedure.calibration:
        yield "Viewing distance was not measured."


def _describe_scoring(builder: TrialTableBuilder) -> Iterator[str]:
    keys, rows = builder.keys, _select_analysed_trials(builder)
    if rows.empty:
        return
    if builder.study.is_labelling:
        labeller_counts = [key.labeller_count for key in keys.list_main_target_keys()]
        if any(labeller_counts):
            yield f"Each target was named by {_format_range(labeller_counts)} retained labellers."
        return
    if prescored_count := int(rows["given"].notna().sum()):
        yield f"{format_count(prescored_count, 'imported trial')} came already scored."
    if prescored_count == len(rows):
        return
    subject = "Any other answer" if prescored_count else "An answer"
    if keys.response_mode.is_free_text:
        yield from _describe_answer_keys(keys, subject)
    else:
        yield keys.response_mode.describe_scoring(subject, [])


def _describe_answer_keys(keys: AnswerKeyBuilder, subject: str) -> Iterator[str]:
    targets = keys.list_main_target_keys()
    labeller_counts = [key.labeller_count for key in targets if not key.lacks_labels]
    is_additive = keys.rules.answer_key == "additive"
    sources = ["the category's name"]
    if is_additive or keys.unlabelled_target_count or not targets:
        scope = ""
        if labeller_counts and not is_additive:
            scope = f" ({format_count(keys.unlabelled_target_count, 'target')} without labellers)"
        sources.append(
            "one of Tachisto's built-in, model-written synonyms or a head word of the name that "
            f"fitted no other category{scope}"
        )
    if labeller_counts:
        sources.append(
            f"a word given by at least {keys.rules.min_votes} of the "
            f"{_format_range(labeller_counts)} labellers who named the target "
            f"({len(labeller_counts)} of {len(targets)} targets)"
        )
    if synonym_count := Synonym.objects.filter(study__in=keys.study_ids).count():
        sources.append(f"a word from our own list of {format_count(synonym_count, 'synonym')}")
    yield keys.response_mode.describe_scoring(subject, sources)
    if labeller_counts:
        slugs = list_label_source_slugs(keys.study)
        noun = "study" if len(slugs) == 1 else "studies"
        yield f"The labels came from the labelling {noun} {join_phrases(slugs)}."
        if is_additive:
            yield "A label that named another category needed most of the target's labellers."
    accepted_count, rejected_count = keys.count_decisions()
    if accepted_count or rejected_count:
        yield (
            "In a review that hid the condition, "
            f"we accepted {format_count(accepted_count, 'word')} and rejected {rejected_count:,}."
        )


def _describe_exclusions(builder: TrialTableBuilder) -> Iterator[str]:
    rules = builder.study.design.exclusions
    if builder.participants:
        criteria = ["did not finish"] if rules.unfinished else []
        if rules.min_catch_accuracy and (builder.responses["role"] == "catch").any():
            criteria.append(f"got under {rules.min_catch_accuracy:.0%} of catch trials right")
        if rules.max_non_answers < 1:
            criteria.append(f"gave no answer on over {rules.max_non_answers:.0%} of trials")
        if rules.max_same_word < 1:
            criteria.append("repeated one word too often")
        if criteria:
            subject = (
                "browser participant" if _count_imported_participants(builder) else "participant"
            )
            yield f"The design's rules excluded any {subject} who {join_phrases(criteria, 'or')}."
    for unit, exclusion_counts in (
        ("people", builder.exclusion_counts.participants),
        ("main trials", builder.exclusion_counts.trials),
    ):
        (_, total_count), *reasons, (_, analysed_count) = exclusion_counts
        reason_text = "; ".join(
            f"{label.removeprefix('Left out: ')}: {count:,}" for label, count in reasons
        )
        if total_count:
            yield f"We analysed {analysed_count:,} of {total_count:,} {unit}" + (
                f" (left out were {reason_text})." if reason_text else "."
            )


def _describe_models(builder: ModelTrialTableBuilder) -> Iterator[str]:
    study, stimulus_count = builder.study, builder.study.get_main_stimuli().count()
    answer_counts = builder.count_model_answers()
    models = [model for model in TrainedModel.list_evaluated_on(study) if answer_counts[model.name]]
    for model in models:
        details = [model.kind] * (model.kind != model.name)
        if dataset := model.provenance.get("data set"):
            details.append(f"trained on {dataset} with seed {model.seed}")
        detail_text = f" ({', '.join(details)})" if details else ""
        answer_count = answer_counts[model.name]
        coverage_text = "all" if answer_count == stimulus_count else f"{answer_count:,} of the"
        yield (
            f"The model {model.name}{detail_text} was given the image files of {coverage_text} "
            f"{format_count(stimulus_count, 'stimulus', 'stimuli')}."
        )
        yield from list_caveats(model, builder)
    if models:
        yield builder.keys.response_mode.describe_model_answer(len(study.list_alternatives()))
    sessions = study.imported_sessions.filter(kind="model")
    if names := sorted(set(sessions.values_list("observer", flat=True))):
        model_count = format_count(len(names), "model")
        yield f"The trials of {model_count} ({join_phrases(names)}) were imported."


def _describe_analysis(builder: TrialTableBuilder) -> Iterator[str]:
    rows = _select_analysed_trials(builder)
    if rows.empty or builder.study.is_labelling:
        return
    human_rows = rows.loc[rows["kind"] == "person", ["observer_group", "observer"]]
    group_sizes = Counter(human_rows.drop_duplicates()["observer_group"])
    if len(group_sizes) > 1:
        groups = join_phrases(f"{name} ({size:,})" for name, size in group_sizes.items())
        yield f"The groups {groups} were analysed separately."
    method = "a jackknife over targets"
    if max(group_sizes.values(), default=0) > 1:
        method = "a two-way jackknife over participants and targets"
    yield f"The 95% intervals come from {method}, computed with Tachisto {settings.VERSION}."


def _format_range(numbers: list[int]) -> str:
    low, high = min(numbers), max(numbers)
    return f"{low}" if low == high else f"{low}–{high}"
