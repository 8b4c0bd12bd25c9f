"""Exports and backups leave nothing behind, and touch no file that is not theirs."""

import multiprocessing
import os
import signal

import pytest
from django.core.management import CommandError, call_command

from psychophysics.staging_directory import create_staging_directory
from tachisto.export.packing import write_export_directory
from tests.support.factories import make_study

pytestmark = pytest.mark.django_db(transaction=True)


def read_tree(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


def interrupt_export(output_directory, signal_number):
    """Have a child process receive `signal_number` after it has written recruiter IDs."""
    files = {
        "participants.csv": lambda: [b"secret-recruiter-id"],
        "trials.csv": lambda: [os.kill(os.getpid(), signal_number)],
    }
    process = multiprocessing.get_context("fork").Process(
        target=write_export_directory, args=(files, output_directory, "a1")
    )
    process.start()
    process.join()
    assert process.exitcode != 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "next_command", ["export a1 --out first", "export a1 --out second", "backup b.zip"]
)
def test_the_next_command_removes_what_a_killed_export_left(tmp_path, monkeypatch, next_command):
    make_study(targets=2)
    monkeypatch.chdir(tmp_path)
    interrupt_export(tmp_path / "first", signal.SIGKILL)
    assert b"secret-recruiter-id" in read_tree(tmp_path).values()
    call_command(*next_command.split())
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_terminated_export_leaves_nothing(tmp_path):
    interrupt_export(tmp_path / "export", signal.SIGTERM)
    assert not list(tmp_path.iterdir())


def test_a_backup_removes_only_abandoned_staging_files(tmp_path):
    (tmp_path / ".partial-a1b2c3d4").write_text("half of a backup")
    (tmp_path / ".partial-notes.txt").write_text("the user's")
    with create_staging_directory(tmp_path) as in_use:
        call_command("backup", tmp_path / "lab.zip", "--no-files")
        assert {path.name for path in tmp_path.iterdir()} == {
            "lab.zip",
            ".partial-notes.txt",
            in_use.name,
        }


def test_a_second_export_keeps_added_files_and_removes_its_stale_frames(tmp_path):
    make_study(targets=2)
    call_command("export", "a1", "--out", tmp_path / "fresh", "--no-frames")
    call_command("export", "a1", "--out", tmp_path / "reused")
    added_files = {
        name: name.encode()
        for name in ("analysis.R", "frames/figure.png", "consent/signed.pdf", "frames/old/a.jpg")
    }
    for name, data in added_files.items():
        (tmp_path / "reused" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "reused" / name).write_bytes(data)
    call_command("export", "a1", "--out", tmp_path / "reused", "--no-frames")
    assert read_tree(tmp_path / "reused") == read_tree(tmp_path / "fresh") | added_files


def test_a_second_export_does_not_overwrite_an_edited_file(tmp_path):
    make_study(targets=2)
    call_command("export", "a1", "--out", tmp_path)
    (tmp_path / "methods.txt").write_text("Revised for the manuscript.")
    before = read_tree(tmp_path)
    with pytest.raises(CommandError, match=r"methods\.txt was changed after the last export"):
        call_command("export", "a1", "--out", tmp_path, "--no-frames")
    assert read_tree(tmp_path) == before
