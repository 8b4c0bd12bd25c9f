"""Many trial lists are written in short transactions, so that other studies can save meanwhile."""

from itertools import pairwise

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.models import Max
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from psychophysics.building.lists import BATCH_SIZE, set_dropped
from psychophysics.building.studies import revise_design
from psychophysics.models import TrialList
from psychophysics.participation.assignment import set_participant_quota
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study
from tests.support.factories import make_design_toml, make_study

pytestmark = pytest.mark.django_db(transaction=True)
QUOTA = 4 * BATCH_SIZE


@pytest.mark.parametrize("operation", ["open", "drop a target", "lower the quota"])
def test_no_transaction_writes_more_than_a_batch(monkeypatch, operation):
    study = make_study(targets=4)
    if operation != "open":
        set_participant_quota(study, QUOTA)
    counts, commit = [study.trial_lists.count()], connection.commit

    def count_then_commit():
        counts.append(study.trial_lists.count())
        commit()

    monkeypatch.setattr(connection, "commit", count_then_commit)
    if operation == "open":
        call_command("open_study", "a1", "--participants", QUOTA)
    elif operation == "drop a target":
        set_dropped(study.targets.first())
    else:
        set_participant_quota(study, 1)
    rotation_size = study.lists_per_rotation
    assert counts[-1] == (rotation_size if operation == "lower the quota" else QUOTA)
    changes = [after - before for before, after in pairwise(counts)]
    batch_sizes = map(abs, changes) if operation == "lower the quota" else changes
    assert max(batch_sizes) < BATCH_SIZE + rotation_size
    assert all(count % rotation_size == 0 for count in counts)
    assert study.trial_lists.aggregate(last=Max("number"))["last"] == counts[-1] - 1


def test_a_lower_quota_keeps_the_lists_in_use():
    study = open_study(targets=4)
    set_participant_quota(study, QUOTA)
    for _ in range(study.lists_per_rotation + 1):
        ApiParticipant(study).join()
    assert set_participant_quota(study, 1) == 2 * study.lists_per_rotation


@pytest.mark.parametrize("operation", ["drop a target", "change the design", "delete the study"])
def test_one_statement_deletes_the_unreferenced_lists(admin_client, operation):
    study, other_study = make_study(targets=4), make_study(slug="other", targets=2)
    set_participant_quota(study, BATCH_SIZE)
    old_ids = list(study.trial_lists.values_list("pk", flat=True))
    with CaptureQueriesContext(connection) as queries:
        if operation == "drop a target":
            set_dropped(study.targets.first())
        elif operation == "change the design":
            assert revise_design(study, make_design_toml("C1"))
        else:
            admin_client.post(reverse("admin:psychophysics_study_delete", args=[study.pk]))
    statements = [query["sql"].replace('"', "") for query in queries]
    prefix = f"DELETE FROM {TrialList._meta.db_table} "
    assert sum(statement.startswith(prefix) for statement in statements) == 1
    assert not TrialList.objects.filter(pk__in=old_ids).exists()
    assert other_study.trial_lists.exists()
