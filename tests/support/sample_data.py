"""An installation populated with a study, answers, a decision and model predictions."""

from tests.support.installation import ROOT, LocalInstallation

POPULATE_SCRIPT = """
from psychophysics.management.upgrade import upgrade_database
upgrade_database()
from django.test.utils import setup_test_environment
setup_test_environment()
from models_app.models import Prediction, TrainedModel
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study

owner = User.objects.create_user("owner", is_staff=True)
study = open_study(targets=4, owner=owner)
study.shared_with.add(owner)
for text in (None, 'Bär 狗 =1+1 a,"b"'):
    ApiParticipant(study).join().finish(text)
ApiParticipant(study).join().save(0, first_key_ms=0.1 + 0.2)
study.targets.last().decisions.create(word="hound", accepted=True, made_by=owner)
model = TrainedModel.objects.create(name="guess", kind="catnet", is_ready=True)
for stimulus in Stimulus.objects.filter(target__role="main"):
    Prediction.objects.create(model=model, stimulus=stimulus, label="dog")
"""


def create_populated_installation(home, **variables):
    installation = LocalInstallation(home, PYTHONPATH=str(ROOT), **variables)
    installation.run_python(POPULATE_SCRIPT)
    return installation


def read_export(installation):
    directory = installation.home.with_name(f"{installation.home.name}-export")
    installation.run("export", "a1", "--out", directory, "--recruiter-ids")
    files = {
        str(path.relative_to(directory)): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }
    assert any("狗".encode() in data for data in files.values())
    return files
