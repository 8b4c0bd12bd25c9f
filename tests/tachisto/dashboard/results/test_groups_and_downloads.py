"""Participant groups, shared stimuli, numeric order, styles and downloads, end to end."""

import json
import re
from io import BytesIO, StringIO

import pandas as pd
import pytest
from django.core.management import call_command
from playwright.sync_api import expect
from pytest import approx
from rest_framework.authtoken.models import Token

from models_app.models import TrainedModel
from psychophysics.answer_keys.label_sources import attach_label_source
from psychophysics.models import ImportedSession, Study
from psychophysics.trial_import.importer import import_trials
from tachisto.reports.report import build_report
from tachisto.reports.styles import get_observer_styles
from tests.support.answers import create_participant
from tests.support.factories import make_study
from tests.tachisto.dashboard.results.test_charts_in_browser import (
    download_chart,
    download_file,
    list_svg_texts,
)

GROUPS = ["people (online)", "people (imported)"]


def import_rows(slug, columns, rows, **options):
    text = pd.DataFrame(rows, columns=columns.split()).to_csv(index=False)
    import_trials([("trials.csv", text.encode())], slug, **options)


def run_report(*arguments):
    output = StringIO()
    call_command("report", *arguments, stdout=output)
    return output.getvalue()


def read_panels(svg_file):
    """Read an SVG from its first panel on. The legend before it depends on the loaded fonts."""
    return svg_file.read_text().split('<g transform="translate(', 1)[1]


def get_accuracies(report):
    return {row["name"]: row["accuracy"] for row in report["observers"] if row["kind"] == "people"}


@pytest.fixture
def mixed_study(study):
    """Two online participants at 87.5%, and three imported participants at 50%, like `net`."""
    for index in (0, 1):
        create_participant(study, {"dog": "cat"}, number=index)
    rows = [
        (f"lab-{index}", stimulus.pk, int(stimulus.condition == "full"))
        for index in range(3)
        for stimulus in study.get_main_stimuli()
    ]
    import_rows("a1", "observer stimulus correct", rows)
    return study


def test_groups_are_separate_unless_pooled(mixed_study, client, admin_user):
    report = json.loads(run_report("a1", "--json"))
    assert get_accuracies(report) == dict(zip(GROUPS, (0.875, 0.5), strict=True))
    gaps = {row["reference"]: row["gap"] for row in report["agreement"] if row["observer"] == "net"}
    assert gaps[GROUPS[0]] > gaps[GROUPS[1]] == 0
    assert all(f"Agreement with {name}" in run_report("a1", "--tests") for name in GROUPS)
    assert report["people_ahead"]  # only the online group is ahead of `net`

    pooled_report = json.loads(run_report("a1", "--json", "--pool-groups"))
    assert get_accuracies(pooled_report) == {"people": approx(38 / 64)}
    assert any("are pooled" in note for note in pooled_report["notes"])
    headers = {"Authorization": f"Token {Token.objects.create(user=admin_user).key}"}
    url = "/api/v1/studies/a1/report/"
    assert client.get(url, headers=headers).json() == report
    assert client.get(url, {"pool_groups": "true"}, headers=headers).json() == pooled_report


def test_the_experiments_page_has_a_column_for_each_group(mixed_study, admin_client):
    assert all(f"a1 · {name}" in admin_client.get("/admin/experiments/").text for name in GROUPS)
    rows = pd.read_csv(BytesIO(admin_client.get("/admin/experiments/?format=csv").content))
    assert rows.loc[rows["observer"] == "net", "reference"].tolist() == GROUPS


def test_the_dashboard_shows_each_group_and_pools_on_request(mixed_study, admin_page, live_server):
    admin_page.goto(f"{live_server.url}/admin/studies/a1/results/")
    headlines = admin_page.locator(".d-headline")
    patterns = r"online.*2 people.*87\.5%", r"imported.*3 people.*50\.0%", "With.*online.*With.*imp"
    expect(headlines).to_have_text([re.compile(pattern, re.S) for pattern in patterns])
    assert set(GROUPS) <= set(list_svg_texts(download_chart(admin_page, "against_people", "svg")))
    admin_page.get_by_role("switch", name="Pool groups").click()
    expect(headlines.first).to_contain_text(re.compile(r"5 people · 64 trials\s+59\.4%"))
    assert "groups pooled" in list_svg_texts(download_chart(admin_page, "accuracy", "svg"))
    admin_page.goto(f"{live_server.url}/admin/studies/a1/results/stimuli/")
    expect(admin_page.locator(".d-card").first).to_contain_text("of 3 correct")


def test_a_partial_model_shows_its_coverage_and_no_gap(admin_page, live_server):
    rows = [(name, "person", f"{i}.png", int(i < 20)) for name in "ab" for i in range(40)]
    rows += [("net", "model", f"{i}.png", 1) for i in range(20)]
    import_rows("half", "observer kind stimulus correct", rows)
    admin_page.goto(f"{live_server.url}/admin/studies/half/results/")
    headline = admin_page.locator(".d-headline").last
    expect(headline).to_contain_text(re.compile(r"gap 0\.0 pts.*on 20 of 40 stimuli", re.S))
    points = pd.read_csv(download_chart(admin_page, "against_people", "csv"))
    assert points[["accuracy", "people_accuracy"]].to_numpy().tolist() == [[1, 1]]


