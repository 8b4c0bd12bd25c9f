"""Data sets, their photos and their object annotations."""

from django.db import models

from psychophysics.models.ownership import Owned


class WholeDatasets(models.Manager["Dataset"]):
    """A manager that omits data sets while they are being imported or erased."""

    def get_queryset(self) -> models.QuerySet[Dataset]:
        return super().get_queryset().filter(is_hidden=False)


class Dataset(Owned):
    name = models.SlugField(unique=True)
    credit = models.TextField(blank=True, help_text="Source and terms, repeated in exports.")
    categories = models.JSONField(default=dict, editable=False, help_text="Objects per category.")
    notes = models.JSONField(default=dict, editable=False, help_text="What the import left out.")
    # Hidden while it is being imported, under a random name, or erased.
    is_hidden = models.BooleanField(default=False, editable=False)
    arriving_as = models.CharField(max_length=50, blank=True, editable=False)
    import_token = models.CharField(max_length=32, blank=True, editable=False)

    objects = WholeDatasets()
    with_hidden = models.Manager["Dataset"]()

    class Meta:
        verbose_name = "data set"

    def __str__(self) -> str:
        return self.name

    @property
    def directory(self) -> str:
        """The storage directory of its photos, which no other data set shares."""
        return f"photos/{self.pk}"

    @property
    def thumbnail_directory(self) -> str:
        return f"cache/thumbnails/{self.pk}"


class Photo(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="photos")
    name = models.CharField(max_length=500, help_text="The source file's name.")
    file = models.CharField(max_length=200, help_text="Its name in storage.")
    sha256 = models.CharField(max_length=64, db_index=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    licence = models.CharField(max_length=300, blank=True)
    source_url = models.CharField(max_length=1000, blank=True)

    def __str__(self) -> str:
        return self.name


class Annotation(models.Model):
    """An object's category and box, in upright pixel coordinates. No box means the whole photo."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="annotations")
    category = models.CharField(max_length=200)
    x = models.FloatField(null=True, blank=True)
    y = models.FloatField(null=True, blank=True)
    width = models.FloatField(null=True, blank=True)
    height = models.FloatField(null=True, blank=True)
    # As in COCO: a list of polygons, or compressed RLE.
    segmentation = models.JSONField(null=True, blank=True)
    is_crowd = models.BooleanField(default=False)
    condition = models.CharField(max_length=100, blank=True, help_text="From a manifest.")
    target_name = models.CharField(
        max_length=200,
        blank=True,
        default="",
        db_default="",
        help_text="From a manifest. Objects that share it are one target in several conditions.",
    )

    class Meta:
        indexes = (models.Index(fields=["target_name"], name="annotation_target_name"),)

    def __str__(self) -> str:
        return self.category
