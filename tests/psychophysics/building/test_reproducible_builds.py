"""The same request gives the same study, however its steps were scheduled."""

import gc
import json
import sqlite3
import tracemalloc
from contextlib import closing

import pytest

from psychophysics.building.studies import BuildStudy, plan_study
from psychophysics.jobs.queue import enqueue_job
from psychophysics.jobs.terminal import run_in_terminal
from psychophysics.models import Stimulus
from tests.support.factories import make_dataset, make_design_toml, make_study
from tests.support.installation import LocalInstallation, kill_process_group
from tests.support.services import wait_until

RANDOMISED_CONDITIONS = """
[[conditions]]
name = "jigsaw"
frames = [{ show = "jigsaw", grid = 4 }, { show = "noise-mask" }]
[[conditions]]
name = "pasted"
frames = [{ show = "incongruent" }, { show = "phase-mask" }]
[[conditions]]
name = "blurred"
frames = [{ show = "context-blur", sigma_px = 8 }]
"""


def describe_trial_lists(study):
    stimuli = Stimulus.objects.filter(target__study=study).in_bulk()
    return [
        [(stimuli[pk].condition, stimuli[pk].timeline) for pk in trial_list.stimulus_ids]
        for trial_list in study.trial_lists.order_by("number")
    ]


def test_one_thread_many_threads_a_worker_and_repeats_agree(run_jobs):
    expected = describe_trial_lists(make_study(RANDOMISED_CONDITIONS, targets=12))
    copy = make_dataset("copy")
    threaded_study, queued_study, reordered_study = (
        plan_study(make_design_toml(RANDOMISED_CONDITIONS), copy, slug, 12) for slug in "abc"
    )
    run_in_terminal(BuildStudy(threaded_study.pk))
    enqueue_job(BuildStudy(queued_study.pk))
    run_jobs()
    job_definition = BuildStudy(reordered_study.pk)
    while step_ids := job_definition.list_pending_steps():
        for step_id in 2 * step_ids[::-1]:
            job_definition.run_step(step_id, lambda fraction, note: None)
    assert (
        describe_trial_lists(threaded_study)
        == describe_trial_lists(queued_study)
        == describe_trial_lists(reordered_study)
        == expected
    )
    assert (
        describe_trial_lists(make_study(RANDOMISED_CONDITIONS, "other", targets=12, seed=1))
        != expected
    )


def test_rendering_retains_no_memory_between_targets(db):
    job_definition = BuildStudy(plan_study(make_design_toml("B1"), make_dataset(), "b1", 20).pk)
    first_step, *remaining_steps = job_definition.list_pending_steps()
    job_definition.run_step(first_step, lambda fraction, note: None)
    tracemalloc.start()
    for step_id in remaining_steps:
        job_definition.run_step(step_id, lambda fraction, note: None)
    gc.collect()
    retained_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert retained_bytes < 320 * 256 * 3


@pytest.mark.slow
def test_a_killed_and_resumed_build_gives_the_same_study(tmp_path, test_data):
    installation = LocalInstallation(tmp_path / "home")
    coco = json.loads((test_data / "coco/study.json").read_text())
    coco["images"] = coco["images"][:50]
    image_ids = {image["id"] for image in coco["images"]}
    coco["annotations"] = [
        annotation for annotation in coco["annotations"] if annotation["image_id"] in image_ids
    ]
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    installation.run(
        "import_coco", "coco.json", "--images", test_data / "coco/images", "--name", "coco"
    )
    command = ["create_study", "B5", "--dataset", "coco", "--targets", 24, "--name"]

    def run_query(query):
        with closing(sqlite3.connect(installation.home / "tachisto.sqlite3")) as database:
            return database.execute(query.replace("@", "psychophysics_")).fetchall()

    process = installation.start(*command, "killed")
    wait_until(lambda: run_query("SELECT 1 FROM @pendingtarget WHERE stimuli IS NOT NULL"))
    kill_process_group(process)
    assert run_query("SELECT state FROM @study") == [("building",)]
    assert "One full rotation needs" in installation.run(*command, "killed")
    installation.run(*command, "whole")

    frames = dict(run_query("SELECT id, frames FROM @stimulus"))
    lists = run_query("SELECT stimulus_ids FROM @triallist ORDER BY study_id, number")
    frames_by_list = [[frames[pk] for pk in json.loads(ids)] for (ids,) in lists]
    assert (
        frames_by_list
        and frames_by_list[: len(frames_by_list) // 2] == frames_by_list[len(frames_by_list) // 2 :]
    )
    assert not run_query("SELECT 1 FROM @target WHERE role = 'main' AND category = 'person'")
