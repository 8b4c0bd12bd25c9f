import pytest
from django.urls import reverse

from tests.support.participants import BrowserParticipant


@pytest.fixture
def link(live_server):
    return lambda study, query="": (
        live_server.url + reverse("participate", args=[study.slug]) + query
    )


@pytest.fixture
def participant(page):
    return BrowserParticipant(page, hz=60)
