import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from psychophysics.models import Study
from psychophysics.trial_import.importer import import_trials
from tachisto.reports.report import build_report
from tests.support.answers import create_participant

MARKUP = '<img src=x onerror="window.ran=1"></script><b>x</b>'
expect.set_options(timeout=30_000)


@pytest.fixture
def tab(admin_page, live_server, study):
    """The results page for three participants, of whom the last has left."""
    create_participant(study, {"dog": "puppy", "clock": MARKUP})
    create_participant(study, {"dog": "puppy", "banana": "=1+1"}, number=1)
    create_participant(study, state="left")
    admin_page.goto(f"{live_server.url}/admin/studies/a1/results/")
    return admin_page


def download_file(page, button):
    with page.expect_download() as download_info:
        button.click()
    return Path(download_info.value.path())


def download_chart(page, chart, kind):
    return download_file(page, page.locator(f"[data-chart={chart}] [data-download={kind}]"))


def list_svg_texts(file):
    return [text.text for text in ElementTree.parse(file).findall(".//{*}text")]


def test_charts_show_the_reports_numbers_and_download_them(tab, study):
    expect(tab.locator("[data-chart][data-drawn] svg")).to_have_count(4)
    cells = build_report(study)["cells"]
    # Where each point lies between the lines for 0% and 100%.
    drawn_points = tab.locator("[data-chart=accuracy] .d-point").evaluate_all(
        """(points) => points.map((point) => {
          const middle = (shape) => shape.getBBox().y + shape.getBBox().height / 2;
          const grid = [...point.parentNode.querySelector("g").children].map(middle);
          const share = (grid[0] - middle(point.firstChild)) / (grid[0] - grid.at(-1));
          return [point.ariaLabel.split("\\n").slice(0, 2).join(": "), share];
        })"""
    )
    assert dict(drawn_points) == {
        f"{c['observer']}: {c['condition']}, size {c['size']}": pytest.approx(
            c["accuracy"], abs=1e-3
        )
        for c in cells
    }
    csv_table = pd.read_csv(download_chart(tab, "accuracy", "csv"))
    assert csv_table[list(cells[0])].to_dict("records") == list(map(pytest.approx, cells))
    texts = list_svg_texts(download_chart(tab, "accuracy", "svg"))
    assert {"people", "net", "full", "minimal", "Object size", "100%"} <= set(texts)
    tab.get_by_role("button", name="By size").click()
    assert "Size 8" in list_svg_texts(download_chart(tab, "accuracy", "svg"))

    light_fill = tab.locator("[data-chart=accuracy] rect").get_attribute("fill")
    violations = Axe().run(tab, ".t-page").response["violations"]
    assert not violations, json.dumps(violations, indent=1)
    tab.evaluate("document.documentElement.classList.add('dark')")
    expect(tab.locator("[data-chart=accuracy] rect")).not_to_have_attribute("fill", light_fill)


def test_a_point_links_to_its_stimuli_and_each_stimulus_to_its_answers(tab):
    point = tab.locator("[data-chart=accuracy] [aria-label^='net\\a minimal, size 2']")
    point.hover()
    expect(tab.locator(".d-tooltip")).to_contain_text("0.0% of 2 trials")
    point.click()
    cards = tab.locator(".d-card")
    expect(cards).to_have_text([re.compile(r"minimal, size 2.*net\s*kite", re.S)] * 2)
    cards.first.get_by_role("link").click()
    expect(tab.locator(".d-card")).to_have_text([re.compile("full, size 2")])
    tab.get_by_role("button", name="Play the trial").click()
    expect(tab.locator(".d-stage canvas")).to_be_visible()
    expect(tab.get_by_role("button", name="Play the trial")).to_be_enabled()


