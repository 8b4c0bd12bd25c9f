"""The expected values are those of the release `cc62b2d`, which hashed `repr`."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psychophysics.hashing import encode_hash_input
from psychophysics.stimuli.timeline import Box, Frame, Timeline

LITERALS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda items: st.lists(items) | st.lists(items).map(tuple) | st.dictionaries(st.text(), items),
    max_leaves=10,
)


@given(LITERALS)
def test_literals_are_encoded_as_python_writes_them(value):
    assert encode_hash_input(value) == repr(value)


def test_a_timeline_has_a_fixed_encoding():
    timeline = Timeline((Frame("image", "a.jpg", 200.0),), Box(1, 2, 3, 4))
    assert encode_hash_input(timeline) == (
        "Timeline(frames=(Frame(role='image', file='a.jpg', ms=200.0),), "
        "box=Box(x=1, y=2, width=3, height=4))"
    )


def test_other_objects_are_rejected():
    with pytest.raises(TypeError, match="Cannot hash a"):
        encode_hash_input((1, Path("a")))
