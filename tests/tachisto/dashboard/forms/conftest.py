import pytest


@pytest.fixture
def open_tab(admin_page, live_server):
    """Return a function that opens a path in a new tab of the logged-in browser."""

    def open_path(path):
        tab = admin_page.context.new_page()
        tab.goto(live_server.url + path)
        return tab

    return open_path
