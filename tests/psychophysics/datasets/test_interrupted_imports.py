"""Imports are atomic: the dataset is either complete or absent."""

import errno

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command

from psychophysics.datasets import saving
from psychophysics.datasets.coco import ImportCoco
from psychophysics.errors import UserError
from psychophysics.models import Annotation, Dataset, Photo
from tests.psychophysics.datasets.sources import (
    encode_image,
    is_nothing_imported,
    list_stored_files,
    make_coco,
    make_scene,
    write_coco,
)
from tests.support.factories import import_coco, run_import_job
from tests.support.installation import LocalInstallation

PHOTOS = {f"{index}.jpg": encode_image(make_scene(shade=20 * index)) for index in range(6)}
KILL_DURING_IMPORT_SCRIPT = """
import os, signal
from psychophysics.datasets import coco, saving

def progress(share, note):
    if share > 0.8:
        os.kill(os.getpid(), signal.SIGKILL)

saving.PHOTOS_PER_BATCH = 2
coco.ImportCoco(file="coco.json", images="images", name="d").run_step("photos", progress)
"""
PRINT_COUNTS_SCRIPT = """
from psychophysics.models import *
print(Dataset.objects.count(), Dataset.with_hidden.count(), Annotation.objects.count())
"""


@pytest.fixture
def job_definition(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "PHOTOS_PER_BATCH", 2)
    file, images = write_coco(tmp_path, make_coco(PHOTOS), PHOTOS)
    return ImportCoco(file=str(file), images=str(images), name="d")


def test_a_killed_import_is_invisible_and_the_next_import_removes_it(job_definition, tmp_path):
    installation = LocalInstallation(tmp_path / "home")
    assert "no directory" in installation.run_expecting_error(
        "import_coco", "coco.json", "--images=typo", "--name=d"
    )
    assert installation.run_unchecked("shell", "-c", KILL_DURING_IMPORT_SCRIPT).returncode == -9
    assert installation.run_python(PRINT_COUNTS_SCRIPT) == "0 1 4"
    assert "6 photos" in installation.run("import_coco", "coco.json", "--images=images", "--name=d")
    assert installation.run_python(PRINT_COUNTS_SCRIPT) == "1 1 6"
    assert len(list(installation.home.rglob("*.jpg"))) == 6


def test_ctrl_c_leaves_no_row_and_no_file(db, job_definition):
    directories = []

    def report_progress(fraction, note):
        if fraction > 0.8:
            assert Photo.objects.exists() and not Dataset.objects.exists()
            directories.append(Dataset.with_hidden.get().directory)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        job_definition.run_step("photos", report_progress)
    assert is_nothing_imported()
    assert not list_stored_files(directories[0])


def test_a_full_disk_gives_a_one_line_error(db, job_definition, monkeypatch):
    def raise_disk_full(name, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(default_storage, "save", raise_disk_full)
    with pytest.raises(UserError, match="Cannot store photos: No space left"):
        run_import_job(job_definition)
    assert is_nothing_imported()


@pytest.mark.parametrize("interleave_fraction", [0.2, 0.8])
def test_of_two_imports_with_one_name_only_the_later_is_stored(
    transactional_db, job_definition, interleave_fraction
):
    def report_progress(fraction, note):
        if fraction > interleave_fraction and not Dataset.objects.exists():
            import_coco(job_definition.file, job_definition.images, "d")

    with pytest.raises(UserError, match="Another import took the name"):
        job_definition.run_step("photos", report_progress)
    assert Annotation.objects.count() == 6
    assert all(
        default_storage.exists(photo.file) for photo in Dataset.with_hidden.get().photos.all()
    )


def test_a_queued_import_is_done_by_a_worker_and_only_once(job_definition, run_jobs):
    call_command(
        "import_coco",
        job_definition.file,
        f"--images={job_definition.images}",
        "--name=queued",
        "--queue",
    )
    assert is_nothing_imported()
    run_jobs()
    assert Dataset.objects.get().photos.count() == 6
    assert run_import_job(job_definition) == run_import_job(job_definition)
    assert Photo.objects.count() == 12
