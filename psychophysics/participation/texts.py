"""Render the researcher's Markdown texts, and provide the default consent text."""

from hashlib import sha256

from django.utils import translation
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from psychophysics.models import Consent, Recruiting, Study


def render_markdown(text: str) -> SafeString:
    """Render Markdown with raw HTML and images disabled, so the page loads no external resource."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    html = markdown.render(text)
    # A link must not replace the study's page.
    return mark_safe(html.replace("<a href=", '<a target="_blank" rel="noreferrer" href='))


def get_current_consent(study: Study) -> Consent:
    """Return the unsaved consent for new participants. It is stored when one accepts it."""
    procedure = study.design.procedure
    with translation.override(procedure.language):
        text = (
            Recruiting.get_for_study(study).consent
            or procedure.consent
            or _build_default_consent(study)
        )
    return Consent(study=study, version=sha256(text.encode()).hexdigest()[:12], text=text)


def _build_default_consent(study: Study) -> str:
    paragraphs = [
        _(
            "This is a research study of how people recognise objects. You will look at "
            "pictures and say what they show."
        ),
        _(
            "**What is stored.** Your answers and their timing, facts about your screen and "
            "browser, your replies to any questions, and the ID from the site that recruited "
            "you, if any. Your IP address is not stored. Answers may be published without that ID."
        ),
        _(
            "**Taking part is your choice.** You can stop at any time. If you choose Withdraw, "
            "your answers are deleted."
        ),
    ]
    if study.is_timed:
        paragraphs.append(
            _(
                "**Pictures flash briefly.** Please do not take part if flashing images could "
                "harm you, for example if you have photosensitive epilepsy."
            )
        )
    return "\n\n".join(paragraphs)
