"""The parameters of a rehearsal's simulated participants."""

from django.db import models

from psychophysics.models import Study


class Rehearsal(models.Model):
    study = models.OneToOneField(Study, models.CASCADE, related_name="rehearsal")
    participants = models.PositiveIntegerField()
    seed = models.PositiveIntegerField()
    source = models.TextField(help_text="Where their accuracy was taken from.")

    def __str__(self) -> str:
        return str(self.study)
