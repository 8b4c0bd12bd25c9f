"""No session is deleted, merged or duplicated without an explicit option."""

from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from psychophysics.errors import UserError
from psychophysics.models import ImportedSession, ImportedTrial, Study
from psychophysics.trial_import import session_storage
from tests.psychophysics.trial_import.tables import export_text, import_texts, list_cells
from tests.support.answers import create_participant
from tests.support.factories import make_study

pytestmark = pytest.mark.django_db


def build_table(stimuli, verdicts, observers=("ann",), first_rt_ms=None):
    rows = [
        f"{observer},{stimulus},{verdict},{first_rt_ms + index if first_rt_ms else ''}\n"
        for observer in observers
        for index, (stimulus, verdict) in enumerate(zip(stimuli, verdicts, strict=True))
    ]
    return "observer,stimulus,correct,rt_ms\n" + "".join(rows)


def test_replace_keeps_a_file_of_the_same_name_with_other_stimuli(tmp_path):
    for day, stimuli, options in (("day1", "abc", []), ("day2", "xyz", ["--replace"])):
        (tmp_path / day).mkdir()
        (path := tmp_path / day / "trials.csv").write_text(build_table(stimuli, "110"))
        call_command("import_trials", path, "--name", "lab", *options, stdout=StringIO())
    assert sorted(ImportedTrial.objects.values_list("stimulus", flat=True)) == list("abcxyz")
    assert set(ImportedSession.objects.values_list("source", flat=True)) == {"trials.csv"}


@pytest.mark.parametrize("overlap", ["refuse", "replace"])
def test_a_file_and_its_correction_in_one_command_are_rejected(overlap):
    files = {"ann.csv": build_table("abc", "110"), "ann_fixed.csv": build_table("abc", "111")}
    with pytest.raises(UserError, match=r"ann_fixed\.csv.*--replace"):
        import_texts(files, overlap=overlap)
    assert not Study.objects.exists()


def test_replace_finds_the_session_by_its_response_times_and_never_by_name():
    files = {
        "1.csv": build_table("abc", "111", first_rt_ms=500),
        "2.csv": build_table("abc", "000", first_rt_ms=700),
    }
    import_texts(files, overlap="add")
    with pytest.raises(UserError, match="2 sessions"):
        import_texts({"2.csv": build_table("abc", "010")}, overlap="replace")
    summary = import_texts({"1.csv": build_table("abc", "010", first_rt_ms=700)}, overlap="replace")
    assert list_cells(summary, "correct") == [True, True, True, False, True, False]
    assert ImportedTrial.objects.count() == 6


@pytest.mark.parametrize("second_stimuli", ["abc", "xyz"])
def test_two_labs_subjects_are_not_merged(second_stimuli):
    files = {
        "north/trials.csv": build_table("abc", "110", "123"),
        "south/trials.csv": build_table(second_stimuli, "011", "123"),
    }
    with pytest.raises(UserError, match="--separate"):
        import_texts(files)
    summary = import_texts(files, overlap="separate")
    assert list(summary.observers) == ["1", "1 (south)", "2", "2 (south)", "3", "3 (south)"]
    assert import_texts(files, overlap="separate").trial_count == 0


def test_a_correction_replaces_the_session_of_a_separated_observer():
    import_texts({"north.csv": build_table("abc", "111", "1", 500)})
    import_texts({"south.csv": build_table("abc", "111", "1", 700)}, overlap="separate")
    summary = import_texts({"new.csv": build_table("abc", "000", "1", 700)}, overlap="replace")
    assert set(list_cells(summary, "observer", "correct")) == {("1", True), ("1 (south)", False)}


