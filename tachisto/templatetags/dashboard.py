"""Template tags for observer names and tables. Nested templates are too slow for large tables."""

from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

if TYPE_CHECKING:
    from tachisto.reports.tables import ReportTable, TableEntry

register = template.Library()


@register.simple_tag(takes_context=True, name="observer")
def render_observer(context: template.Context, name: str) -> SafeString:
    """Render observer `name` after its coloured symbol. Simulated participants are marked so."""
    from tachisto.reports.styles import get_observer_label

    style, study = context["observer_styles"][name], context.get("study")
    return format_html(
        '<span class="d-observer">'
        '<i style="--light:{};--dark:{}" aria-hidden="true">{}</i>{}</span>',
        style.light,
        style.dark,
        style.glyph,
        get_observer_label(name, bool(study and study.is_rehearsal)),
    )


@register.simple_tag(takes_context=True, name="table")
def render_table(context: template.Context, table: ReportTable) -> SafeString:
    from tachisto.reports.tables import FormattedEstimate, ObserverLabel

    @cache
    def render_entry(entry: TableEntry) -> str:
        if isinstance(entry, FormattedEstimate):
            return f"{escape(entry.text)}<small>{escape(entry.detail)}</small>"
        return (
            render_observer(context, entry.observer)
            if isinstance(entry, ObserverLabel)
            else escape(entry)
        )

    def render_row(entries: Sequence[TableEntry], tag: str) -> str:
        cells = (
            f'<{tag} class="{"t-number" * (index >= table.text_column_count)}">'
            f"{render_entry(entry)}</{tag}>"
            for index, entry in enumerate(entries)
        )
        return f"<tr>{''.join(cells)}</tr>"

    return format_html(
        '<div class="d-scroll"><table class="t-table d-table" aria-label="{}"><thead>{}</thead>'
        "<tbody>{}</tbody></table></div>{}",
        table.title,
        SafeString(render_row(table.header, "th")),
        SafeString("".join(render_row(row_entries, "td") for row_entries in table.rows)),
        format_html_join("", '<p class="d-fine">{}</p>', ((note,) for note in table.notes)),
    )
