from io import BytesIO, StringIO

import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from models_app.models import Prediction, TrainedModel
from psychophysics.analysis.trials import Cell
from psychophysics.designs.loader import BUILT_IN_DESIGNS, parse_design, read_built_in_design
from psychophysics.trial_import.importer import import_trials
from tachisto.reports.layouts import list_layouts
from tachisto.reports.report import build_report
from tachisto.reports.styles import get_observer_styles
from tests.support.answers import create_participant
from tests.support.factories import make_study

PAGES = ("results/", "results/stimuli/", "results/report.html", "rehearsal/", "export/")


@pytest.mark.parametrize("name", [name for name in BUILT_IN_DESIGNS if name != "labelling"])
def test_every_cell_of_a_design_has_a_distinct_chart_position(name):
    design = parse_design(read_built_in_design(name))
    cells = [Cell(size, c) for size in design.sizes for c in design.condition_names]
    for layout in list_layouts(cells, design.condition_names):
        positions_by_cell = [layout.get_positions("people", cell) for cell in cells]
        positions = [
            position for cell_positions in positions_by_cell for position in cell_positions
        ]
        assert all(positions_by_cell)
        assert len(set(positions)) == len(positions)
        assert {position.tick for position in positions} == set(layout.ticks)


def test_each_observer_has_a_distinct_style_whichever_others_are_shown(db):
    names = ["cortex", "catnet", *(f"net-{number}" for number in range(20))]
    for name in names:
        TrainedModel.objects.create(name=name)
    individual_styles = {name: get_observer_styles([name])[name] for name in names}
    import_trials([("t.csv", b"observer,kind,correct\nalexnet,model,0\n")], "lab")
    combined_styles = get_observer_styles([*names, "alexnet"])
    assert len(set(combined_styles.values())) == len(combined_styles)
    assert individual_styles.items() <= combined_styles.items()


def test_models_by_experiment_has_each_studys_numbers(study, admin_client):
    for number in (0, 1, 0):
        create_participant(study, {"dog": "cat"}, number=number)
    import_trials([("t.csv", b"observer,kind,correct\nann,person,1\nvit,model,0\n")], "lab")
    page = admin_client.get("/admin/experiments/").text
    assert all(text in page for text in ("A1 · a1", "vit", "Error consistency with people"))
    rows = pd.read_csv(BytesIO(admin_client.get("/admin/experiments/?format=csv").content))
    rows = rows.set_index(["study", "observer"])
    _, net = build_report(study)["agreement"]
    for measure in ("correlation", "gap"):
        assert rows.loc[("a1", "net"), measure] == pytest.approx(net[measure])
    assert rows.loc[("lab", "vit"), "gap"] == 1


def test_the_report_notes_list_incomplete_data(study):
    create_participant(study)
    Prediction.objects.order_by("pk").first().delete()
    import_trials([("t.csv", b"observer,stimulus,correct\nann,elsewhere.png,1\n")], "a1")
    notes = " ".join(build_report(study)["notes"])
    for fact in (
        "8 of 8 targets have no labellers",
        "net has answered only 15 of 16",
        "1 of the imported trials match none",
    ):
        assert fact in notes


def test_more_answers_take_no_more_queries(study, admin_client):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            for page in PAGES:
                assert admin_client.get(f"/admin/studies/a1/{page}").status_code == 200
        return len(queries)

    create_participant(study)
    initial_query_count = count_queries()
    for _ in range(3):
        create_participant(study)
    assert count_queries() <= initial_query_count


def test_results_require_access_to_the_study(study, client, django_user_model):
    urls = [f"/admin/studies/a1/{page}" for page in PAGES]
    assert {client.get(url).status_code for url in urls} == {302}
    client.force_login(django_user_model.objects.create(username="ada", is_staff=True))
    assert {client.get(url).status_code for url in urls} == {404}
    assert "net" not in client.get("/admin/experiments/?study=a1&format=csv").text


def test_the_command_prints_tables_and_rejects_in_one_line(study, tmp_path):
    create_participant(study, {"dog": "puppy"})
    output = StringIO()
    call_command("report", "a1", "--strict", stdout=output)
    assert "Strict scoring" in output.getvalue()
    assert "people 8 87.5%" in " ".join(output.getvalue().split())
    call_command("report", "a1", "--html", tmp_path / "r.html", stdout=output)
    with pytest.raises(CommandError, match="Name a new file"):
        call_command("report", "a1", "--html", tmp_path / "r.html")
    with pytest.raises(CommandError, match="is a labelling study"):
        call_command("report", make_study("labelling").slug)
