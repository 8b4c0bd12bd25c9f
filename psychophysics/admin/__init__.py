"""The admin pages for researchers. Importing a module here registers its ModelAdmin."""

from psychophysics.admin import datasets, jobs, participants, studies

__all__ = ["datasets", "jobs", "participants", "studies"]
