"""Admin pages that belong to the project: researcher accounts."""

from tachisto.admin import researchers

__all__ = ["researchers"]
