import pytest

from models_app.models import Prediction, TrainedModel
from psychophysics.models import Stimulus
from tests.support.factories import make_study


@pytest.fixture
def study(db):
    """A1, and a model `net` that is correct in full context and predicts `kite` in minimal."""
    study = make_study()
    net = TrainedModel.objects.create(name="net", kind="catnet", is_ready=True)
    stimuli = Stimulus.objects.filter(target__study=study, target__role="main")
    Prediction.objects.bulk_create(
        Prediction(
            model=net,
            stimulus=stimulus,
            label=stimulus.target.category if stimulus.condition == "full" else "kite",
        )
        for stimulus in stimuli.select_related("target")
    )
    return study
