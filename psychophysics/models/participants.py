"""Participants, their browser sessions and their raw answers."""

from django.db import models
from django.utils import timezone

from psychophysics.models.recruiting import Consent
from psychophysics.models.studies import Stimulus, Study, TrialList


class Visitor(models.Model):
    """One-way digests that identify a participant, to prevent repeat participation."""

    recruiter = models.CharField(max_length=40, blank=True)
    person_digest = models.CharField(max_length=64, blank=True, db_index=True)
    browser_digest = models.CharField(max_length=64, blank=True, db_index=True)

    class Meta:
        abstract = True


class Participant(Visitor):
    class State(models.TextChoices):
        WORKING = "working"
        FINISHED = "finished"
        LEFT = "left"

    study = models.ForeignKey(Study, models.CASCADE, related_name="participants")
    trial_list = models.ForeignKey(
        TrialList, models.RESTRICT, null=True, blank=True, related_name="participants"
    )
    state = models.CharField(max_length=20, choices=State, default=State.WORKING)
    is_simulated = models.BooleanField(default=False)
    recruiter_id = models.CharField(max_length=200, blank=True)
    recruiter_details = models.JSONField(default=dict, blank=True, help_text="From the link.")
    token_digest = models.CharField(max_length=64, null=True, blank=True, unique=True)
    visits = models.PositiveIntegerField(default=1, help_text="Only the newest tab may go on.")
    cancelled_withdrawal = models.PositiveIntegerField(
        default=0, db_default=0, help_text="Withdrawal requests up to this number are void."
    )
    practice_trials = models.PositiveIntegerField(default=0)
    consent = models.ForeignKey(Consent, models.RESTRICT, null=True, blank=True, related_name="+")
    replies = models.JSONField(null=True, blank=True, help_text="To the design's questions.")
    display = models.JSONField(default=dict, blank=True, help_text="Screen and browser.")
    calibration = models.JSONField(null=True, blank=True)
    completion_code = models.CharField(max_length=100, blank=True)
    reopened_for = models.CharField(
        max_length=100, blank=True, help_text="The exclusion for which their list was reopened."
    )
    joined = models.DateTimeField(auto_now_add=True)
    last_visit = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{'simulated' if self.is_simulated else 'participant'}-{self.pk}"


class BrowserSession(models.Model):
    """One browser of a participant who has used several. Other participants have no rows."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="browser_sessions")
    number = models.PositiveIntegerField(help_text="0 for the browser that gave consent.")
    token_digest = models.CharField(max_length=64, unique=True)
    started = models.DateTimeField(default=timezone.now)
    unconfirmed_until = models.PositiveIntegerField(
        default=0, help_text="It may have shown positions below this without reporting them."
    )

    def __str__(self) -> str:
        return f"browser {self.number} of participant {self.participant_id}"


class Withdrawal(Visitor):
    """The record of a deleted participant. It has no digests if a researcher erased them."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="withdrawals")
    is_erasure = models.BooleanField(default=False, help_text="A researcher erased them.")

    def __str__(self) -> str:
        return f"withdrawal {self.pk}"


class TrialRecord(models.Model):
    """The data that a browser reported for one presentation of a trial."""

    class Flag(models.TextChoices):
        TIMING = "timing", "A frame lasted longer or shorter than planned"
        HIDDEN = "hidden", "The page was hidden"
        INTERRUPTED = "interrupted", "The page closed before an answer"
        REFUSED = "refused", "The server refused the record"
        REPEAT = "repeat", "Another browser may have shown this trial before"

    position = models.PositiveIntegerField(help_text="Its place in the trial list, from 0.")
    text = models.TextField(blank=True)
    flag = models.CharField(max_length=20, choices=Flag, blank=True)
    first_key_ms = models.FloatField(null=True, blank=True, help_text="From the picture's onset.")
    submit_ms = models.FloatField(null=True, blank=True, help_text="From the picture's onset.")
    timing = models.JSONField(
        default=list, help_text="Per frame: requested_ms, planned_ms and measured_ms."
    )
    display = models.JSONField(
        null=True,
        blank=True,
        help_text="refresh_hz, scale, pixel_ratio, fullscreen and pixels_per_degree, as shown.",
    )
    received = models.DateTimeField(auto_now_add=True)
    browser_number = models.PositiveIntegerField(default=0, db_default=0)
    shown_at = models.DateTimeField(
        null=True, blank=True, help_text="Stored only after a change of browser."
    )

    class Meta:
        abstract = True


class Answer(TrialRecord):
    """The first known presentation of a trial. Only a change of browser can alter it."""

    participant = models.ForeignKey(
        Participant, models.CASCADE, related_name="answers", db_index=False
    )
    stimulus = models.ForeignKey(Stimulus, models.RESTRICT, related_name="answers")
    reported_flag = models.CharField(
        max_length=20,
        blank=True,
        default="",
        db_default="",
        help_text="The browser's own flag, while `flag` is `repeat`.",
    )

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["participant", "position"], name="one_answer_a_trial"),
        )

    def __str__(self) -> str:
        return f"answer {self.position} of participant {self.participant_id}"


class RepeatAnswer(TrialRecord):
    """A later presentation of a trial, in another browser. It is exported but not analysed."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="repeat_answers")
    stimulus = models.ForeignKey(Stimulus, models.RESTRICT, related_name="repeat_answers")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["participant", "position", "browser_number"], name="one_repeat_per_browser"
            ),
        )

    def __str__(self) -> str:
        return f"repeat answer {self.position} of participant {self.participant_id}"