def test_numeric_conditions_are_in_numeric_order(admin_page, live_server):
    levels = ["0", "1", "3", "5", "7", "10", "40"]
    rows = [("a", "person", level, 1) for level in ("40", "5", "1", "7", "10", "0")]
    rows += [("net", "model", level, 0) for level in reversed(levels)]
    import_rows("levels", "observer kind condition correct", rows)
    report = build_report(Study.objects.get(slug="levels"))
    assert [cell["condition"] for cell in report["cells"] if cell["observer"] == "net"] == levels
    assert {row["baseline"] for row in report["contrasts"]} == {"0"}
    admin_page.goto(f"{live_server.url}/admin/studies/levels/results/")
    ticks = list_svg_texts(download_chart(admin_page, "accuracy", "svg"))
    assert [tick for tick in ticks if tick.isdigit()] == levels
    table = admin_page.locator("table[aria-label='Accuracy by size and condition']")
    expect(table.locator("td:first-child")).to_have_text(levels)


def test_published_low_pass_accuracy_is_in_numeric_order(db, test_data):
    files = sorted((test_data / "human" / "low-pass").glob("*.csv"))
    import_trials([(file.name, file.read_bytes()) for file in files], "low-pass")
    cells = build_report(Study.objects.get(slug="low-pass"))["cells"]
    assert [cell["condition"] for cell in cells] == ["0", "1", "3", "5", "7", "10", "15", "40"]


@pytest.mark.parametrize("second_prefix", ["", "other-"], ids=["same images", "new images"])
def test_a_second_condition_keeps_the_gap_and_kappa_of_a_model_without_one(db, second_prefix):
    def import_people(condition, prefix):
        rows = [
            (f"{condition}-{modulus}", f"{prefix}{i}.png", condition, int(i % modulus > 0))
            for modulus in (2, 4)
            for i in range(24)
        ]
        import_rows("lab", "observer stimulus condition correct", rows)

    def get_fit():
        return build_report(Study.objects.get(slug="lab"))["agreement"][1]

    import_people("edge", "")
    rows = [("net", "model", f"{i}.png", int(i % 8 > 0)) for i in range(24)]
    import_rows("lab", "observer kind stimulus correct", rows)
    expected = get_fit()
    assert expected["gap"] == approx(0.25)
    assert expected["kappa"] > 0
    import_people("silhouette", second_prefix)
    assert (get_fit()["gap"], get_fit()["kappa"]) == approx((expected["gap"], expected["kappa"]))


def test_named_groups_are_separate_observers(db):
    for group, correct in (("lab", 1), ("children", 0)):
        import_rows("two", "observer correct", [(f"{group}-1", correct)], group=group)
    report = build_report(Study.objects.get(slug="two"))
    assert get_accuracies(report) == {"people (lab)": 1, "people (children)": 0}


def test_the_report_names_its_label_sources(study):
    source = make_study("labelling")
    Study.objects.filter(pk=source.pk).update(dataset=study.dataset)
    attach_label_source(study, Study.objects.get(pk=source.pk))
    report = build_report(study)
    assert report["label_sources"] == [source.slug]
    assert f"The answer keys include labels from {source.slug}." in report["notes"]
    assert build_report(study, strict=True)["label_sources"] == []


def test_no_import_or_deletion_changes_a_models_style(db):
    import_rows("older", "observer correct", [("ann", 1)])
    names = ["first", "second", "third"]
    for name in names:
        TrainedModel.objects.create(name=name)
    expected = get_observer_styles(names)
    import_rows("older", "observer kind correct", [("alexnet", "model", 1)])
    current = get_observer_styles([*names, "alexnet"])
    assert expected.items() <= current.items()
    assert len(set(current.values())) == len(current)
    TrainedModel.objects.filter(name="first").delete()
    ImportedSession.objects.filter(observer="alexnet").delete()
    assert get_observer_styles(["third", "alexnet"]).items() <= current.items()


def test_the_downloaded_report_matches_the_screen(study, admin_page, live_server, tmp_path):
    for index in (0, 1):
        create_participant(study, {"dog": "cat"}, number=index)
    admin_page.goto(f"{live_server.url}/admin/studies/a1/results/")
    assert "Error bars: 95% interval" in list_svg_texts(
        download_chart(admin_page, "accuracy", "svg")
    )
    admin_page.get_by_role("button", name="By size").click()
    admin_page.get_by_role("link", name="SEM").click()
    expect(admin_page.locator("[data-chart=accuracy][data-drawn]")).to_contain_text("bars: SEM")
    on_screen = download_chart(admin_page, "accuracy", "svg")
    assert {"Error bars: SEM", "Size 8"} <= set(list_svg_texts(on_screen))
    assert set(pd.read_csv(download_chart(admin_page, "accuracy", "csv"))["error_bars"]) == {"SEM"}
    expected = read_panels(on_screen)
    report = download_file(admin_page, admin_page.get_by_role("link", name="Download report"))
    admin_page.goto(report.rename(tmp_path / "report.html").as_uri())
    expect(admin_page.get_by_role("button", name="By size", pressed=True)).to_be_visible()
    assert read_panels(download_chart(admin_page, "accuracy", "svg")) == expected
    admin_page.get_by_role("button", name="By condition").click()
    assert "Object size" in list_svg_texts(download_chart(admin_page, "accuracy", "svg"))


def test_contrasts_and_pooled_tests_are_separate_tables(study, admin_page, live_server):
    for index in (0, 1):
        create_participant(study, {"dog": "cat"}, number=index)
    admin_page.goto(f"{live_server.url}/admin/studies/a1/results/")
    expect(admin_page.locator("table[aria-label=Contrasts]")).not_to_contain_text("Rank-sum")
    expect(admin_page.locator("table[aria-label*='rank-sum']")).to_contain_text("Rank-sum z")
