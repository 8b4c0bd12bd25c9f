"""End to end: real photos, participants in Chromium, both models and the dashboard."""

from io import StringIO

import pandas as pd
import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from psychophysics.models import Answer, Study
from tests.journeys.photos import write_coco_subset
from tests.models_app.small_models import SMALL_OPTIONS
from tests.psychophysics.participation.api_participants import list_stimuli
from tests.support.participants import complete_study

SHORT_TRIALS_TOML = """
[trial]
fixation_ms = 100
cue_ms = 100
[lists]
practice = 0
catch = 0
per_category = 4
[procedure]
least_refresh_hz = 0
"""
TIMED_DESIGN_TOML = f"""{SHORT_TRIALS_TOML}
[[conditions]]
name = "full-50"
frames = [{{ show = "full", ms = 50 }}]
[[conditions]]
name = "full-50-masked"
frames = [{{ show = "full", ms = 50 }}, {{ show = "mask", ms = 100 }}]
"""
UNUSUAL_LABELS = {"bottle": "demijohn", "chair": "perch", "car": "jalopy"}


def run_command(*arguments):
    call_command(*map(str, arguments), stdout=(output := StringIO()))
    return output.getvalue()


@pytest.mark.slow
def test_from_photos_to_the_dashboard(test_data, tmp_path, live_server, browser, admin_page):
    for name, photos in (("study", 12), ("train", 16)):
        file = write_coco_subset(test_data, f"{name}.json", photos, tmp_path)
        run_command("import_coco", file, "--images", test_data / "coco/images", "--name", name)
    (tmp_path / "timed.toml").write_text(TIMED_DESIGN_TOML)
    (tmp_path / "labels.toml").write_text(f'extends = "labelling"\n{SHORT_TRIALS_TOML}')
    run_command(
        "create_study", tmp_path / "timed.toml", "--dataset=study", "--name=t", "--targets=4"
    )
    run_command("create_study", tmp_path / "labels.toml", "--dataset=study", "--name=labels")
    for model, options in (("catnet", SMALL_OPTIONS), ("cortex", [])):
        run_command("train", model, "--dataset=train", *options)
        run_command("evaluate", model, "--study=t")

    def run_participant(slug, get_answer):
        run_command("open_study", slug)
        presented_stimuli = list_stimuli(Study.objects.get(slug=slug).trial_lists.get(number=0))
        with browser.new_context() as context:
            url = f"{live_server.url}/study/{slug}/"
            assert complete_study(
                context.new_page(),
                url,
                lambda position: get_answer(presented_stimuli[position]),
                hz=60,
            )

    def get_unusual_label(stimulus):
        return UNUSUAL_LABELS[stimulus.target.category]

    run_participant("labels", get_unusual_label)
    run_participant(
        "t",
        lambda stimulus: (
            "giraffe" if "masked" in stimulus.condition else get_unusual_label(stimulus)
        ),
    )

    for answer in Answer.objects.filter(participant__study__slug="t"):
        planned_ms = [round(frame["planned_ms"]) for frame in answer.timing[2:]]
        assert planned_ms == ([50, 100] if "masked" in answer.stimulus.condition else [50])

    # Only the labeller's words can make an unusual label correct.
    page = admin_page
    page.goto(f"{live_server.url}/admin/studies/t/results/")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").first.click()
    chart = pd.read_csv(download.value.path())
    chart["correct_count"] = chart["accuracy"] * chart["trials"]
    dashboard_counts = chart.groupby(["observer", "condition"])[["correct_count", "trials"]].sum()
    assert dashboard_counts.loc["people"].to_numpy().tolist() == [[2, 2], [0, 2]]

    run_command("export", "t", "--out", tmp_path / "out")
    trials = pd.read_csv(tmp_path / "out/trials.csv")
    for model in ("catnet", "cortex"):
        exported_scores = trials[trials["observer"] == model].groupby("condition")["correct"]
        assert (
            dashboard_counts.loc[model, "trials"].tolist()
            == exported_scores.size().tolist()
            == [4, 4]
        )
        assert dashboard_counts.loc[model, "correct_count"].tolist() == pytest.approx(
            exported_scores.sum().tolist()
        )

    masked_stimulus = Answer.objects.filter(text="giraffe").first().stimulus
    page.goto(f"{live_server.url}/admin/studies/t/results/stimuli/{masked_stimulus.pk}/")
    for text in ("giraffe", "catnet", "cortex", get_unusual_label(masked_stimulus)):
        expect(page.get_by_text(text).first).to_be_visible()
