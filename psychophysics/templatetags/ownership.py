"""A template filter that hides the controls that `Owned.require_manager` would reject."""

from typing import Any

from django import template

from psychophysics.models.ownership import Owned

register = template.Library()


@register.filter
def is_managed_by(row: Owned, user: Any) -> bool:
    return row.is_managed_by(user)
