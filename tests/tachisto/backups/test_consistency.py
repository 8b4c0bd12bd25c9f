"""A backup contains every file that its rows refer to, or it is not written."""

import threading
from collections import defaultdict
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage

from psychophysics.datasets import staging
from psychophysics.errors import UserError
from psychophysics.models import Photo, Stimulus
from tachisto.backups import archive
from tests.support.factories import make_dataset, make_study

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_dataset_deleted_during_a_backup_is_in_neither_rows_nor_files(tmp_path, monkeypatch):
    dataset = make_dataset(photos=3)
    write_file = archive._write_file

    def delete_then_write(zip_file, name):
        staging.discard_dataset(dataset)
        staging.erase_discarded_datasets()
        write_file(zip_file, name)

    monkeypatch.setattr(archive, "_write_file", delete_then_write)
    archive.write_backup(tmp_path / "lab.zip")
    with ZipFile(tmp_path / "lab.zip") as backup:
        assert b"photo-000" not in backup.read("tables/psychophysics_photo.jsonl")
        assert not any(name.startswith(f"files/{dataset.directory}/") for name in backup.namelist())


@pytest.mark.parametrize("kind", ["frame", "photo"])
def test_a_missing_file_fails_the_backup(tmp_path, kind):
    make_study(targets=2)
    name = (
        Stimulus.objects.first().frames[-1]["file"]
        if kind == "frame"
        else Photo.objects.first().file
    )
    default_storage.delete(name)
    with pytest.raises(UserError, match=f"lacks 1 of the files in use, such as {name}"):
        archive.write_backup(tmp_path / "lab.zip")
    assert not list(tmp_path.iterdir())
    archive.write_backup(tmp_path / "lab.zip", include_files=False)
    assert [path.name for path in tmp_path.iterdir()] == ["lab.zip"]


def test_restoring_threads_share_no_zip_file(tmp_path, monkeypatch):
    contents = {f"restored/{index}": bytes([index]) * 100_000 for index in range(64)}
    with ZipFile(tmp_path / "lab.zip", "w") as backup:
        for name, data in contents.items():
            backup.writestr(f"files/{name}", data)
    threads_by_file, open_member = defaultdict(set), ZipFile.open

    def record_thread(zip_file, name):
        threads_by_file[zip_file].add(threading.current_thread())
        return open_member(zip_file, name)

    monkeypatch.setattr(ZipFile, "open", record_thread)
    archive._restore_files(tmp_path / "lab.zip", backup.namelist())
    assert {len(threads) for threads in threads_by_file.values()} == {1}
    for name, data in contents.items():
        with default_storage.open(name) as file:
            assert file.read() == data
