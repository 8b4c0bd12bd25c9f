import pytest

from psychophysics.models import Participant
from tests.psychophysics.participation import firefox
from tests.psychophysics.participation.api_participants import (
    MASKED_DESIGN,
    list_categories,
    open_study,
)
from tests.support.participants import complete_study


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Chrome", "Firefox"])
def test_a_whole_study_runs_on_the_real_clock(page, link, tmp_path, name):
    procedure = {"least_refresh_hz": 0, "fullscreen": True, "break_every": 2}
    study = open_study(
        MASKED_DESIGN, targets=2, trial={"fixation_ms": 100, "cue_ms": 100}, procedure=procedure
    )
    names = list_categories(study.trial_lists.get(number=0))

    if name == "Firefox":
        code = firefox.complete_study(tmp_path, link(study), names)
    else:
        code = complete_study(page, link(study), names.__getitem__)

    participant = Participant.objects.get()
    assert (participant.state, participant.completion_code) == ("finished", code)
    answers = list(participant.answers.order_by("position"))
    assert [answer.text for answer in answers] == names
    for answer in answers:
        requested = [frame["ms"] for frame in answer.stimulus.frames]
        assert [frame["requested_ms"] for frame in answer.timing] == requested
        assert all(frame["measured_ms"] > 0 for frame in answer.timing)
        assert 0 < answer.first_key_ms <= answer.submit_ms
        assert answer.display["fullscreen"]
    assert participant.display["refresh_hz"] > 0
    assert name in participant.display["user_agent"]
