"""A study's recruitment settings and consent texts."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from psychophysics.models.studies import Study


class Recruiting(models.Model):
    """Recruitment settings. Unlike the design, they may change while a study runs."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="recruiting")
    recruiter = models.CharField(max_length=40, default="link")
    done_code = models.CharField(
        "completion code",
        max_length=100,
        blank=True,
        help_text="Prolific shows it when you set up the study. Without one, each person gets "
        "a code of their own.",
    )
    no_consent_code = models.CharField("code for no consent", max_length=100, blank=True)
    unfit_code = models.CharField("code for an unfit device", max_length=100, blank=True)
    exit_url = models.CharField(
        "exit address",
        max_length=1000,
        blank=True,
        help_text="For SONA, the study's client-side completion URL. For another panel, its "
        "address, with {id} and {code} where they belong.",
    )
    contact = models.CharField(
        max_length=300, blank=True, help_text="Whom participants can ask: a name and an address."
    )
    idle_minutes = models.PositiveIntegerField(
        "minutes until a silent participant's list reopens",
        default=20,
        validators=[MinValueValidator(1), MaxValueValidator(10_080)],
    )
    consent = models.TextField(
        "consent text",
        blank=True,
        help_text="Markdown. It replaces the design's text from now on, and each participant "
        "keeps the version that they agreed to.",
    )
    excludes = models.ManyToManyField(
        Study,
        blank=True,
        related_name="excluded_by",
        verbose_name="excluded studies",
        help_text="Nobody takes part in both this study and one of these, in either order.",
    )

    def __str__(self) -> str:
        return f"recruiting for study {self.study_id}"

    @classmethod
    def get_for_study(cls, study: Study) -> Recruiting:
        """Return the settings of `study`, or unsaved defaults."""
        try:
            return study.recruiting
        except cls.DoesNotExist:
            return cls(study=study)


class Consent(models.Model):
    """A version of the consent text that at least one participant accepted."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consents")
    version = models.CharField(max_length=12, help_text="The start of the text's SHA-256.")
    text = models.TextField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["study", "version"], name="one_consent"),)

    def __str__(self) -> str:
        return self.version
