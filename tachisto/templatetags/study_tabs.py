"""The tabs of a study's pages."""

from django import template

from tachisto.dashboard.tabs import list_tabs

register = template.Library()
register.filter("tabs", list_tabs)
