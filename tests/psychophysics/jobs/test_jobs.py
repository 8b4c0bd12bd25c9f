from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from psychophysics.jobs import queue, terminal
from psychophysics.jobs.recovery import requeue_stale_steps
from psychophysics.models import Job, Step
from tests.support.file_job import TouchFilesJob, read_attempts

pytestmark = pytest.mark.django_db(transaction=True)


def expire_heartbeats(**fields):
    Step.objects.update(seen=timezone.now() - timedelta(minutes=1), **fields)


def list_attempted_steps(directory):
    return [step_id for step_id, _ in read_attempts(directory)]


def test_a_terminal_and_a_worker_run_only_pending_steps_in_stages(tmp_path, run_jobs):
    for name in ("terminal", "worker"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a").touch()
    terminal.run_in_terminal(TouchFilesJob(str(tmp_path / "terminal")))
    job = queue.enqueue_job(TouchFilesJob(str(tmp_path / "worker")))
    assert queue.enqueue_job(TouchFilesJob(str(tmp_path / "worker"))) == job
    run_jobs()
    job.refresh_from_db()
    assert (job.state, job.progress) == ("done", 1)
    assert (
        list_attempted_steps(tmp_path / "terminal")
        == list_attempted_steps(tmp_path / "worker")
        == ["b", "c", "sum"]
    )


def test_a_step_that_keeps_failing_stops_shows_its_cause_and_can_be_retried(
    tmp_path, run_jobs, admin_client
):
    (tmp_path / "fail").touch()
    job = queue.enqueue_job(TouchFilesJob(str(tmp_path)))
    run_jobs()
    assert list_attempted_steps(tmp_path).count("b") == 3
    assert "ValueError: b is broken" in admin_client.get("/admin/").text
    (tmp_path / "fail").unlink()
    admin_client.post(reverse("job-change", args=[job.pk]), {"do": "retry"})
    run_jobs()
    assert Job.objects.get().state == "done"
    assert list_attempted_steps(tmp_path).count("a") == 1


def test_a_user_error_is_not_retried(tmp_path, run_jobs):
    (tmp_path / "user-error").touch()
    queue.enqueue_job(TouchFilesJob(str(tmp_path)))
    run_jobs()
    assert Job.objects.values_list("state", "note").get() == ("failed", "Give another directory.")
    assert list_attempted_steps(tmp_path) == ["a"]


def test_a_job_that_makes_no_progress_fails(tmp_path, run_jobs):
    (tmp_path / "skip-output").touch()
    queue.enqueue_job(TouchFilesJob(str(tmp_path)))
    run_jobs()
    assert "still pending" in Job.objects.get(state="failed").note
    with pytest.raises(RuntimeError, match="still pending"):
        terminal.run_in_terminal(TouchFilesJob(str(tmp_path)))


def test_a_cancelled_job_does_nothing(tmp_path, run_jobs):
    queue.cancel_job(queue.enqueue_job(TouchFilesJob(str(tmp_path))))
    run_jobs()
    assert not (tmp_path / "tries").exists()


@pytest.mark.parametrize("state", ["running", "waiting"])
def test_a_dead_workers_step_and_a_lost_message_are_requeued(tmp_path, run_jobs, state):
    queue.enqueue_job(TouchFilesJob(str(tmp_path)))
    Step.objects.update(state="running", attempts=1)
    run_jobs()
    requeue_stale_steps(["default"])
    run_jobs()
    assert not (tmp_path / "tries").exists()
    expire_heartbeats(state=state)
    requeue_stale_steps(["default"])
    run_jobs()
    assert Job.objects.get().state == "done"


def test_a_step_that_kills_every_worker_stops_its_job(tmp_path):
    queue.enqueue_job(TouchFilesJob(str(tmp_path)))
    expire_heartbeats(state="running", attempts=9)
    requeue_stale_steps(["default"])
    assert Job.objects.get().is_active
    expire_heartbeats(state="running", attempts=10)
    requeue_stale_steps(["default"])
    assert "worker died" in Job.objects.get(state="failed").note


def test_the_page_follows_a_job_to_its_end(tmp_path, run_jobs, admin_page):
    queue.enqueue_job(TouchFilesJob(str(tmp_path)))
    admin_page.reload()
    admin_page.get_by_text("Waiting for a worker").wait_for()
    Job.objects.update(state="running", progress=0.4, note="half way")
    admin_page.get_by_text("40% half way").wait_for()
    run_jobs()
    admin_page.locator("[data-jobs]").wait_for(state="detached")
    assert (tmp_path / "sum").exists()
