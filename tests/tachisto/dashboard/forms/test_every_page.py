"""What every page of the admin must have: guarded forms, and no violation of the CSP."""

import re
from pathlib import Path

import pytest
from django.conf import settings

from tests.tachisto.test_urls import installation, iter_private_routes  # noqa: F401

POST_FORM_TAG = re.compile(r"""<form\b[^>]*\bmethod=["']?post\b[^>]*>""", re.IGNORECASE)
REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`CSP ${location.pathname} ${event.violatedDirective} ${event.blockedURI}`))"""


@pytest.fixture
def pages(installation, admin_client):  # noqa: F811
    """The HTML of every URL that renders a page, by URL."""
    urls = {
        installation.build_url(route)
        for route in iter_private_routes()
        if route.startswith("admin/")
    }
    responses = {url: admin_client.get(url) for url in sorted(urls)}
    return {
        url: response.text
        for url, response in responses.items()
        if response.status_code == 200
        and response["Content-Type"].startswith("text/html")
        and "Content-Disposition" not in response
    }


def test_every_post_form_has_a_snapshot_and_the_script(pages):
    form_count = 0
    for url, html in pages.items():
        for match in POST_FORM_TAG.finditer(html):
            form_count += 1
            assert "/static/pages/forms.js" in html, url
            assert html.startswith('<input type="hidden" name="form_snapshot"', match.end()), url
            action = re.search(r'\saction="([^"]+)"', match[0])
            assert not action or action[1].startswith("/admin/"), url
    assert form_count > 50


def test_templates_need_no_exception_from_guard_or_policy():
    """Covers the forms that `pages` does not reach, which only some states render."""
    (directory,) = settings.TEMPLATES[0]["DIRS"]
    templates = {path: path.read_text() for path in Path(directory).rglob("*.html")}
    assert len(templates) > 40
    for path, source in templates.items():
        assert not re.search(r"<[^>]+\s(on[a-z]+|formmethod)=", source), path
        # document.html is the downloaded report, which is not served as a page.
        assert path.name == "document.html" or not re.search(r"<script(?![^>]*src=)", source), path
        assert len(re.findall(r"<form\b", source)) == source.count("</form>"), path
        assert path.parent.name != "player" or not POST_FORM_TAG.search(source), path


@pytest.mark.slow
def test_no_page_violates_the_content_security_policy(
    transactional_db, pages, admin_page, live_server
):
    messages = []
    admin_page.on("console", lambda message: messages.append(message.text))
    admin_page.add_init_script(REPORT_VIOLATIONS)
    for url in [*pages, "/api/docs/"]:
        response = admin_page.goto(live_server.url + url)
        assert "script-src 'self' 'unsafe-eval';" in response.headers["content-security-policy"]
    admin_page.get_by_text("/api/v1/studies/").first.wait_for()
    admin_page.context.clear_cookies()
    admin_page.goto(live_server.url + "/admin/login/")
    assert [message for message in messages if message.startswith("CSP")] == []

    with admin_page.expect_console_message(lambda message: message.text.startswith("CSP")):
        admin_page.evaluate("document.body.setAttribute('onclick', 'window.ran = true')")
        admin_page.evaluate("document.body.click()")
    assert admin_page.evaluate("window.ran") is None
