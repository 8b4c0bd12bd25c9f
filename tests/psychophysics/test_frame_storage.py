from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.core.files.storage import default_storage
from django.db import connection

from psychophysics.building.studies import BuildStudy, plan_study
from psychophysics.frame_storage import collect_frame_names, list_missing_frames, list_stored_frames
from psychophysics.models import Stimulus
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study
from tests.support.factories import make_design_toml, make_study, run_job_inline

pytestmark = pytest.mark.django_db(transaction=True)


def get_frame_names(study):
    stimuli = Stimulus.objects.filter(target__study=study)
    return collect_frame_names(stimuli.values_list("frames", flat=True))


def test_deleting_a_study_deletes_the_frames_that_no_other_study_shows(client):
    deleted_study, remaining_study = (
        make_study(slug="deleted", targets=4),
        make_study(slug="kept", targets=2),
    )
    deleted_names, remaining_names = (
        get_frame_names(deleted_study),
        get_frame_names(remaining_study),
    )
    assert deleted_names & remaining_names
    assert deleted_names - remaining_names
    deleted_study.delete()
    assert list_stored_frames() == remaining_names
    assert {
        name for name in deleted_names if client.get(f"/{name}").status_code == 200
    } <= remaining_names


def test_a_build_renders_again_a_frame_that_was_deleted_meanwhile():
    study = plan_study(make_design_toml(), make_study(targets=2).dataset, "building", 4)
    job_definition = BuildStudy(study.pk)
    for step in job_definition.list_pending_steps():
        job_definition.run_step(step, lambda fraction, note: None)
    for name in list_stored_frames():
        default_storage.delete(name)
    run_job_inline(job_definition)
    assert get_frame_names(study)
    assert not list_missing_frames(study.pk)


def test_a_study_with_a_missing_frame_rejects_participants():
    study = open_study(targets=4)
    name = min(get_frame_names(study))
    with default_storage.open(name) as file:
        default_storage.save("moved-frame", file)
    default_storage.delete(name)
    assert ApiParticipant(study).post_arrival().status_code >= 400
    assert ApiParticipant(study).post_join().status_code >= 400
    assert not study.participants.exists()
    with default_storage.open("moved-frame") as file:
        default_storage.save(name, file)
    assert ApiParticipant(study).post_join().status_code == 200


def test_a_running_cleanup_does_not_break_a_build_of_the_same_frames(monkeypatch):
    deleted_study = make_study(targets=2)
    expected_names, delete_file, builds = get_frame_names(deleted_study), default_storage.delete, []

    def finish_build(job_definition):
        try:
            run_job_inline(job_definition)
        finally:
            connection.close()

    def render_frames():
        study = plan_study(make_design_toml(), deleted_study.dataset, "rebuilt", 2)
        job_definition = BuildStudy(study.pk)
        for step in job_definition.list_pending_steps():
            job_definition.run_step(step, lambda fraction, note: None)
        return job_definition

    def rebuild_then_delete(name):
        if not builds:
            # The build needs its own connection, outside the cleanup's transaction.
            job_definition = executor.submit(render_frames).result()
            builds.append(executor.submit(finish_build, job_definition))
            wait(builds, timeout=1)  # It expires if the final step waits for this cleanup.
        delete_file(name)

    monkeypatch.setattr(default_storage, "delete", rebuild_then_delete)
    with ThreadPoolExecutor(1) as executor:
        deleted_study.delete()
    builds[0].result()
    assert collect_frame_names(Stimulus.objects.values_list("frames", flat=True)) == expected_names
    assert list_stored_frames() == expected_names
