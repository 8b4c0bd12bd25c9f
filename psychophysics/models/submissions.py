"""The status of a participant's Prolific submission."""

from django.db import models

from psychophysics.models.participants import Participant

# The statuses under which Prolific pays nothing, each with its exclusion reason.
EXCLUSION_REASONS = {
    "returned": "returned on Prolific",
    "timed out": "timed out on Prolific",
    "rejected": "rejected on Prolific",
}


class Submission(models.Model):
    participant = models.OneToOneField(
        Participant, models.CASCADE, primary_key=True, related_name="submission"
    )
    submission_id = models.CharField(max_length=100)
    status = models.CharField(max_length=100, help_text="In lower case, such as `timed out`.")

    def __str__(self) -> str:
        return f"submission of participant {self.pk}"
