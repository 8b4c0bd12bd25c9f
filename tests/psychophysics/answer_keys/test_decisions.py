from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection
from playwright.sync_api import expect

from psychophysics.answer_keys.builder import AnswerKeyBuilder
from psychophysics.answer_keys.decisions import record_decision, undo_decision
from psychophysics.answer_keys.label_sources import list_labelling_studies
from psychophysics.errors import UserError
from psychophysics.models import Decision, LabelSource, Withdrawal
from psychophysics.participation.personal_data import erase_participant
from psychophysics.trial_table.builder import TrialTableBuilder
from tachisto.export import tables
from tests.support.answers import create_participant, get_verdicts
from tests.support.factories import make_study

migration = import_module("psychophysics.migrations.0007_stored_labels_and_decisions")


@pytest.fixture
def study(db):
    return make_study()


@pytest.fixture
def dog(study):
    return study.targets.get(role="main", category="dog")


def list_stored_words():
    return sorted(Decision.objects.values_list("word", flat=True))


def test_a_rejected_typo_stays_incorrect_under_strict_scoring(study):
    create_participant(study, {"umbrella": "umbrela"})
    assert get_verdicts(TrialTableBuilder(study).build_table(strict=True), "umbrella") == {
        (True, "typo")
    }
    record_decision(study.targets.get(role="main", category="umbrella"), "umbrela", False, None)
    for strict in (False, True):
        assert get_verdicts(TrialTableBuilder(study).build_table(strict), "umbrella") == {
            (False, "rejected")
        }


def test_one_undo_reverts_a_word_that_was_accepted_twice(study, dog):
    create_participant(study, {"dog": "wolf hound"})
    record_decision(dog, "wolf hound", True, None)
    undo_decision(record_decision(dog, "A Wolfhound", True, None), None)
    assert get_verdicts(TrialTableBuilder(study).build_table(), "dog") == {(False, "no-match")}
    assert Decision.objects.count() == 1


def test_a_decision_replaces_the_opposite_one(study, dog):
    acceptance = record_decision(dog, "mutt", True, None)
    for _ in range(2):
        rejection = record_decision(dog, "Mutt", False, None)
    assert AnswerKeyBuilder(study).count_decisions() == (0, 1)
    with pytest.raises(UserError, match="A later decision rejected 'mutt'"):
        undo_decision(acceptance, None)
    undo_decision(rejection, None)
    assert AnswerKeyBuilder(study).count_decisions() == (0, 0)


@pytest.mark.django_db(transaction=True)
def test_simultaneous_decisions_leave_one_active(dog):
    def post_decision(accepted):
        try:
            record_decision(dog, "mutt", accepted, None)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(post_decision, [True, False] * 4))
    assert Decision.objects.filter(undone=None).count() == 1


@pytest.mark.parametrize("answers", [{"dog": "mutt"}, {"dog": "mutt", "clock": "watch"}])
def test_a_double_click_makes_one_decision(admin_page, live_server, answers):
    create_participant(make_study(), answers)
    admin_page.goto(f"{live_server.url}/admin/studies/a1/review/")
    rows = admin_page.locator(".queue li")
    rows.first.get_by_role("button", name="Reject").hover()
    for click_count in (1, 2):
        admin_page.mouse.down(click_count=click_count)
        admin_page.mouse.up(click_count=click_count)
        expect(rows.first.locator("[data-outcome]")).to_have_text("rejected")
    # Actions run in order, so the second click has been handled once this undo shows.
    admin_page.keyboard.press("u")
    expect(rows.first.locator("[data-outcome]")).to_be_hidden()
    assert Decision.objects.count() == 1


def test_a_withdrawn_participants_word_leaves_the_log_and_exports(admin_client, study, dog):
    participant = create_participant(study, {"dog": "Call 555 0100", "clock": "watch"})
    create_participant(study, {"clock": "Watch"}, number=1)
    record_decision(dog, "call 555 0100", True, None)
    record_decision(dog, "call 555 0100", False, None)
    record_decision(dog, "canine", True, None)
    record_decision(study.targets.get(role="main", category="clock"), "watch", True, None)
    erase_participant(participant, is_withdrawal=True)
    assert list_stored_words() == ["canine", "watch"]
    results = TrialTableBuilder(study)
    assert "555 0100" not in str(
        [*tables.iter_decision_rows(results), *tables.iter_answer_key_rows(results)]
    )
    assert "555 0100" not in admin_client.get("/admin/studies/a1/review/log/").text


def test_a_withdrawal_changes_no_other_participants_verdict(study, dog):
    participant = create_participant(study, {"dog": "mongrel"})
    for text in ("mongrels", "mongrle"):
        create_participant(study, {"dog": text})
    record_decision(dog, "mongrel", True, None)
    erase_participant(participant)
    assert list_stored_words() == ["mongrels", "mongrle"]
    assert get_verdicts(TrialTableBuilder(study).build_table(), "dog") == {(True, "accepted")}


def test_a_withdrawn_labellers_word_is_removed_from_dependent_studies(study, dog):
    labeller = create_participant(make_study("labelling"), {"dog": "my rex"})
    record_decision(dog, "my rex", False, None)
    erase_participant(labeller)
    assert list_stored_words() == []


def test_the_migration_keeps_the_sources_that_counted(db):
    ada, bob = (User.objects.create(username=name) for name in ("ada", "bob"))
    study, owned_labelling = make_study(owner=ada), make_study("labelling", slug="own", owner=ada)
    shared_labelling = make_study("labelling", slug="shared", owner=bob)
    shared_labelling.shared_with.add(ada)
    make_study("labelling", slug="private", owner=bob)
    LabelSource.objects.all().delete()
    migration.attach_current_sources(apps, None)
    assert list_labelling_studies(study) == [owned_labelling, shared_labelling]


def test_the_migration_cleans_stored_decisions(study, dog):
    create_participant(study, {"dog": "Mutts"})
    for word, accepted in [("mutt", True), ("mutt", False), ("horse", True), ("call 555", False)]:
        dog.decisions.create(word=word, accepted=accepted)
    migration.undo_replaced_decisions(apps, None)
    assert list(dog.decisions.filter(word="mutt", undone=None).values_list("accepted")) == [
        (False,)
    ]
    migration.erase_withdrawn_words(apps, None)
    assert "call 555" in list_stored_words()
    Withdrawal.objects.create(study=study)
    migration.erase_withdrawn_words(apps, None)
    assert list_stored_words() == ["horse", "mutt", "mutt"]
