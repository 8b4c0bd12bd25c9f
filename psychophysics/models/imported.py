"""Sessions and trials imported from files."""

from django.db import models

from psychophysics.models.studies import Study


class ImportedSession(models.Model):
    """One observer's trials from one file.

    `study` is null while the trials are being inserted or deleted, which hides them from readers.
    """

    class Kind(models.TextChoices):
        PERSON = "person"
        MODEL = "model"

    study = models.ForeignKey(
        Study, models.CASCADE, null=True, blank=True, related_name="imported_sessions"
    )
    observer = models.CharField(max_length=200)
    original_observer = models.CharField(
        max_length=200,
        blank=True,
        help_text="The name in the file, if `observer` differs. It may be a recruiter's ID.",
    )
    kind = models.CharField(max_length=20, choices=Kind)
    group = models.CharField(
        max_length=100, blank=True, help_text="The group of participants. Empty for the default."
    )
    language = models.CharField(max_length=20)
    source = models.CharField(max_length=500, help_text="The file's name.")
    file_digest = models.CharField(
        max_length=64, blank=True, help_text="SHA-256 of the file's path and bytes."
    )
    extra_columns = models.JSONField(
        default=list, blank=True, help_text="Pairs of a key of the trials' `extra` and its header."
    )
    identifying_columns = models.JSONField(
        default=list, blank=True, help_text="The keys of `extra` that can identify a participant."
    )
    import_number = models.PositiveIntegerField(
        default=0, help_text="The order of the study's imports. A replacement keeps the number."
    )
    import_token = models.CharField(
        max_length=32, blank=True, db_index=True, help_text="Shared by the sessions of one import."
    )
    expires = models.DateTimeField(
        null=True, blank=True, help_text="When a session without a study may be deleted."
    )

    def __str__(self) -> str:
        return f"{self.observer} in {self.source}"


class ImportedTrial(models.Model):
    """One imported row. Fields that the file lacks are empty."""

    session = models.ForeignKey(ImportedSession, models.CASCADE, related_name="trials")
    position = models.PositiveIntegerField()
    stimulus = models.TextField(blank=True)
    target = models.TextField(blank=True)
    category = models.TextField(blank=True)
    size = models.PositiveIntegerField(null=True, blank=True)
    condition = models.TextField(blank=True)
    answer = models.TextField(blank=True)
    correct = models.BooleanField(null=True, blank=True)
    rt_ms = models.FloatField(null=True, blank=True)
    excluded = models.TextField(blank=True)
    extra = models.JSONField(null=True, blank=True, help_text="The row's other non-empty cells.")

    def __str__(self) -> str:
        return f"trial {self.position} of session {self.session_id}"
