"""A command that fails for an external reason prints a one-line error."""

import errno
import os

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from psychophysics.building.studies import BuildStudy
from psychophysics.models import Study
from tests.support.factories import make_dataset, make_design_toml

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def create_study(tmp_path):
    make_dataset(photos=8, seed=41)
    (tmp_path / "design.toml").write_text(make_design_toml())
    options = ("--dataset=generated", "--name=new", "--targets=2")
    return lambda: call_command("create_study", tmp_path / "design.toml", *options)


def test_a_build_on_a_full_disk_can_be_resumed(create_study, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "save", raise_disk_full)
        with pytest.raises(CommandError, match=r"^No space left on device\. Free .*again\.$"):
            create_study()
    create_study()
    assert Study.objects.get().state == "draft"


@pytest.mark.parametrize("last_step", [False, True])
def test_a_study_deleted_during_its_build(create_study, monkeypatch, last_step):
    run_step = BuildStudy.run_step

    def delete_then_run_step(job_definition, step, progress):
        if (step == "lists") == last_step:
            Study.objects.all().delete()
        run_step(job_definition, step, progress)

    monkeypatch.setattr(BuildStudy, "run_step", delete_then_run_step)
    with pytest.raises(CommandError, match=r"^.*deleted or changed while it ran.*$"):
        create_study()
