from psychophysics.text_formatting import format_count, format_names, join_phrases


def test_format_names_counts_omitted_names():
    assert format_names("abc", max_count=3) == "a, b, c"
    assert format_names("abcde", max_count=3) == "a, b, c and 2 more"


def test_join_phrases_puts_conjunction_before_last_phrase():
    assert [join_phrases(phrases, "or") for phrases in ("", "a", "abc")] == ["", "a", "a, b or c"]


def test_format_count_selects_singular_or_plural():
    assert format_count(1, "photo") == "1 photo"
    assert format_count(1200, "photo") == "1,200 photos"
    assert format_count(0, "stimulus", "stimuli") == "0 stimuli"
