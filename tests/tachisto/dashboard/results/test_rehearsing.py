from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from playwright.sync_api import expect

from models_app.trial_table import build_trial_table
from psychophysics.context_paper.published import get_published_accuracy
from psychophysics.models import Participant, Study
from tachisto.reports.report import build_report
from tachisto.simulation.power import compute_power_curve
from tachisto.simulation.rehearsal import rehearse_study
from tests.support.factories import make_study


def list_human_cells(study):
    return [cell for cell in build_report(study)["cells"] if cell["observer"] == "people"]


def test_simulated_participants_are_marked_and_leave_the_real_study_alone(study):
    before = build_report(study)
    copy = rehearse_study(study, 6)
    assert build_report(study) == before
    assert not study.is_frozen
    assert set(Participant.objects.values_list("study", "is_simulated")) == {(copy.pk, True)}
    table, report = build_trial_table(copy), build_report(copy)
    assert table["simulated"].equals(table["kind"] == "person")
    assert report["simulated"]
    assert "Every participant is simulated" in report["notes"][0]
    assert [cell for cell in report["cells"] if cell["observer"] == "net"] == before["cells"]

    assert rehearse_study(study, 6) == copy
    assert list_human_cells(rehearse_study(study, 6, seed=1)) != list_human_cells(copy)
    first_cells = list_human_cells(copy)
    copy.delete()
    assert list_human_cells(rehearse_study(study, 6)) == first_cells


def test_accuracy_comes_from_a_model(study):
    cells = list_human_cells(rehearse_study(study, 4, model="net"))
    assert {(cell["condition"], cell["accuracy"]) for cell in cells} == {
        ("full", 1),
        ("minimal", 0),
    }


def test_accuracy_comes_from_the_published_table(db):
    cells = list_human_cells(rehearse_study(make_study(targets=32), 30))
    coverage = [
        cell["low"] <= get_published_accuracy(cell["size"], cell["condition"]) <= cell["high"]
        for cell in cells
    ]
    assert len(coverage) == 8
    assert sum(coverage) >= 7


def test_power_grows_with_participants_and_with_the_difference(study):
    small, large = (compute_power_curve(study, "full", "minimal", difference=d) for d in (0.1, 0.3))
    assert (small.difference, large.difference) == pytest.approx((0.1, 0.3))
    assert small.points[0].power < small.points[-1].power
    assert all(a.power < b.power for a, b in zip(small.points, large.points, strict=True))


def test_the_command_rehearses_or_rejects_and_creates_nothing(study):
    for options, message in (
        (["--model", "other"], "Evaluate it"),
        (["--contrast", "full", "blurred"], "has full, minimal"),
        (["--size", "3"], "Choose another"),
    ):
        with pytest.raises(CommandError, match=message):
            call_command("rehearse", "a1", *options)
    assert Study.objects.count() == 1
    output = StringIO()
    call_command("rehearse", "a1", "--participants", "4", stdout=output)
    assert "a1-rehearsal has 4 simulated participants" in output.getvalue()
    assert "Power: full against minimal" in output.getvalue()
    with pytest.raises(CommandError, match="is a rehearsal already"):
        call_command("rehearse", "a1-rehearsal")


def test_the_tab_shows_power_and_has_a_worker_rehearse(admin_page, live_server, study, run_jobs):
    admin_page.goto(f"{live_server.url}/admin/studies/a1/rehearsal/")
    expect(admin_page.locator("[data-chart=power] .d-point")).to_have_count(12, timeout=30_000)
    admin_page.fill("[name=participants]", "4")
    with admin_page.expect_navigation():
        admin_page.get_by_role("button", name="Rehearse").click()
    admin_page.goto("about:blank")
    run_jobs()
    admin_page.goto(f"{live_server.url}/admin/studies/a1/rehearsal/")
    admin_page.get_by_role("link", name="a1-rehearsal").click()
    chart = admin_page.locator("[data-chart=accuracy] svg")
    expect(chart).to_contain_text("simulated people", timeout=30_000)
