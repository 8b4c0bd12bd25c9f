"""Serializers for the API's query parameters and responses."""

from rest_framework import serializers

from psychophysics.models import Study

MAX_PAGE_SIZE = 100_000


class StudySerializer(serializers.ModelSerializer[Study]):
    dataset = serializers.CharField(source="dataset.name", allow_null=True)
    rehearsal_of = serializers.CharField(source="rehearsal_of.slug", allow_null=True)

    class Meta:
        model = Study
        fields = ("slug", "kind", "state", "dataset", "seed", "rehearsal_of", "created")


class ScoringQuery(serializers.Serializer[None]):
    strict = serializers.BooleanField(default=False, help_text="Accept only the category name.")
    include_excluded = serializers.BooleanField(
        default=False, help_text="Include excluded participants."
    )


class ReportQuery(ScoringQuery):
    pool_groups = serializers.BooleanField(default=False, help_text="Pool all participant groups.")


class TrialQuery(ScoringQuery):
    offset = serializers.IntegerField(default=0, min_value=0)
    limit = serializers.IntegerField(default=10_000, min_value=1, max_value=MAX_PAGE_SIZE)


class FileQuery(serializers.Serializer[None]):
    recruiter_ids = serializers.BooleanField(default=False, help_text="Include personal IDs.")
    no_frames = serializers.BooleanField(default=False, help_text="Omit frames from export.zip.")


class TrialRow(serializers.Serializer[None]):
    """A row of the trial table. codebook.csv describes each field; text is not escaped here."""

    observer = serializers.CharField()
    kind = serializers.CharField()
    observer_group = serializers.CharField()
    simulated = serializers.BooleanField()
    position = serializers.IntegerField()
    stimulus = serializers.CharField(allow_null=True)
    target = serializers.CharField(allow_null=True)
    category = serializers.CharField(allow_null=True)
    size = serializers.IntegerField(allow_null=True)
    condition = serializers.CharField()
    answer = serializers.CharField(allow_null=True)
    correct = serializers.BooleanField()
    rule = serializers.CharField()
    rt_ms = serializers.FloatField(allow_null=True)
    submit_ms = serializers.FloatField(allow_null=True)
    excluded = serializers.CharField()


class TrialPage(serializers.Serializer[None]):
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    results = TrialRow(many=True)


class File(serializers.Serializer[None]):
    name = serializers.CharField()
    url = serializers.URLField()
