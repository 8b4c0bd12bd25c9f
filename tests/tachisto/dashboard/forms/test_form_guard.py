"""Stale tabs, double clicks and reloads, on our forms and on Django's."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django import forms
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.http import QueryDict
from django.test import Client
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from rest_framework.authtoken.models import Token

from psychophysics.admin import study_form
from psychophysics.models import Job, Recruiting, Study, Target
from tachisto.middleware.form_guard import snapshots, submissions
from tachisto.middleware.form_guard.parsing import Field, find_post_forms
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study
from tests.support.factories import make_dataset, make_design_toml, make_study
from tests.tachisto.dashboard.forms.posting import read_form

RECRUITING_URL, SHARING_URL = "/admin/studies/a1/recruiting/", "/admin/studies/a1/sharing/"
NEW_STUDY_URL = "/admin/psychophysics/study/add/"


def click_save(tab):
    with tab.expect_navigation():
        tab.get_by_role("button", name="Save", exact=True).click()


def test_stale_recruiting_tab_shows_conflict_and_keeps_both_edits(open_tab):
    make_study()
    stale, newer = open_tab(RECRUITING_URL), open_tab(RECRUITING_URL)
    newer.fill("[name=contact]", "Ada <ada@lab.example>")
    click_save(newer)
    stale.fill("[name=consent]", "First line\n</script> & second")
    click_save(stale)

    expect(stale.locator("[data-conflict]")).to_contain_text("Ada <ada@lab.example>")
    expect(stale.locator("[name=consent]")).to_have_value("First line\n</script> & second")
    assert Recruiting.objects.get().consent == ""
    click_save(stale)
    recruiting = Recruiting.objects.get()
    assert recruiting.contact == "Ada <ada@lab.example>"
    assert recruiting.consent.splitlines() == ["First line", "</script> & second"]


def test_stale_sharing_tab_does_not_restore_revoked_access(open_tab):
    study = make_study()
    ann, bob = (User.objects.create(username=name, is_staff=True) for name in ("ann", "bob"))
    study.shared_with.add(ann)
    stale, newer = open_tab(SHARING_URL), open_tab(SHARING_URL)
    newer.get_by_label("ann", exact=True).uncheck()
    click_save(newer)
    stale.get_by_label("bob", exact=True).check()
    click_save(stale)

    expect(stale.locator("[data-conflict]")).to_contain_text("Shared with")
    assert not study.shared_with.exists()
    click_save(stale)
    assert list(study.shared_with.all()) == [bob]


def test_stale_django_change_form_shows_conflict(open_tab):
    user = User.objects.create(username="ann", is_staff=True)
    stale = open_tab(f"/admin/auth/user/{user.pk}/change/")
    User.objects.filter(pk=user.pk).update(is_active=False)
    stale.fill("[name=email]", "ann@lab.example")
    click_save(stale)

    expect(stale.locator("[data-conflict]")).to_be_visible()
    click_save(stale)
    user.refresh_from_db()
    assert (user.is_active, user.email) == (False, "ann@lab.example")


def test_conflict_is_found_after_validation_error_and_command_line_change(admin_client):
    study = make_study()
    data = read_form(admin_client.get(RECRUITING_URL), "places")
    invalid_response = admin_client.post(
        RECRUITING_URL, data | {"idle_minutes": 0, "contact": "Ada"}
    )
    corrected_data = read_form(invalid_response, "places") | {"idle_minutes": 5}
    call_command("open_study", "a1", "--participants", "60")
    assert admin_client.post(RECRUITING_URL, corrected_data).status_code == 409
    assert study.trial_lists.count() == 60


def test_correcting_a_validation_error_is_no_conflict(admin_client):
    make_study()
    data = read_form(admin_client.get(RECRUITING_URL), "places")
    invalid_response = admin_client.post(RECRUITING_URL, data | {"idle_minutes": 0})
    admin_client.post(RECRUITING_URL, read_form(invalid_response, "places") | {"idle_minutes": 5})
    assert Recruiting.objects.get().idle_minutes == 5


def test_stale_design_tab_does_not_undo_newer_design(admin_client):
    study, url = make_study(), "/admin/studies/a1/design/"
    stale, newer = (read_form(admin_client.get(url), "toml") for _ in range(2))
    admin_client.post(url, newer | {"toml": study.design_toml.replace("Object size", "Size")})
    assert admin_client.post(url, stale).status_code == 409
    assert Study.objects.get().design.title == "Size and context"


def test_new_default_of_creation_form_is_no_conflict(admin_client):
    make_dataset()
    data = read_form(admin_client.get(NEW_STUDY_URL), "toml")
    make_dataset("newer", photos=1)
    admin_client.post(
        NEW_STUDY_URL, data | {"name": "a1", "targets": 4, "toml": make_design_toml()}
    )
    assert Study.objects.get().dataset.name == "generated"


@pytest.mark.parametrize("is_double_click", [True, False], ids=["double click", "two submits"])
def test_build_submitted_twice_makes_one_study_and_no_error(open_tab, is_double_click):
    make_dataset()
    tab = open_tab(NEW_STUDY_URL)
    tab.fill("[name=name]", "a1")
    tab.fill("[name=toml]", make_design_toml(targets={"count": 4}))
    button = tab.get_by_role("button", name="Build the study")
    if is_double_click:
        button.dblclick()
    else:
        button.evaluate("({form}) => fetch('', {method: 'POST', body: new FormData(form)})")
        button.click()
    tab.wait_for_url("**/a1/stimuli/")
    assert (Study.objects.count(), Job.objects.count()) == (1, 1)


def test_request_waits_for_identical_request_in_progress(transactional_db, admin_user, monkeypatch):
    make_dataset()
    clients = [Client(), Client()]
    for client in clients:
        client.force_login(admin_user)
    data = read_form(clients[0].get(NEW_STUDY_URL), "toml")
    data |= {"name": "a1", "targets": 4, "toml": make_design_toml()}
    is_waiting, enqueue, sleep = threading.Event(), study_form.enqueue_job, time.sleep

    def enqueue_after_duplicate_arrives(*arguments):
        assert is_waiting.wait(30)
        return enqueue(*arguments)

    def post_form(client):
        try:
            return client.post(NEW_STUDY_URL, data).get("Location")
        finally:
            connection.close()

    monkeypatch.setattr(study_form, "enqueue_job", enqueue_after_duplicate_arrives)
    monkeypatch.setattr(time, "sleep", lambda seconds: is_waiting.set() or sleep(seconds))
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(post_form, clients)) == ["/admin/studies/a1/stimuli/"] * 2
    assert Job.objects.count() == 1


def test_second_click_on_next_page_does_not_restore_dropped_target(open_tab):
    make_study()
    tab = open_tab("/admin/studies/a1/stimuli/")
    with tab.expect_navigation():
        tab.get_by_role("button", name="Drop").first.click()
    restore = tab.get_by_role("button", name="Restore")
    assert not restore.evaluate(
        "button => button.dispatchEvent("
        "new MouseEvent('click', {detail: 2, bubbles: true, cancelable: true}))"
    )
    assert Target.objects.filter(dropped=True).count() == 1


def test_reload_of_api_page_keeps_token(open_tab):
    tab = open_tab("/admin/api-token/")
    tab.get_by_role("button", name="Make a token").click()
    key = tab.locator("[data-token]").inner_text()
    tab.reload()
    assert Token.objects.get().key == key
    assert key not in tab.content()


def test_repeated_post_is_not_run_again_until_page_expires(admin_client, monkeypatch):
    url = "/admin/api-token/"
    data = read_form(admin_client.get(url), "create") | {"create": ""}
    admin_client.post(url, data)
    key = Token.objects.get().key
    assert admin_client.post(url, data).status_code == 302
    monkeypatch.setattr(submissions, "RETENTION", timedelta(seconds=-1))
    assert admin_client.post(url, data | {"create": "again"}).status_code == 409
    assert Token.objects.get().key == key


def test_edits_survive_logging_out_and_in(open_tab, admin_page, admin_user):
    make_study()
    tab = open_tab(RECRUITING_URL)
    tab.fill("[name=consent]", "A long consent text")
    admin_page.context.clear_cookies(name="sessionid")
    click_save(tab)
    expect(tab.locator(".t-page pre")).to_have_text("A long consent text")

    admin_page.reload()
    admin_page.fill("[name=username]", admin_user.username)
    admin_page.fill("[name=password]", "password")
    with admin_page.expect_navigation():
        admin_page.press("[name=password]", "Enter")
    tab.reload()
    click_save(tab)
    assert Recruiting.objects.get().consent == "A long consent text"


def test_edits_are_shown_when_study_was_deleted(admin_client):
    study = make_study()
    data = read_form(admin_client.get(RECRUITING_URL), "places")
    study.delete()
    response = admin_client.post(RECRUITING_URL, data | {"consent": "<b>Mine</b>"})
    assert response.status_code == 404
    assert "&lt;b&gt;Mine" in response.text


def test_participant_save_reads_no_session(db):
    api_participant = ApiParticipant(open_study()).join()
    with CaptureQueriesContext(connection) as queries:
        api_participant.save(0)
    assert queries.captured_queries
    assert not [query for query in queries if "django_session" in query["sql"]]


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters="\n<>&\"'")))
def test_parser_reads_what_django_renders(text):
    class ExampleForm(forms.Form):
        body = forms.CharField(widget=forms.Textarea, label="Long text")
        password = forms.CharField(widget=forms.PasswordInput)

    html = f'<form method="post">{ExampleForm(initial={"body": text})}</form>'
    (form,) = find_post_forms(html)
    assert form.fields == {"body": Field("Long text", values=[text])}


@given(*[st.sets(st.sampled_from("abcde"))] * 3)
def test_merge_of_checkboxes_applies_only_users_changes(original, current, selected):
    baseline = {"users": snapshots.hash_values(list(original))}
    fields = {"users": Field("Users", is_multiple=True, values=list(current))}
    posted_data = QueryDict("&".join(f"users={value}" for value in selected))
    merged_values = snapshots.merge_edits(baseline, fields, posted_data).get("users", current)
    assert set(merged_values) == (current - (original - selected)) | (selected - original)
    has_conflict = bool(snapshots.find_conflicts(baseline, fields, posted_data))
    assert has_conflict == (current not in (original, selected))
