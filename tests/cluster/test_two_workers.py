import json

import psycopg

from tests.models_app.small_models import SMALL_OPTIONS
from tests.support.installation import ROOT, LocalInstallation, kill_process_group
from tests.support.services import wait_until

CREATE_DATASETS_SCRIPT = """
from psychophysics.management.upgrade import upgrade_database
upgrade_database()
from tests.support.factories import make_dataset, make_design_toml
make_dataset("training", photos=16, seed=1)
make_dataset("study", photos=24)
open("design.toml", "w").write(make_design_toml("A1", lists={"per_category": 3}))
"""
PRINT_PREDICTIONS_SCRIPT = """
import json
rows = Prediction.objects.order_by("stimulus__target", "stimulus__condition")
print(json.dumps(list(rows.values_list("label", "probabilities"))))
"""


def test_two_workers_sharing_only_the_services_predict_the_same_as_one(tmp_path, services):
    standalone = LocalInstallation(tmp_path / "one", PYTHONPATH=str(ROOT))
    cluster = LocalInstallation(tmp_path / "many", PYTHONPATH=str(ROOT), **services)
    commands = [
        ["create_study", "design.toml", "--dataset", "study", "--name", "a1", "--targets", 18],
        ["train", "catnet", "--dataset", "training", *SMALL_OPTIONS],
        ["evaluate", "catnet", "--study", "a1"],
    ]
    standalone.run_python(CREATE_DATASETS_SCRIPT)
    for command in commands:
        standalone.run(*command)

    cluster.run_python(CREATE_DATASETS_SCRIPT)
    workers = [
        LocalInstallation(tmp_path / name, **services).start("worker")
        for name in ("first", "second")
    ]
    max_concurrent_steps = 0
    try:
        with psycopg.connect(services["DATABASE_URL"], autocommit=True) as database:

            def count_rows(table, *states):
                query = f"SELECT count(*) FROM psychophysics_{table} WHERE state = ANY(%s)"
                return database.execute(query, [list(states)]).fetchone()[0]

            def is_idle():
                nonlocal max_concurrent_steps
                max_concurrent_steps = max(max_concurrent_steps, count_rows("step", "running"))
                return not count_rows("job", "waiting", "running")

            for command in commands:
                cluster.run(*command, "--queue")
                wait_until(is_idle, timeout_s=240)
            assert count_rows("job", "done") == len(commands)
    finally:
        for worker in workers:
            kill_process_group(worker)

    assert max_concurrent_steps == 2
    expected = json.loads(standalone.run_python(PRINT_PREDICTIONS_SCRIPT))
    assert len(expected) == 18 * 2
    assert json.loads(cluster.run_python(PRINT_PREDICTIONS_SCRIPT)) == expected
