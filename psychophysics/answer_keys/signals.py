"""Signals that notify `participation` of changes that can alter exclusions."""

from django.dispatch import Signal

answer_keys_changed = Signal()
"""Sent with `study` after a change that can affect the scoring of catch trials."""
