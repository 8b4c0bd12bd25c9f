"""Every URL of the site, requested by users who are not authorised to access it."""

import re
from io import BytesIO
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.test import Client
from django.urls import URLResolver, get_resolver
from rest_framework.authtoken.models import Token

from models_app.jobs.planning import plan_model
from models_app.jobs.training import TrainModel
from psychophysics.jobs.queue import enqueue_job
from psychophysics.participation.texts import get_current_consent
from tachisto.backups import tables
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study
from tests.support.factories import make_dataset, make_study

PARAMETER_PATTERN = re.compile(r"<(?:\w+:)?(\w+)>")
# For participants, or with nothing in them but the API's description.
PUBLIC_ROUTE_PATTERN = re.compile(r"$|health$|study/|api/play/|api/schema/|api/docs/|admin/login/")
SECRETS = ("hidden-photos", "hidden-model", "hidden-word")


def iter_private_routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from iter_private_routes(pattern.url_patterns, route)
        elif "(?P<" not in route and not PUBLIC_ROUTE_PATTERN.match(route):
            yield route


@pytest.fixture
def installation(db):
    """One researcher's work, with a row of each kind that a URL can name."""
    owner = User.objects.create(username="owner", is_staff=True)
    dataset = make_dataset("hidden-photos", owner=owner)
    study = open_study(slug="hidden-study", targets=4, dataset=dataset, owner=owner)
    api_participant = ApiParticipant(study).join()
    api_participant.finish("hidden-word")
    target = study.targets.filter(role="main").first()
    model = plan_model("catnet", dataset, name="hidden-model", owner=owner)
    job = enqueue_job(TrainModel(model.pk), owner, study)
    token = Token.objects.create(user=owner)
    values = {
        "slug": study.slug,
        "version": get_current_consent(study).version,
        "participant_id": api_participant.row.pk,
        "target_id": target.pk,
        "stimulus_id": target.stimuli.first().pk,
        "decision_id": target.decisions.create(word="hidden-word", accepted=True).pk,
        "dataset_id": dataset.pk,
        "photo_id": dataset.photos.first().pk,
        "model_id": model.pk,
        "job_id": job.pk,
        "id": owner.pk,
        "content_type_id": ContentType.objects.get_for_model(study).pk,
    }
    rows = {"study": study, "dataset": dataset, "participant": api_participant.row, "job": job}
    rows |= {"trainedmodel": model, "user": owner, "tokenproxy": owner}

    def build_url(route, **changes):
        row = next((row for name, row in rows.items() if f"/{name}/" in route), study)
        file = "model.json" if "trainedmodel" in route else "trials.csv"
        parameters = values | {"object_id": row.pk, "name": file} | changes
        return "/" + PARAMETER_PATTERN.sub(lambda match: str(parameters[match[1]]), route)

    return SimpleNamespace(
        owner=owner, visitor=api_participant, build_url=build_url, token=token.key
    )


def dump_database():
    rows = BytesIO()
    for table in tables.list_historical_tables(tables.list_applied_migrations()):
        if table._meta.app_label in ("psychophysics", "models_app"):
            tables.dump_table(table, rows)
    return rows.getvalue()


def make_logged_in_client(user):
    token, _ = Token.objects.get_or_create(user=user)
    client = Client(headers={"Authorization": f"Token {token.key}"})
    client.force_login(user)
    return client


def send_get_and_post(client, url):
    form_data = {
        "post": "yes",
        "do": "cancel",
        "state": "closed",
        "word": "x",
        "name": "hidden-study",
    }
    return client.get(url, {"s": "hidden", "q": "hidden"}), client.post(url, form_data)


def test_the_owner_can_access_the_private_routes(installation):
    client = make_logged_in_client(installation.owner)
    study_routes = [
        route
        for route in iter_private_routes()
        if "<slug" in route or "_id>" in route.replace("object", "")
    ]
    study_routes = [
        route
        for route in study_routes
        if not re.search("/r/|<path:object_id>|<int:model_id>", route)
    ]
    assert len(study_routes) > 30
    for route in study_routes:
        assert client.get(installation.build_url(route)).status_code in (200, 302, 405), route


@pytest.mark.parametrize("requester", ["stranger", "participant"])
def test_anonymous_requests_are_rejected(installation, requester):
    headers = (
        {"Authorization": f"Bearer {installation.visitor.token}"}
        if requester == "participant"
        else {}
    )
    before = dump_database()
    for route in iter_private_routes():
        for response in send_get_and_post(Client(headers=headers), installation.build_url(route)):
            is_login_redirect = response.status_code == 302 and response.url.startswith(
                "/admin/login/"
            )
            assert (
                is_login_redirect or response.status_code in (401, 403) or route == "admin/logout/"
            ), route
    assert dump_database() == before


@pytest.mark.slow
def test_another_researcher_sees_and_changes_nothing(installation):
    other_user = User.objects.create(username="other", is_staff=True)
    own_dataset = make_dataset("own", seed=1, owner=other_user)
    make_study(slug="own", targets=4, dataset=own_dataset, owner=other_user)
    before = dump_database()
    for route in iter_private_routes():
        urls = [installation.build_url(route)]
        if "<slug:slug>" in route and "_id>" in route:
            urls.append(installation.build_url(route, slug="own"))
        for url in urls:
            for response in send_get_and_post(make_logged_in_client(other_user), url):
                body = response.getvalue().decode(errors="replace")
                assert not any(secret in body for secret in (*SECRETS, installation.token)), url
                if PARAMETER_PATTERN.search(route):
                    assert response.status_code in (302, 403, 404, 405), url
                else:
                    assert response.status_code < 500, url
                    assert (
                        response.request["REQUEST_METHOD"] == "POST" or "hidden-study" not in body
                    )
    assert dump_database() == before
