"""Observer names that are reserved, and so invalid for a model."""

PEOPLE = "people"
"""The observer that pools all participants."""
