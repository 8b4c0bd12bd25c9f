"""Count a built study's targets and trials, and describe shortfalls relative to its design."""

from collections import Counter
from dataclasses import dataclass

from psychophysics.models import Stimulus, Study, Target

# A list with fewer main trials yields little data for the time spent on the instructions.
SHORT_LIST_TRIAL_COUNT = 20


@dataclass(frozen=True)
class StudyBalance:
    """Counts of the main targets that are not dropped. Targets without a size have size None."""

    sizes: list[int | None]
    conditions: list[str]
    categories: list[str]
    counts_by_size: Counter[int | None]
    counts_by_condition: Counter[tuple[str, int | None]]
    counts_by_category: Counter[tuple[str, int | None]]
    practice_count: int
    catch_count: int
    lists_per_rotation: int
    trials_per_list: tuple[int, int]
    """The minimum and maximum number of main trials."""
    shortfalls: list[str]
    """One message for each count that is below the design's request."""

    @property
    def target_count(self) -> int:
        return self.counts_by_size.total()


def compute_balance(study: Study) -> StudyBalance:
    active_targets = study.targets.filter(dropped=False)
    role_counts = Counter(active_targets.values_list("role", flat=True))
    main_targets = active_targets.filter(role=Target.Role.MAIN)
    counts_by_category = Counter(main_targets.values_list("category", "size"))
    counts_by_size = Counter(size for _, size in counts_by_category.elements())
    first_rotation = study.trial_lists.order_by("number")[: study.lists_per_rotation]
    practice_catch_count = role_counts[Target.Role.PRACTICE] + role_counts[Target.Role.CATCH]
    list_lengths = [
        len(stimulus_ids) - practice_catch_count
        for stimulus_ids in first_rotation.values_list("stimulus_ids", flat=True)
    ]
    sizes = {*counts_by_size, *(study.design.sizes if study.is_timed else ())}
    balance = StudyBalance(
        sizes=sorted(sizes, key=lambda size: size or 0),
        conditions=study.design.condition_names,
        categories=sorted({category for category, _ in counts_by_category}),
        counts_by_size=counts_by_size,
        counts_by_condition=Counter(
            Stimulus.objects.filter(target__in=main_targets).values_list(
                "condition", "target__size"
            )
        ),
        counts_by_category=counts_by_category,
        practice_count=role_counts[Target.Role.PRACTICE],
        catch_count=role_counts[Target.Role.CATCH],
        lists_per_rotation=study.lists_per_rotation,
        trials_per_list=(min(list_lengths, default=0), max(list_lengths, default=0)),
        shortfalls=[],
    )
    if study.state != Study.State.BUILDING:
        balance.shortfalls.extend(
            [
                *_describe_target_shortfalls(study, balance),
                *_describe_trial_shortfalls(study, balance),
            ]
        )
    return balance


def _describe_target_shortfalls(study: Study, balance: StudyBalance) -> list[str]:
    design, notes = study.design, []
    dropped_count = study.targets.filter(role=Target.Role.MAIN, dropped=True).count()
    requested = design.targets.count
    shortfall_message = f"{balance.target_count + dropped_count} of {requested} targets were found."
    has_shortfall = requested != "all" and balance.target_count + dropped_count < requested
    if study.is_labelling:
        return [shortfall_message] if has_shortfall else []
    if has_shortfall:
        notes.append(
            f"{shortfall_message} Each needs a photo of its own, apart from those for "
            "practice, catch trials and donors."
        )
    max_count = max(balance.counts_by_size.values(), default=0)
    notes += [
        f"Size {size} has {balance.counts_by_size[size]} targets, and another has {max_count}."
        for size in design.sizes
        if balance.counts_by_size[size] < max_count - 1
    ]
    for condition in design.conditions:
        missing_counts = {
            size: balance.counts_by_size[size] - balance.counts_by_condition[condition.name, size]
            for size in balance.sizes
        }
        if condition.only is None and any(missing_counts.values()):
            descriptions = [
                f"{count} of {balance.counts_by_size[size]} targets"
                + (f" of size {size}" if size else "")
                for size, count in missing_counts.items()
                if count
            ]
            notes.append(f"{condition.name} could not be made for {', '.join(descriptions)}.")
    return notes


def _describe_trial_shortfalls(study: Study, balance: StudyBalance) -> list[str]:
    list_rules, notes = study.design.lists, []
    for role, count, requested in (
        ("practice", balance.practice_count, list_rules.practice),
        ("catch", balance.catch_count, list_rules.catch),
    ):
        if count < requested:
            notes.append(
                f"There are {count} of {requested} {role} trials, as too few photos are suitable."
            )
    max_length = balance.trials_per_list[1]
    if max_length < min(SHORT_LIST_TRIAL_COUNT, list_rules.trials // 2, balance.target_count // 2):
        notes.append(
            f"A list has only {max_length} main trials, as nobody sees more than "
            f"{list_rules.per_category} of a category. "
            "Raise lists.per_category in the design for fewer, longer lists."
        )
    return notes
