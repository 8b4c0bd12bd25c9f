"""The quick form of `python -m benchmarks crashes`."""

import pytest

from tests.support import crash_scenarios


@pytest.mark.parametrize(
    "run_scenario", [crash_scenarios.run_on_sqlite, crash_scenarios.run_on_services]
)
def test_no_answer_is_lost_and_the_job_result_is_unchanged(run_scenario):
    outcome = run_scenario(kills=2)
    assert outcome["acknowledged"] > 100 and outcome["failed_requests_repeated"] > 0
    assert (outcome["lost"], outcome["stored_twice"]) == (0, 0)
    assert outcome["same_result_as_undisturbed"]
