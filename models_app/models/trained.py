"""Trained models, their training photos and their predictions."""

from typing import Any, Self
from uuid import uuid4

from django.db import models

from psychophysics.models import Dataset, Stimulus, Study
from psychophysics.models.ownership import Owned


class TrainedModel(Owned):
    name = models.CharField(max_length=200, unique=True, help_text="What results call it.")
    kind = models.CharField(max_length=200, help_text="What `train` calls it, such as catnet.")
    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    is_ready = models.BooleanField("ready", default=False)
    dataset = models.ForeignKey(
        Dataset,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="trained_models",
        verbose_name="data set",
    )
    seed = models.PositiveIntegerField(default=0)
    settings = models.JSONField(default=dict)
    categories = models.JSONField(default=list, help_text="Empty if it may answer anything.")
    curves = models.JSONField(default=list, help_text="Loss and validation accuracy by epoch.")
    provenance = models.JSONField(default=dict, help_text="Its data, hardware and libraries.")
    caveat = models.CharField(max_length=300, blank=True, help_text="Shown beside its results.")
    # Its weights are erased, and the row only describes predictions in other owners' studies.
    is_deleted = models.BooleanField(default=False, editable=False)

    is_new = False  # whether this instance created the row

    class Meta:
        verbose_name = "model"

    def __str__(self) -> str:
        return self.name

    @classmethod
    def filter_visible_to(cls, user: Any) -> models.QuerySet[Self]:
        return super().filter_visible_to(user).filter(is_deleted=False)

    @classmethod
    def list_evaluated_on(cls, study: Study) -> models.QuerySet[TrainedModel]:
        """Return the models with predictions for `study`, or for a rehearsal's source study."""
        predictions = Prediction.objects.filter(stimulus__target__study=study.source_study_id)
        model_ids = predictions.values("model")
        return cls.objects.filter(pk__in=model_ids).select_related("dataset").order_by("pk")

    @property
    def validation_accuracy(self) -> float | None:
        return self.curves[-1]["validation_accuracy"] if self.curves else None

    def get_storage_path(self, name: str) -> str:
        """Return the storage path of this model's file `name`."""
        return f"models/{self.uuid}/{name}"


class SeenPhoto(models.Model):
    """A photo that a model was trained or validated on, identified by its content hash."""

    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="seen_photos")
    sha256 = models.CharField(max_length=64)
    fingerprint = models.TextField(blank=True, default="", help_text="Finds its near-duplicates.")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["model", "sha256"], name="seen_once"),)

    def __str__(self) -> str:
        return self.sha256


class Prediction(models.Model):
    """A model's output for a main stimulus. `AnswerRanker` derives the answer from it."""

    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="predictions")
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, related_name="predictions")
    label = models.CharField(max_length=200)
    probabilities = models.JSONField(default=dict, help_text="By category.")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["model", "stimulus"], name="one_prediction_each"),
        )

    def __str__(self) -> str:
        return self.label


class Inspection(models.Model):
    """Visualisations of a model's internal activations for one stimulus."""

    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="inspections")
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, related_name="inspections")
    panels = models.JSONField()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["model", "stimulus"], name="one_inspection_each"),
        )

    def __str__(self) -> str:
        return f"inside model {self.model_id} on stimulus {self.stimulus_id}"
