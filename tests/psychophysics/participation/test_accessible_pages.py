import ast
import gettext
import re
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.utils.translation import templatize

from psychophysics.models import Participant
from tests.psychophysics.participation.screen_walkthrough import (
    iter_screens,
    make_study_with_all_screens,
)
from tests.support.installation import ROOT

RUN_AXE = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.flatMap(
    ({ id, nodes }) => nodes.map((node) => `${id}: ${node.target}`))"""
CATALOGUE = ROOT / "psychophysics/locale/de/LC_MESSAGES/django"
LITERAL = r"""u?"(?:[^"\\]|\\.)*"|u?'(?:[^'\\]|\\.)*'"""
LITERALS = rf"(?:\s*(?:{LITERAL}))+\s*"


@pytest.mark.parametrize(
    ("language", "answers", "scheme", "final_heading"),
    [("en", "typed", "light", "lacks a valid ID"), ("de", "choice", "dark", "gültige Kennung")],
)
def test_every_screen_works_by_keyboard_passes_axe_and_loads_no_third_party_url(
    participant, link, live_server, language, answers, scheme, final_heading
):
    page, study = participant.page, make_study_with_all_screens(language=language, answers=answers)
    urls, console_messages, violations = [], [], {}
    page.on("request", lambda request: urls.append(request.url))
    page.on("console", lambda message: console_messages.append(message.text))
    page.emulate_media(color_scheme=scheme)
    page.add_init_script(AXE_SCRIPT)

    for screen in iter_screens(participant, link(study)):
        if screen not in violations:
            violations[screen] = page.evaluate(RUN_AXE)
        if screen == "done":
            assert Participant.objects.get().replies == {"age": "31", "vision": "Corrected"}

    assert violations == {screen: [] for screen in violations}
    assert (page.get_attribute("html", "lang"), console_messages) == (language, [])
    assert final_heading in page.inner_text("h1")
    assert all(url.startswith(live_server.url) for url in urls)
    assert not Participant.objects.exists()
    assert "default-src 'none'" in page.reload().headers["content-security-policy"]


def join_literals(source):
    """Join adjacent string literals, which Python and .po files both write in this way."""
    return "".join(map(ast.literal_eval, re.findall(LITERAL, source)))


def test_the_compiled_german_is_complete_and_current():
    sources = [templatize(path.read_text()) for path in (ROOT / "templates/player").iterdir()]
    sources += map(Path.read_text, (ROOT / "psychophysics/participation").glob("*.py"))
    calls = re.findall(rf"\b(?:_|gettext)\(({LITERALS})\)", "\n".join(sources))
    entries = re.findall(
        rf"^msgid({LITERALS})msgstr({LITERALS})", CATALOGUE.with_suffix(".po").read_text(), re.M
    )
    translations = {
        join_literals(english): join_literals(german) for english, german in entries[1:]
    }

    assert set(translations) == set(map(join_literals, calls))
    with CATALOGUE.with_suffix(".mo").open("rb") as file:
        compiled_catalogue = gettext.GNUTranslations(file)
    assert {
        english: compiled_catalogue.gettext(english) for english in translations
    } == translations
    assert all(translations.values())