@pytest.mark.parametrize("second", [("abc", "110"), ("cba", "011")])
def test_a_second_session_with_the_same_score_is_added(second):
    import_texts({"monday.csv": build_table("abc", "110")})
    summary = import_texts({"tuesday.csv": build_table(*second)}, overlap="add")
    assert (summary.trial_count, summary.duplicate_count) == (3, 0)
    assert "Further sessions of observers who had one (1): ann." in summary.format_lines()
    assert import_texts({"tuesday.csv": build_table(*second)}, overlap="add").duplicate_count == 3


def test_a_session_column_distinguishes_sessions():
    files = {f"{n}.csv": f"subject,session,stimulus,correct\n1,{n},a,1\n" for n in (1, 2)}
    assert import_texts(files).trial_count == 2


def test_a_group_is_stored_with_its_observers():
    import_texts(build_table("a", "1"))
    summary = import_texts(build_table("a", "1", ["bob"]), group="clinic")
    assert list_cells(summary, "observer_group") == ["imported", "clinic"]


def test_a_study_rejects_its_own_export():
    study = make_study()
    create_participant(study, {})
    text = export_text(study, "trials.csv")
    for overlap in ("refuse", "add", "replace", "separate"):
        with pytest.raises(UserError, match="is an export of a1"):
            import_texts(text, "a1", overlap=overlap)
    assert import_texts(text, "copy").trial_count == len(text.splitlines()) - 1


def test_only_the_owner_imports_replaces_or_removes(client, django_user_model):
    owner, colleague = (
        django_user_model.objects.create(username=name, is_staff=True) for name in ("o", "c")
    )
    import_texts(build_table("abc", "110"), owner=owner).study.shared_with.add(colleague)
    with pytest.raises(UserError, match="Only the owner"):
        import_texts(build_table("abc", "000"), owner=colleague, overlap="replace")
    client.force_login(colleague)
    response = client.post("/admin/studies/lab/imported/remove/", {"observer": "ann"})
    assert response.status_code == 403
    assert ImportedTrial.objects.filter(correct=True).count() == 2


@pytest.mark.django_db(transaction=True)
def test_rows_arrive_in_short_transactions_that_readers_do_not_see(monkeypatch):
    first = import_texts(build_table("abcde", "11111"))
    insert_rows, observations = session_storage.insert_rows, []

    def observe_insert(model, columns, rows):
        insert_rows(model, columns, rows)
        depth = len(connection.atomic_blocks)
        observations.append((len(rows), depth, list_cells(first, "correct")))

    monkeypatch.setattr(session_storage, "ROWS_PER_TRANSACTION", 4)
    monkeypatch.setattr(session_storage, "insert_rows", observe_insert)
    import_texts(build_table("abcde", "00000"), overlap="replace")
    assert observations == [(4, 1, [True] * 5), (1, 1, [True] * 5)]
    assert list_cells(first, "correct") == [False] * 5
    assert ImportedTrial.objects.count() == 5


def test_a_killed_import_changes_nothing_and_its_rows_expire(monkeypatch):
    first = import_texts(build_table("abc", "111"))

    def exit_process(*arguments):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        # A killed process runs no cleanup.
        patch.setattr(session_storage, "discard_sessions", exit_process)
        import_texts(build_table("abc", "000"), overlap="replace")
    assert (list_cells(first, "correct"), ImportedTrial.objects.count()) == ([True] * 3, 6)
    ImportedSession.objects.filter(study=None).update(expires=timezone.now())
    import_texts(build_table("a", "1"), "other")
    assert ImportedTrial.objects.count() == 4


def test_of_two_simultaneous_imports_one_is_rejected(monkeypatch):
    import_texts(build_table("a", "1", ["bob"]))
    stage_sessions = session_storage.stage_sessions

    def stage_after_another_import(sessions):
        monkeypatch.undo()
        import_texts(build_table("abc", "110"))
        return stage_sessions(sessions)

    monkeypatch.setattr(session_storage, "stage_sessions", stage_after_another_import)
    with pytest.raises(UserError, match="changed during the import"):
        import_texts(build_table("abc", "110"))
    assert ImportedTrial.objects.count() == 4
