from collections import Counter
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from psychophysics.sampling.counterbalancing import (
    ListEntry,
    build_counterbalanced_lists,
    shuffle_trials,
)

seeds = st.integers(0, 2**31 - 1)


@st.composite
def generate_entries(draw):
    """Generate targets with subsets of the conditions, shared donors and some shared photos."""
    ids, entries = count(), []
    for target in range(draw(st.integers(1, 30))):
        photo = f"photo {draw(st.sampled_from([target] * 9 + [0]))}"
        category, size = draw(st.sampled_from("abcdefgh")), draw(st.sampled_from([1, 2, None]))
        for condition in sorted(draw(st.sets(st.sampled_from("vwxyz"), min_size=1))):
            donor = draw(st.sampled_from("123456")) if condition in "yz" else None
            entries.append(ListEntry(next(ids), photo, category, size, condition, donor))
    return entries


def make_crossed_entries(targets, categories, conditions):
    ids = count()
    return [
        ListEntry(next(ids), str(target), str(target // 4 % categories), target % 4, str(condition))
        for target in range(targets)
        for condition in range(conditions)
    ]


def count_most_common(values):
    return max(Counter(values).values(), default=0)


@given(generate_entries(), st.integers(1, 40), st.integers(1, 4), seeds)
def test_a_rotation_shows_every_stimulus_once_and_keeps_every_rule(
    entries, trials, max_per_category, seed
):
    lists = build_counterbalanced_lists(entries, trials, max_per_category, seed)
    assert Counter(entry for trial_list in lists for entry in trial_list) == Counter(entries)
    for trial_list in lists:
        assert 1 <= len(trial_list) <= trials
        assert count_most_common(entry.photo for entry in trial_list) == 1
        assert count_most_common(entry.category for entry in trial_list) <= max_per_category
        assert count_most_common(entry.donor for entry in trial_list if entry.donor) <= 1
    assert lists == build_counterbalanced_lists(entries, trials, max_per_category, seed)


@given(st.integers(1, 60), st.integers(1, 20), st.integers(1, 7), seeds)
def test_the_number_of_lists_is_minimal_and_their_lengths_are_equal(
    targets, categories, conditions, seed
):
    entries = make_crossed_entries(targets, categories, conditions)
    lists = build_counterbalanced_lists(entries, 25, 2, seed)
    max_category_count = count_most_common(entry.category for entry in entries)
    assert len(lists) == max(conditions, -(-len(entries) // 25), -(-max_category_count // 2))
    assert max(map(len, lists)) - min(map(len, lists)) <= 1


def test_every_participant_sees_each_condition_and_size_about_equally_often():
    lists = build_counterbalanced_lists(make_crossed_entries(400, 50, 7), 100, 2, seed=0)
    assert len(lists) == 28
    for trial_list in lists:
        assert set(Counter(entry.condition for entry in trial_list).values()) <= {13, 14, 15}
        assert all(23 <= n <= 27 for n in Counter(entry.size for entry in trial_list).values())
        assert len({(entry.size, entry.condition) for entry in trial_list}) == 28


@given(seeds)
def test_practice_comes_first_and_catch_trials_are_spread_through_a_shuffled_list(seed):
    main = list(range(40))
    order = shuffle_trials(main, ["p", "q"], list("abcd"), seed, 0)
    assert order[:2] == ["p", "q"] and Counter(order[2:]) == Counter([*main, *"abcd"])
    assert [trial for trial in order if trial in main] != main
    assert order != shuffle_trials(main, ["p", "q"], list("abcd"), seed, 1)
    main_trials_before = sorted(
        sum(trial in main for trial in order[: order.index(catch_trial)]) for catch_trial in "abcd"
    )
    assert all(10 * n <= trials <= 10 * (n + 1) for n, trials in enumerate(main_trials_before))
