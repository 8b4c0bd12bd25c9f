"""The chart style assigned to each model."""

from django.db import models


class ModelStyle(models.Model):
    """Keyed by name, so that a trained or imported model has one style in every study.

    A row outlives its model: neither a deletion nor a re-import changes any style.
    """

    name = models.TextField(unique=True)
    index = models.PositiveIntegerField(unique=True, help_text="In the list of chart styles.")

    def __str__(self) -> str:
        return self.name
