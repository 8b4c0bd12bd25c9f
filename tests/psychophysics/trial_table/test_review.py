import pytest
from playwright.sync_api import expect

from models_app.trial_table import build_trial_table
from psychophysics.answer_keys.decisions import record_decision, undo_decision
from psychophysics.models import Decision
from psychophysics.trial_table.builder import TrialTableBuilder
from psychophysics.trial_table.exclusions import get_exclusion_reason
from psychophysics.trial_table.review import build_review_queue
from tests.support.answers import create_participant, get_verdicts
from tests.support.factories import make_study


def test_one_key_press_decides_a_word_and_one_undoes_it(admin_page, live_server):
    study = make_study()
    create_participant(study, {"dog": "Mutt", "clock": "<b>x</b>"})
    create_participant(study, {"dog": "a mutt!", "horse": "no idea"}, number=1)
    admin_page.goto(f"{live_server.url}/admin/studies/a1/review/")
    rows = admin_page.locator(".queue li")
    expect(rows.locator("strong")).to_have_text(["mutt", "b x b"])
    expect(rows.first).to_contain_text("2×")
    assert "minimal" not in admin_page.locator(".t-page").inner_html()

    admin_page.keyboard.type("ar")
    expect(rows.locator("[data-outcome]")).to_have_text(["accepted", "rejected"])
    assert get_verdicts(build_trial_table(study), "dog") == {(True, "accepted")}
    assert get_verdicts(build_trial_table(study), "clock") == {(True, "exact"), (False, "rejected")}
    assert get_verdicts(build_trial_table(study, strict=True), "dog") == {(False, "no-match")}

    admin_page.keyboard.press("u")
    expect(rows.last.locator("[data-outcome]")).to_be_hidden()
    admin_page.click("text=Log of decisions")
    admin_page.get_by_role("button", name="Undo").click()
    expect(admin_page.get_by_text("Undone")).to_have_count(2)
    assert Decision.objects.filter(made_by__username="admin", undone__isnull=False).count() == 2
    assert get_verdicts(build_trial_table(study), "dog") == {(False, "no-match")}


@pytest.mark.django_db
def test_accepting_a_catch_trial_answer_reinstates_the_participant():
    study = make_study()
    participant = create_participant(study, catch_answer="thingy")
    assert get_exclusion_reason(participant) == "failed catch trials"
    (queue_item,) = build_review_queue(TrialTableBuilder(study))
    record_decision(
        study.targets.get(pk=queue_item.target_id), queue_item.word, accepted=True, user=None
    )
    assert get_exclusion_reason(participant) == ""


@pytest.mark.django_db
def test_the_keys_page_shows_votes_and_rejects_to_reject_the_category(admin_client):
    study = make_study()
    create_participant(make_study("labelling"), {"dog": "<script>mutt"})
    dog = study.targets.get(role="main", category="dog")
    page = admin_client.get("/admin/studies/a1/keys/?category=dog").text
    assert "<bdi>script mutt</bdi>" in page
    assert "needs 2 more labellers" in page
    assert admin_client.get("/admin/studies/labelling/keys/").status_code == 200
    response = admin_client.post(
        f"/admin/studies/a1/review/targets/{dog.pk}/",
        {"word": "Dogs", "verdict": "reject"},
        headers={"Accept": "application/json"},
    )
    assert "is the target's category" in response.json()["error"]
    assert not Decision.objects.exists()


@pytest.mark.django_db
def test_a_researcher_cannot_review_anothers_study(client, django_user_model):
    user = django_user_model.objects.create(username="ada", is_staff=True)
    make_study(slug="mine", owner=user)
    target = make_study(slug="theirs").targets.first()
    decision = record_decision(target, "thing", accepted=True, user=None)
    client.force_login(user)
    word = {"word": "x", "verdict": "accept"}
    responses = [
        client.get("/admin/studies/theirs/review/"),
        client.get("/admin/studies/theirs/keys/"),
        client.post(f"/admin/studies/mine/review/targets/{target.pk}/", word),
        client.post(f"/admin/studies/mine/review/log/{decision.pk}/undo/"),
    ]
    assert [response.status_code for response in responses] == [404] * 4


@pytest.mark.django_db
def test_a_review_reassigns_and_releases_the_participants_list():
    study = make_study()
    participant = create_participant(
        study, catch_answer="thingy", reopened_for="failed catch trials"
    )
    decision = record_decision(study.targets.get(role="catch"), "thingy", accepted=True, user=None)
    assert study.trial_lists.filter(holder=participant, holder__reopened_for="").exists()
    undo_decision(decision, None)
    assert not study.trial_lists.exclude(holder=None).exists()
