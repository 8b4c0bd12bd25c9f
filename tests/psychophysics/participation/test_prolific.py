"""Prolific's submissions decide who counts, and the pay list follows them."""

import csv
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from psychophysics.errors import UserError
from psychophysics.models import Submission
from psychophysics.participation import assignment, payments
from psychophysics.participation.submissions import import_submissions
from psychophysics.trial_table.builder import TrialTableBuilder
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study

HEADER = (
    "Submission id,Participant id,Status,Custom study tncs accepted at,Started at,Completed at,"
    "Time taken,Completion code,Fluent languages,Age"
)


def get_participant_id(index):
    return f"5f{index:022x}"


def get_submission_id(index):
    return f"67{index:022x}"


def make_export(statuses):
    """Write Prolific's demographic export for `statuses`, a mapping from participants' indices."""
    rows = [
        f"{get_submission_id(index)},{get_participant_id(index)},{status},Not Applicable,"
        '2026-10-25T12:00:00.123000Z,,,,"English, Dutch",CONSENT_REVOKED'
        for index, status in statuses.items()
    ]
    return "\n".join([HEADER, *rows, ""]).encode()


def join_study(study, index):
    ids = {"PROLIFIC_PID": get_participant_id(index), "SESSION_ID": get_submission_id(index)}
    return ApiParticipant(study, STUDY_ID="6a" * 12, **ids).join()


def get_reasons(study):
    return list(TrialTableBuilder(study).participants.values())


@pytest.fixture
def study(transactional_db):
    """Full, with two finished participants."""
    study = open_study(targets=4, recruiting={"recruiter": "prolific", "done_code": "C1ABCDEF"})
    for index in range(2):
        join_study(study, index).finish()
    assert not assignment.get_unassigned_lists(study).exists()
    return study


@pytest.mark.parametrize(
    ("status", "reason"),
    [("RETURNED", "returned"), ("TIMED-OUT", "timed out"), ("Rejected", "rejected")],
)
def test_an_unpaid_status_excludes_until_a_later_export_undoes_it(study, status, reason):
    export = make_export({0: status, 1: "AWAITING REVIEW", 9: "RETURNED"})
    summary = import_submissions(study, export, "export.csv")
    assert (summary.excluded_count, summary.unknown_count) == (1, 1)
    assert get_reasons(study) == [f"{reason} on Prolific", ""]
    assert TrialTableBuilder(study).build_table()["observer"].nunique() == 1
    assert [trial_list.number for trial_list in assignment.get_unassigned_lists(study)] == [0]
    assert import_submissions(study, export, "export.csv").excluded_count == 0

    summary = import_submissions(study, make_export({0: "APPROVED"}), "export.csv")
    assert (summary.reinstated_count, summary.unlisted_count) == (1, 1)
    assert get_reasons(study) == ["", ""]
    assert not assignment.get_unassigned_lists(study).exists()


def test_a_replacement_keeps_the_list_after_a_return_is_undone(study):
    import_submissions(study, make_export({0: "RETURNED"}), "export.csv")
    replacement = join_study(study, 2)
    import_submissions(study, make_export({0: "APPROVED"}), "export.csv")
    assert study.trial_lists.get(number=0).holder == replacement.row
    assert get_reasons(study)[0] == ""


def test_a_participant_who_returned_midway_never_reclaims_the_list(study):
    assignment.set_participant_quota(study, 4)
    api_participant = join_study(study, 2)
    import_submissions(study, make_export({2: "RETURNED"}), "export.csv")
    assert (api_participant.row.state, api_participant.row.trial_list.holder) == ("left", None)
    api_participant.post_arrival()
    assert api_participant.row.trial_list.holder is None
    api_participant.finish()
    assert (api_participant.row.reopened_for, api_participant.row.trial_list.holder) == (
        "returned on Prolific",
        None,
    )


def test_a_submission_to_another_study_changes_nothing(study):
    export = make_export({0: "RETURNED"}).replace(get_submission_id(0).encode(), b"68" * 12)
    assert import_submissions(study, export, "export.csv").other_submission_count == 1
    assert get_reasons(study) == ["", ""]


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (b"Participant id,Age\n5f,30\n", "no column"),
        (make_export({0: "RETURNED", 1: ""}), "line 3: status must have"),
        (make_export({0: "RETURNED"}) + make_export({0: "APPROVED"}), "listed earlier"),
    ],
)
def test_a_faulty_export_changes_nothing(study, export, message):
    with pytest.raises(UserError, match=message):
        import_submissions(study, export, "export.csv")
    assert not Submission.objects.exists()


def test_the_command_reads_an_export_that_a_spreadsheet_saved(study, tmp_path, capsys):
    text = make_export({0: "RETURNED", 1: "APPROVED"}).decode().replace(",", ";")
    (tmp_path / "export.csv").write_text(text, encoding="utf-8-sig", newline="\r\n")
    call_command("import_submissions", tmp_path / "export.csv", "--study", study.slug)
    assert "1 returned, 1 approved" in capsys.readouterr().out


def test_the_pay_list_and_bonus_lines(study):
    assignment.set_participant_quota(study, 4)
    api_participant = join_study(study, 2)
    for position in range(2):
        api_participant.save(position)
    import_submissions(study, make_export({0: "RETURNED", 2: "TIMED-OUT"}), "export.csv")
    rows = csv.DictReader("".join(payments.stream_pay_list(study)).splitlines())
    assert [(row["submission_id"], row["submission_status"]) for row in rows] == [
        (get_submission_id(index), status)
        for index, status in enumerate(["returned", "", "timed out"])
    ]
    assert payments.list_ids_to_approve(study) == [get_participant_id(1)]
    assert payments.list_bonus_lines(study, Decimal("1.5")) == [f"{get_participant_id(1)},1.50"]
    # Two of six trials.
    assert payments.list_bonus_lines(study, Decimal(1), unfinished=True) == [
        f"{get_participant_id(2)},0.34"
    ]


def test_only_the_owner_imports_submissions(study, client):
    colleague = User.objects.create_user("colleague", is_staff=True)
    study.shared_with.add(colleague)
    client.force_login(colleague)
    file = SimpleUploadedFile("export.csv", make_export({0: "RETURNED"}))
    assert client.post(reverse("study-submissions", args=["a1"]), {"file": file}).status_code == 403
    assert not Submission.objects.exists()


def test_the_payments_page(study, admin_page, live_server, tmp_path):
    page = admin_page
    (tmp_path / "export.csv").write_bytes(make_export({0: "RETURNED", 1: "AWAITING REVIEW"}))
    page.goto(live_server.url + reverse("study-live", args=["a1"]))
    page.get_by_role("link", name="Payments").click()
    page.set_input_files("[name=file]", tmp_path / "export.csv")
    page.get_by_role("button", name="Import submissions").click()
    expect(page.get_by_text("with their lists reopened: 1.")).to_be_visible()
    expect(page.locator("#to-pay")).to_have_value(get_participant_id(1))
    page.fill("[name=amount]", "0.75")
    page.get_by_role("button", name="List bonus lines").click()
    expect(page.locator("#bonus-lines")).to_have_value(f"{get_participant_id(1)},0.75")
