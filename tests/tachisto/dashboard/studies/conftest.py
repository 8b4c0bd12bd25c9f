import pytest
from django.test import Client


@pytest.fixture
def researcher(django_user_model):
    """Return a function that creates a non-superuser researcher and returns a logged-in client."""

    def log_in(name):
        client = Client()
        client.user = django_user_model.objects.create_user(name, is_staff=True)
        client.force_login(client.user)
        return client

    return log_in


@pytest.fixture
def owner(researcher):
    return researcher("owner")
