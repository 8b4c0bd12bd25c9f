import shutil
from zipfile import ZipFile

import pytest

from tests.compatibility import scenario
from tests.compatibility.installation import FIXTURES, Installation


def unpack_data_directory(root):
    installation = Installation(root)
    shutil.unpack_archive(FIXTURES / "database.zip", installation.home)
    # The backup has a byte-identical copy of files/, which is therefore committed only once.
    with ZipFile(FIXTURES / "backup.zip") as backup:
        names = [name for name in backup.namelist() if name.startswith("files/")]
        backup.extractall(installation.home, names)
    shutil.unpack_archive(FIXTURES / "inputs.zip", root)
    return installation


@pytest.fixture(scope="session")
def expected_directory(tmp_path_factory):
    """The outputs that the pinned release recorded."""
    directory = tmp_path_factory.mktemp("expected")
    shutil.unpack_archive(FIXTURES / "expected.zip", directory)
    return directory


@pytest.fixture(scope="session")
def upgraded_installation(tmp_path_factory):
    """The data directory, migrated by today's code and exported. Tests must not change it."""
    installation = unpack_data_directory(tmp_path_factory.mktemp("upgraded"))
    installation.run_commands(*scenario.EXPORT_COMMANDS)
    return installation


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """A copy of the data directory that a module's tests may change."""
    return unpack_data_directory(tmp_path_factory.mktemp("installation"))
