import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from playwright.sync_api import expect

from psychophysics.answer_keys.decisions import record_decision
from psychophysics.answer_keys.label_sources import (
    attach_label_source,
    list_dependent_studies,
    list_label_source_slugs,
)
from psychophysics.models import Decision, LabelSource, Study
from psychophysics.trial_table.builder import TrialTableBuilder
from tests.support.answers import create_participant, get_verdicts
from tests.support.factories import make_study

JSON_HEADERS = {"Accept": "application/json"}


@pytest.fixture
def ada(db):
    return User.objects.create(username="ada", is_staff=True)


@pytest.fixture
def bob(db):
    return User.objects.create(username="bob", is_staff=True)


def build_studies(study_owner, labelling_owner):
    """Return a study in which a dog was called `mutt`, and a labelling study that agrees."""
    study = make_study(owner=study_owner)
    labelling = make_study("labelling", owner=labelling_owner)
    create_participant(study, {"dog": "mutt"})
    create_participant(labelling, {"dog": "mutt"})
    return study, labelling


def is_mutt_correct(study):
    ((correct, _),) = get_verdicts(
        TrialTableBuilder(Study.objects.get(pk=study.pk)).build_table(), "dog"
    )
    return correct


def test_a_shared_labelling_study_counts_only_while_attached(admin_page, live_server, bob):
    admin = User.objects.get(username="admin")
    study, labelling = build_studies(admin, bob)
    labelling.shared_with.add(admin)
    assert not is_mutt_correct(study)

    admin_page.goto(f"{live_server.url}/admin/studies/a1/keys/")
    admin_page.get_by_role("button", name="Attach labelling").click()
    expect(admin_page.locator("#label-sources")).to_contain_text("its labels count")
    assert is_mutt_correct(study)
    assert list_label_source_slugs(study) == ["labelling"]
    assert list_dependent_studies(labelling) == [study]

    admin_page.get_by_role("button", name="Detach labelling").click()
    expect(admin_page.locator("#label-sources")).to_contain_text("not attached")
    assert not is_mutt_correct(study)
    assert list_dependent_studies(labelling) == []


def test_no_change_of_sharing_or_ownership_rescores_a_study(ada, bob):
    study, labelling = build_studies(ada, bob)
    Study.objects.filter(pk=labelling.pk).update(owner=ada)
    assert not is_mutt_correct(study)
    attach_label_source(study, labelling)
    Study.objects.filter(pk=labelling.pk).update(owner=bob)
    assert is_mutt_correct(study)


def test_own_labelling_studies_are_attached_whichever_came_first(ada):
    first = make_study("labelling", slug="first", owner=ada)
    study = make_study(owner=ada)
    make_study("labelling", slug="second", owner=ada)
    assert list_label_source_slugs(study) == ["first", "second"]
    assert list_label_source_slugs(first) == ["first", "second"]


def test_the_command_attaches_detaches_and_rejects_incompatible_sources(ada, bob):
    study, _ = build_studies(ada, bob)
    for _ in range(2):
        call_command("attach_labels", "labelling", "--study=a1")
    assert is_mutt_correct(study)
    call_command("attach_labels", "labelling", "--study=a1", "--detach")
    assert not is_mutt_correct(study)
    make_study("labelling", slug="german", procedure={"language": "de"})
    for source in ("german", "a1"):
        with pytest.raises(CommandError, match=r"not a labelling study with .* language \(en\)"):
            call_command("attach_labels", source, "--study=a1")


def test_an_unshared_labelling_study_is_neither_listed_nor_attachable(client, ada, bob):
    build_studies(ada, bob)
    client.force_login(ada)
    assert "label-sources" not in client.get("/admin/studies/a1/keys/").text
    data = {"source": "labelling", "change": "attach"}
    assert (
        client.post("/admin/studies/a1/keys/sources/", data, headers=JSON_HEADERS).status_code
        == 404
    )


def test_a_colleague_sees_the_scoring_but_cannot_change_it(client, ada, bob):
    study, _ = build_studies(ada, ada)
    create_participant(study, {"dog": "wolf"})
    study.shared_with.add(bob)
    study.synonyms.create(category="dog", word="pooch")
    dog = study.targets.get(role="main", category="dog")
    decision = record_decision(dog, "canine", accepted=True, user=ada)
    controls = {"keys/": ("Detach", "Accept", "Remove all"), "review/": ("Reject",)}
    controls["review/log/"] = ("Undo",)
    for user, expected in ((ada, True), (bob, False)):
        client.force_login(user)
        for path, buttons in controls.items():
            page = client.get(f"/admin/studies/a1/{path}").text
            assert {f">{button}</button>" in page for button in buttons} == {expected}

    posts = {
        "keys/sources/": {"source": "labelling", "change": "detach"},
        "keys/synonyms/": {"clear": ""},
        f"review/targets/{dog.pk}/": {"word": "wolf", "verdict": "accept"},
        f"review/log/{decision.pk}/undo/": {},
    }
    for path, data in posts.items():
        assert client.post(f"/admin/studies/a1/{path}", data).status_code == 403
    assert list(Decision.objects.filter(undone=None)) == [decision]
    assert (study.synonyms.count(), LabelSource.objects.count()) == (1, 1)
