import re

import pytest
from django.test import Client
from playwright.sync_api import expect

from tachisto.reports.report import build_report
from tests.support.answers import create_participant
from tests.support.factories import make_study


@pytest.fixture
def researcher(client, django_user_model):
    user = django_user_model.objects.create(username="ada", is_staff=True)
    client.force_login(user)
    return user


@pytest.fixture
def api(client, researcher):
    page = client.post("/admin/api-token/", {"create": ""}, follow=True).text
    token = re.search(r"data-token>(\w+)<", page)[1]
    assert token not in client.get("/admin/api-token/").text
    return Client(headers={"Authorization": f"Token {token}"})


def test_a_token_reads_the_same_data_as_the_export(api, researcher):
    study = make_study(owner=researcher)
    create_participant(study, {"dog": "=1+1"}, recruiter_id="SECRET-PID")
    first_page = api.get("/api/v1/studies/a1/trials/?limit=5").json()
    second_page = api.get(first_page["next"]).json()
    trials = first_page["results"] + second_page["results"]
    assert (first_page["count"], len(trials), second_page["next"]) == (8, 8, None)
    assert [trial["answer"] for trial in trials if not trial["correct"]] == ["=1+1"]
    assert api.get("/api/v1/studies/a1/report/").json()["cells"] == build_report(study)["cells"]

    files = {file["name"]: file["url"] for file in api.get("/api/v1/studies/a1/files/").json()}
    participants_response = api.get(files["participants.csv"], headers={"Accept": "text/csv"})
    assert b"SECRET-PID" not in participants_response.getvalue()
    assert b"SECRET-PID" in api.get(files["participants.csv"] + "?recruiter_ids=true").getvalue()
    assert api.get("/api/v1/studies/a1/trials/?limit=x").status_code == 400


def test_a_token_reaches_only_own_studies_and_changes_nothing(api, client, researcher):
    make_study(slug="mine", owner=researcher)
    other_study = make_study("C1", slug="theirs", seed=5)
    frame = other_study.targets.first().stimuli.first().frames[-1]["file"]
    assert [study["slug"] for study in api.get("/api/v1/studies/").json()] == ["mine"]
    for path in ("theirs/", "theirs/trials/", "theirs/files/trials.csv", f"mine/files/{frame}"):
        assert api.get(f"/api/v1/studies/{path}").status_code == 404
    assert api.delete("/api/v1/studies/mine/").status_code == 405
    assert client.get("/api/v1/studies/").status_code == 401
    client.post("/admin/api-token/", {"revoke": ""})
    assert api.get("/api/v1/studies/").status_code == 401


def test_the_openapi_page_lists_the_endpoints_offline(page, live_server):
    hosts = set()
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    page.goto(f"{live_server.url}/api/docs/")
    expect(page.locator(".opblock-get")).to_have_count(6, timeout=30_000)
    expect(page.locator(".opblock")).to_have_count(6)
    assert hosts == {live_server.url.split("/")[2]}
