import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from psychophysics.models import Participant
from psychophysics.participation.personal_data import erase_participant
from psychophysics.participation.write_ahead_log import truncate_write_ahead_log
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="Requires SQLite."),
]
RECRUITER_ID = "recruiter-id-to-erase"


def is_id_in_log():
    return RECRUITER_ID.encode() in Path(f"{connection.settings_dict['NAME']}-wal").read_bytes()


@pytest.fixture
def participant():
    participant = ApiParticipant(open_study(targets=2)).join().row
    Participant.objects.update(recruiter_id=RECRUITER_ID)
    assert is_id_in_log()
    return participant


@pytest.mark.parametrize("is_withdrawal", [False, True])
def test_erasure_removes_rows_from_the_log(participant, is_withdrawal):
    erase_participant(participant, is_withdrawal=is_withdrawal)
    assert not is_id_in_log()


@pytest.mark.parametrize("statement", ["BEGIN", "BEGIN IMMEDIATE"])
def test_truncation_skips_a_log_that_is_in_use(participant, statement):
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other_connection:
        other_connection.execute(statement)
        other_connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
        truncate_write_ahead_log()
        assert is_id_in_log()
    erase_participant(participant)
    assert not is_id_in_log()
