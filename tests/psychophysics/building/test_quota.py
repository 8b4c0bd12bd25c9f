import pytest

from psychophysics.building.studies import BuildStudy, requires_rebuild, revise_design, set_dropped
from psychophysics.participation.assignment import set_participant_quota
from tests.support.factories import make_design_toml, make_study, run_job_inline

pytestmark = pytest.mark.django_db


def assert_smallest_rotations_cover(study, quota):
    study.refresh_from_db()
    assert quota <= study.trial_lists.count() < quota + study.lists_per_rotation


@pytest.mark.parametrize(("first", "second", "quota"), [("A1", "C1", 60), ("C1", "A1", 6)])
def test_quota_survives_a_rebuild(first, second, quota):
    study = make_study(first, targets=4)
    set_participant_quota(study, quota)
    design = make_design_toml(second, targets={"count": 4})
    assert requires_rebuild(study, design) and revise_design(study, design)
    run_job_inline(BuildStudy(study.pk))
    assert_smallest_rotations_cover(study, quota)


def test_quota_survives_dropping_targets():
    study = make_study(lists={"trials": 2})
    set_participant_quota(study, 60)
    for target in study.targets.filter(role="main")[:4]:
        set_dropped(target)
        assert_smallest_rotations_cover(study, 60)
