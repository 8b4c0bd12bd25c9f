import pytest

from psychophysics.atomic_write import write_atomically


def test_destination_is_replaced_only_on_exit(tmp_path):
    path = tmp_path / "data"
    path.write_text("old")
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


def test_exception_keeps_destination_and_deletes_temporary_file(tmp_path):
    path = tmp_path / "data"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path):
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]