def test_filters_change_the_numbers_and_label_the_downloads(tab):
    human_headline = tab.locator(".d-headline").first
    expect(human_headline).to_contain_text(re.compile(r"2 people · 16 trials\s+87.5%"))
    tab.get_by_role("switch", name="Strict scoring").click()
    expect(human_headline).to_contain_text("75.0%")
    tab.get_by_role("switch", name="Include excluded participants").click()
    expect(human_headline).to_contain_text(re.compile(r"3 people · 24 trials\s+83.3%"))
    tab.get_by_role("switch", name="net").click()
    expect(tab.locator(".d-headline")).to_have_count(1)
    tab.get_by_role("link", name="SEM").click()
    expect(tab.locator("[data-chart=accuracy][data-drawn]")).to_contain_text("the SEM over trials")
    texts = list_svg_texts(download_chart(tab, "accuracy", "svg"))
    assert "strict · excluded people counted" in texts
    assert "net" not in texts


def test_the_report_works_offline_and_answers_stay_text(tab, tmp_path):
    report = download_file(tab, tab.get_by_role("link", name="Download report"))
    tab.get_by_role("link", name="Export").click()
    expect(tab.locator("[data-methods]")).to_contain_text("2 of 3 people")
    tab.context.set_offline(True)
    tab.goto(report.rename(tmp_path / "report.html").as_uri())
    expect(tab.locator("[data-chart][data-drawn] svg")).to_have_count(4)
    expect(tab.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
    assert tab.locator(".d-picture img").first.evaluate("(img) => img.decode().then(() => true)")
    assert "people" in list_svg_texts(download_chart(tab, "categories", "svg"))
    assert tab.evaluate("window.ran") is None


def test_imported_names_stay_text_in_labels_tooltips_and_files(admin_page, live_server):
    special_name = "<b>x</b>&\x07狗"
    rows = [("ann", "person"), (f"={special_name}", "model")]
    table = pd.DataFrame(
        [
            (observer, kind, special_name, c, f"{special_name}{c}", MARKUP)
            for observer, kind in rows
            for c in (special_name, "=1+1")
        ],
        columns=["observer", "kind", "category", "condition", "stimulus", "answer"],
    )
    import_trials([("odd.csv", table.to_csv(index=False).encode())], "odd")
    admin_page.goto(f"{live_server.url}/admin/studies/odd/results/")
    displayed_name = special_name.replace("\x07", " ")
    admin_page.locator("[data-chart=categories] .d-point").first.hover()
    expect(admin_page.locator(".d-tooltip")).to_contain_text(displayed_name)
    assert {displayed_name, f"={displayed_name}", "=1+1"} <= set(
        list_svg_texts(download_chart(admin_page, "accuracy", "svg"))
    )
    csv_table = pd.read_csv(download_chart(admin_page, "accuracy", "csv"))
    assert set(csv_table["condition"]) == {special_name, "'=1+1"}
    assert admin_page.locator(".t-page b, .d-tooltip b").count() == 0
    admin_page.locator("[data-chart=categories] .d-point").first.click()
    expect(admin_page.locator(".d-card")).to_have_count(2)
    assert admin_page.locator(".t-page :is(b, img)").count() == 0


def test_a_sparse_study_shows_available_results_and_explains_missing_ones(
    admin_page, live_server, study
):
    Study.objects.create(slug="empty", state="draft", design_toml=study.design_toml)
    import_trials([("one.csv", b"observer,correct\nann,1\n")], "one-trial")

    def check_results_page(slug, charts, *sentences):
        admin_page.goto(f"{live_server.url}/admin/studies/{slug}/results/")
        expect(admin_page.locator("[data-chart][data-drawn] svg")).to_have_count(charts)
        for sentence in sentences:
            expect(admin_page.locator(".t-page")).to_contain_text(sentence)
        assert not re.search(r"\b(nan|NaN|None|null)\b", admin_page.inner_text(".t-page"))
        assert not admin_page.locator("svg [transform*=NaN], svg [y1=NaN]").count()

    check_results_page("empty", 0, "No participant's answers to show yet")
    check_results_page("a1", 2, "No participant's answers to show yet", "50.0%")
    create_participant(study, state="working")
    check_results_page("a1", 2, "1 participant has joined", "Left out: unfinished")
    create_participant(study)
    check_results_page("a1", 4, "one participant cannot be split into halves", "No κ for")
    check_results_page(
        "one-trial", 1, "100.0%", "need at least two cells", "do not name their stimuli"
    )
