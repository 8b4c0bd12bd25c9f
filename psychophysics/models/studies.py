"""Studies and their targets, stimuli and trial lists."""

from typing import TYPE_CHECKING

from django.core.exceptions import ValidationError
from django.db import models

from psychophysics.errors import UserError
from psychophysics.models.datasets import Annotation, Dataset, Photo
from psychophysics.models.ownership import Owned
from psychophysics.stimuli.timeline import Box, Frame, Timeline

if TYPE_CHECKING:
    from psychophysics.designs.loader import Design


class Study(Owned):
    class Kind(models.TextChoices):
        TIMED = "timed"
        LABELLING = "labelling"
        IMPORTED = "imported"

    class State(models.TextChoices):
        BUILDING = "building"
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(unique=True)
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.TIMED)
    state = models.CharField(max_length=20, choices=State, default=State.BUILDING)
    dataset = models.ForeignKey(
        Dataset, models.PROTECT, null=True, blank=True, related_name="studies"
    )
    design_toml = models.TextField(blank=True)
    seed = models.PositiveIntegerField(default=0)
    request = models.CharField(
        max_length=64, blank=True, editable=False, help_text="A hash of what was asked for."
    )
    lists_per_rotation = models.PositiveIntegerField(default=0, editable=False)
    quota = models.PositiveIntegerField(
        default=0,
        db_default=0,
        editable=False,
        help_text="The participant count that was requested; 0 if none was.",
    )
    # A rehearsal is a marked copy, and the only kind of study with simulated participants.
    rehearsal_of = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="rehearsals"
    )

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.slug

    @staticmethod
    def check_slug(slug: str) -> None:
        try:
            Study._meta.get_field("slug").clean(slug, None)
        except ValidationError:
            raise UserError(
                f"{slug!r} cannot name a study. Use up to 50 letters, digits, - and _."
            ) from None

    @property
    def design(self) -> Design:
        """The parsed design. An imported study has the default settings and no conditions."""
        from psychophysics.designs.loader import parse_stored_design

        return parse_stored_design(self.design_toml)

    @property
    def is_timed(self) -> bool:
        return self.kind == self.Kind.TIMED

    @property
    def is_labelling(self) -> bool:
        return self.kind == self.Kind.LABELLING

    @property
    def is_imported(self) -> bool:
        return self.kind == self.Kind.IMPORTED

    @property
    def is_rehearsal(self) -> bool:
        return self.rehearsal_of_id is not None

    @property
    def source_study(self) -> Study:
        """The study whose labels and predictions apply: the rehearsed one, or else this one."""
        return self.rehearsal_of or self

    @property
    def source_study_id(self) -> int:
        return self.rehearsal_of_id or self.pk

    @property
    def is_frozen(self) -> bool:
        """Whether a real participant has joined, which makes the design and lists immutable."""
        return self.participants.filter(is_simulated=False).exists()

    def get_main_stimuli(self) -> models.QuerySet[Stimulus]:
        return Stimulus.objects.filter(
            target__study=self, target__role=Target.Role.MAIN, target__dropped=False
        ).order_by("pk")

    def list_alternatives(self) -> list[str]:
        """Return the categories of a forced choice, which participants and models share."""
        categories = self.targets.filter(dropped=False).values_list("category", flat=True)
        return sorted(set(categories))

    def get_counterbalanced_lists(self) -> list[list[int]]:
        """Return the stimulus ids of each list in the first counterbalanced set."""
        lists = self.trial_lists.order_by("number").values_list("stimulus_ids", flat=True)
        return list(lists[: self.lists_per_rotation or None])

    def find_source_stimulus(self, stimulus: Stimulus) -> Stimulus | None:
        """Return the source study's stimulus, which models answered, for a rehearsal's copy."""
        return Stimulus.objects.filter(pk__in=self.map_source_stimulus_ids(stimulus.pk)).first()

    def map_source_stimulus_ids(self, stimulus_id: int | None = None) -> dict[int, int]:
        """Map stimulus ids of `source_study` to this study's, or only to `stimulus_id`.

        A rehearsal's copy has the annotation and the condition of its original.
        """
        stimuli = Stimulus.objects.filter(target__study=self)
        if stimulus_id is not None:
            stimuli = stimuli.filter(pk=stimulus_id)
        if not self.is_rehearsal:
            return {pk: pk for pk in stimuli.values_list("pk", flat=True)}
        originals = Stimulus.objects.filter(target__study=self.source_study_id)
        if stimulus_id is not None:
            originals = originals.filter(
                target__annotation__in=stimuli.values("target__annotation")
            )
        fields = ("pk", "target__annotation", "condition")
        copy_ids = {row[1:]: row[0] for row in stimuli.values_list(*fields)}
        return {
            row[0]: copy_ids[row[1:]]
            for row in originals.values_list(*fields)
            if row[1:] in copy_ids
        }


class Target(models.Model):
    class Role(models.TextChoices):
        MAIN = "main"
        PRACTICE = "practice"
        CATCH = "catch"

    study = models.ForeignKey(Study, models.CASCADE, related_name="targets")
    annotation = models.ForeignKey(Annotation, models.PROTECT, related_name="targets")
    role = models.CharField(max_length=20, choices=Role, default=Role.MAIN)
    category = models.CharField(max_length=200)
    size = models.PositiveSmallIntegerField(null=True, blank=True)
    box = models.JSONField(null=True, blank=True, help_text="x, y, width, height on the canvas.")
    dropped = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.category} {self.pk}"


class PendingTarget(models.Model):
    """A target's rendering request and its result. It exists until the study is built."""

    target = models.OneToOneField(Target, models.CASCADE, primary_key=True, related_name="+")
    conditions = models.JSONField()
    donors = models.JSONField(help_text="A photo's id for each kind of donor.")
    stimuli = models.JSONField(null=True, blank=True)

    def __str__(self) -> str:
        return f"pending target {self.pk}"


class Stimulus(models.Model):
    """A target under one condition."""

    target = models.ForeignKey(Target, models.CASCADE, related_name="stimuli")
    condition = models.CharField(max_length=100)
    frames = models.JSONField(help_text="The role, file and ms of each frame.")
    donor = models.ForeignKey(Photo, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        verbose_name_plural = "stimuli"
        constraints = (
            models.UniqueConstraint(fields=["target", "condition"], name="one_stimulus_per_cell"),
        )

    def __str__(self) -> str:
        return f"{self.target_id} {self.condition}"

    @property
    def timeline(self) -> Timeline:
        box = self.target.box
        return Timeline(tuple(Frame(**frame) for frame in self.frames), box and Box(*box))


class TrialList(models.Model):
    """One participant's trial order: practice first, then main and catch trials interleaved."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="trial_lists")
    number = models.PositiveIntegerField()
    stimulus_ids = models.JSONField()
    holder = models.OneToOneField(
        "Participant", models.SET_NULL, null=True, blank=True, related_name="held_list"
    )

    class Meta:
        constraints = (models.UniqueConstraint(fields=["study", "number"], name="numbered_lists"),)

    def __str__(self) -> str:
        return f"list {self.number}"
