from collections import Counter
from dataclasses import replace
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from psychophysics.context_paper.categories import CATEGORIES, is_coco
from psychophysics.designs.loader import parse_design, read_built_in_design
from psychophysics.sampling.candidates import Candidate
from psychophysics.sampling.donors import select_donors
from psychophysics.sampling.main_targets import select_main_targets
from psychophysics.sampling.targets import select_targets
from psychophysics.stimuli.timeline import Box

ids = count()


def make_candidate(photo, category, size, **fields):
    box = Box(10, 10, 32 * size, 32 * size)
    return Candidate(next(ids), str(photo), category, box, Box(0, 0, 1280, 960), size, **fields)


def select_from_candidates(candidates, targets, seed=0):
    return select_main_targets(candidates, targets, seed, lambda item: 0)


objects = st.tuples(st.sampled_from("abcdef"), st.sampled_from([1, 2, 4, 8]))
datasets = st.lists(st.lists(objects, min_size=1, max_size=4, unique=True), min_size=1, max_size=40)


@given(datasets, st.sampled_from(["A1", "B5"]), st.integers(1, 50), st.integers(0, 99))
def test_each_photo_has_at_most_one_role_in_any_dataset(photos, name, targets, seed):
    candidates = [make_candidate(n, *item) for n, photo in enumerate(photos) for item in photo]
    contents = {str(n): frozenset(dict(photo)) for n, photo in enumerate(photos)}
    design = parse_design(read_built_in_design(name)).with_targets(count=targets)
    selection = select_targets(candidates, contents, design, seed)
    selected_photos = [
        item.photo for item in (*selection.main, *selection.practice, *selection.catch)
    ]
    assert len(set(selected_photos)) == len(selected_photos) and 1 <= len(selection.main) <= targets
    if name == "A1":
        assert len(selection.main) >= min(targets, len(photos) - len(photos) // 5)
    for target, donor_photos in selection.donors.items():
        assert set(donor_photos.values()).isdisjoint(selected_photos)
        if "congruent" in donor_photos:
            assert target.category in contents[donor_photos["congruent"]]
        if "incongruent" in donor_photos:
            assert contents[target.photo].isdisjoint(contents[donor_photos["incongruent"]])
    assert selection == select_targets(candidates[::-1], contents, design, seed)


def test_a_photo_needed_for_a_rare_size_is_not_used_for_a_common_size():
    rare = [make_candidate(photo, "a", 1) for photo in range(5)]
    common = [make_candidate(photo, "b", 8, has_silhouette=True) for photo in range(30)]
    assert Counter(item.size for item in select_from_candidates(rare + common, 10)) == {1: 5, 8: 5}


def test_sizes_categories_and_their_cells_are_even_when_photos_allow():
    all_candidates = [
        make_candidate(p, c, s) for p in range(100) for c in "abcde" for s in (1, 2, 4, 8)
    ]
    selected_targets = select_from_candidates(all_candidates, 40)
    assert set(Counter((item.category, item.size) for item in selected_targets).values()) == {2}
    assert selected_targets != select_from_candidates(all_candidates, 40, seed=1)


def test_silhouettes_are_preferred_and_labels_even_more():
    candidates = [make_candidate(photo, "a", 1, has_silhouette=photo < 4) for photo in range(20)]
    assert {item.photo for item in select_from_candidates(candidates, 4)} == set("0123")
    candidates[9] = replace(candidates[9], is_labelled=True)
    assert select_from_candidates(candidates, 1) == [candidates[9]]


def test_the_congruent_donor_shares_most_categories_until_its_use_limit():
    contents = {"0": "abc", "1": "abc", "best": "abcx", "next": "ab", "worst": "a", "no": "bc"}
    contents = {photo: frozenset(categories) for photo, categories in contents.items()}
    targets = [make_candidate(photo, "a", 1) for photo in "01"]

    def list_donor_assignments(max_uses):
        pool = ["best", "next", "worst", "no"]
        kinds = ["congruent", "incongruent"]
        return list(select_donors(targets, kinds, contents, pool, max_uses, 0).values())

    assert list_donor_assignments(2) == [{"congruent": "best"}] * 2
    assert list_donor_assignments(1) == [{"congruent": "best"}, {"congruent": "next"}]


def test_only_coco_is_restricted_to_the_55_categories():
    assert len(set(CATEGORIES)) == 55
    assert is_coco(["person", "dog"], "000000000049.jpg")
    assert is_coco(["person", *CATEGORIES], "renamed.jpg")
    assert not is_coco(["cat", "dog"], "dog/rex.jpg")
    assert not is_coco(["cat", "person"], "000000000049.jpg")
    assert not is_coco(["dog", "ferret"], "000000000049.jpg")
