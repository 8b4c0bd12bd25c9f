from tests.support.installation import ROOT, LocalInstallation
from tests.support.sample_data import create_populated_installation, read_export

ADD_PARTICIPANT_SCRIPT = """
from django.test.utils import setup_test_environment
setup_test_environment()
from tests.psychophysics.participation.api_participants import ApiParticipant
from psychophysics.participation.assignment import set_participant_quota
study = Study.objects.get()
set_participant_quota(study, 8)
ApiParticipant(study).join().finish()
print(Participant.objects.count())
"""


def test_a_backup_moves_from_sqlite_and_local_files_to_postgresql_and_s3(tmp_path, services):
    source = create_populated_installation(tmp_path / "old")
    destination = LocalInstallation(tmp_path / "new", PYTHONPATH=str(ROOT), **services)
    source.run("backup", "lab.zip")
    destination.run("restore", "lab.zip")

    assert read_export(destination) == read_export(source)
    assert not {"files", "tachisto.sqlite3"} & {path.name for path in destination.home.iterdir()}
    assert destination.run_python(ADD_PARTICIPANT_SCRIPT) == "4"
