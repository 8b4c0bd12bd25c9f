"""Additions to answer keys: synonyms, review decisions and label sources."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.signals import post_save
from django.dispatch import receiver

from psychophysics.models.studies import Study, Target


class Synonym(models.Model):
    """A word that is correct for every target of a category."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="synonyms")
    category = models.CharField(max_length=200)
    word = models.CharField(max_length=200)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["study", "category", "word"], name="synonym_once"),
        )

    def __str__(self) -> str:
        return f"{self.word} for {self.category}"


class Decision(models.Model):
    """A word accepted or rejected for one target. Undoing or replacing it sets `undone`."""

    target = models.ForeignKey(Target, models.CASCADE, related_name="decisions")
    word = models.TextField()
    accepted = models.BooleanField()
    made = models.DateTimeField(auto_now_add=True)
    made_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    undone = models.DateTimeField(null=True, blank=True)
    undone_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )

    def __str__(self) -> str:
        return f"{'accept' if self.accepted else 'reject'} {self.word}"


class LabelSource(models.Model):
    """A labelling study, `source`, whose labels enter the answer keys of `study`.

    It is stored, so that no change of sharing, ownership or accounts rescores a study.
    """

    study = models.ForeignKey(Study, models.CASCADE, related_name="label_sources")
    source = models.ForeignKey(Study, models.CASCADE, related_name="label_uses")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["study", "source"], name="label_source_once"),
        )

    def __str__(self) -> str:
        return f"labels of study {self.source_id} for study {self.study_id}"


@receiver(post_save, sender=Study)
def attach_default_label_sources(instance: Study, created: bool, raw: bool, **_: Any) -> None:
    """Link a new study with its owner's other studies of the same data set.

    Studies created on the command line have no owner, and are grouped with the superusers'.
    """
    if raw or not created or instance.dataset_id is None or instance.is_rehearsal:
        return
    owner_filter = models.Q(owner=instance.owner)
    if instance.owner is None:
        owner_filter |= models.Q(owner__is_superuser=True)
    elif instance.owner.is_superuser:
        owner_filter |= models.Q(owner=None)
    related_studies = Study.objects.filter(
        owner_filter, dataset=instance.dataset_id, rehearsal_of=None
    )
    LabelSource.objects.bulk_create(
        LabelSource(study=study, source=source)
        for related_study in related_studies.exclude(pk=instance.pk)
        for study, source in ((instance, related_study), (related_study, instance))
        if source.is_labelling
    )
