import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.browsers import CHROMIUM_FLAGS, find_installed_chromium

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

# Slow tests of network outputs. test_two_workers.py already runs a network on the services.
FILES_WITHOUT_SERVICES_RUN = {
    "test_models_learn.py",
    "test_custom_observers.py",
    "test_paper_effects.py",
    "test_job_determinism.py",
}


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "cluster":
            item.add_marker("cluster")
        fixtures_and_markers = {*item.fixturenames, *(mark.name for mark in item.iter_markers())}
        storage_markers = fixtures_and_markers & {"db", "transactional_db", "django_db", "cluster"}
        if (
            storage_markers
            and not fixtures_and_markers & {"browser", "test_data"}
            and item.path.name not in FILES_WITHOUT_SERVICES_RUN
        ):
            item.add_marker("services")


@pytest.fixture(scope="session")
def test_data():
    """The directory of real photos and published human data."""
    if not os.environ.get("TACHISTO_TEST_DATA"):
        pytest.skip("TACHISTO_TEST_DATA does not name the directory of real photos and human data")
    return Path(os.environ["TACHISTO_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_installed_chromium(), args=CHROMIUM_FLAGS
        )


@pytest.fixture
def page(browser):
    """A new tab. An uncaught script error fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert not errors


@pytest.fixture
def admin_page(page, live_server, admin_user):
    """A tab logged in to the admin as a superuser."""
    page.goto(f"{live_server.url}/admin/")
    page.fill("[name=username]", admin_user.username)
    page.fill("[name=password]", "password")
    page.press("[name=password]", "Enter")
    page.wait_for_url(f"{live_server.url}/admin/")
    return page


@pytest.fixture
def run_jobs(transactional_db):
    """Return a function that runs a real worker until the queue is empty."""
    from tachisto.serving import QUEUES
    from tachisto.serving.worker import consume_tasks

    return lambda: consume_tasks(QUEUES, until_empty=True)
