import sqlite3
from contextlib import closing

import pytest

from tests.support.installation import LocalInstallation
from tests.support.sample_data import create_populated_installation, read_export


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    return create_populated_installation(tmp_path_factory.mktemp("backups") / "home")


@pytest.fixture(scope="module")
def backup(installation):
    """Made while another process is in the middle of writing."""
    path = installation.home.parent / "lab.zip"
    with closing(sqlite3.connect(installation.home / "tachisto.sqlite3")) as database:
        database.execute("UPDATE psychophysics_answer SET text = 'never committed'")
        installation.run("backup", path)
    return path


@pytest.mark.slow
def test_a_restored_backup_gives_the_same_export(installation, backup, tmp_path):
    destination = LocalInstallation(tmp_path / "new")
    destination.run("restore", backup)
    assert read_export(destination) == read_export(installation)


def test_nothing_is_overwritten(installation, backup):
    assert "Choose a new name" in installation.run_expecting_error("backup", backup)
    assert "This database is in use" in installation.run_expecting_error("restore", backup)


def test_a_truncated_backup_is_rejected(backup, tmp_path):
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    assert "not a complete Tachisto" in LocalInstallation(tmp_path / "new").run_expecting_error(
        "restore", "cut.zip"
    )


@pytest.mark.slow
def test_an_upgrade_makes_a_backup_first(backup, tmp_path):
    destination = LocalInstallation(tmp_path / "new")
    destination.run("restore", backup)
    destination.run("migrate", "authtoken", "zero")
    destination.run("open_study", "a1", "--close")
    (pre_upgrade_backup,) = (destination.home / "backups").iterdir()
    rollback_installation = LocalInstallation(tmp_path / "older")
    rollback_installation.run("restore", pre_upgrade_backup)
    code = "print(Study.objects.get().state, Answer.objects.count(), Token.objects.count())"
    assert rollback_installation.run_python(code) == "open 13 0"
