"""Build a model's training photos with the same code that renders stimuli."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from django.db.models import QuerySet
from PIL.Image import Image

from models_app.observers.base import TrainingExample, TrainingPhoto
from psychophysics import files
from psychophysics.models import Annotation, Photo
from psychophysics.stimuli.canvas import Canvas, Size, compute_photo_extent, map_box_to_canvas
from psychophysics.stimuli.frames import place_photo
from psychophysics.stimuli.photos import open_photo
from psychophysics.stimuli.silhouettes import render_silhouette
from psychophysics.stimuli.timeline import Box

CANVAS = Canvas()


def build_training_photos(annotation_query: QuerySet[Annotation]) -> list[TrainingPhoto]:
    """Group the annotations by photo. Images and segmentations load lazily, to save memory."""
    rows = annotation_query.select_related("photo").defer("segmentation").order_by("photo", "pk")
    return [
        TrainingPhoto(
            f"{photo.sha256} on {CANVAS.size}",
            tuple(_build_example(annotation, photo) for annotation in annotations),
            partial(_render_canvas, photo.file),
        )
        for photo, annotations in groupby(rows.iterator(), lambda row: row.photo)
    ]


def split_photos(
    photos: Sequence[TrainingPhoto], validation_fraction: float
) -> tuple[list[TrainingPhoto], list[TrainingPhoto]]:
    """Split `photos` into training and validation sets by content hash, identically for all models.

    A photo stays in training if a category would otherwise keep under half of its objects.
    """
    total_counts = Counter(example.category for photo in photos for example in photo.examples)
    validation_counts: Counter[str] = Counter()
    training, validation = [], []
    for photo in sorted(photos, key=lambda photo: photo.key):
        photo_counts = Counter(example.category for example in photo.examples)
        is_sampled = int(photo.key[:8], 16) < validation_fraction * 16**8
        if is_sampled and all(
            2 * (validation_counts[category] + count) <= total_counts[category]
            for category, count in photo_counts.items()
        ):
            validation_counts += photo_counts
            validation.append(photo)
        else:
            training.append(photo)
    return training, validation


def _render_canvas(file: str) -> Image:
    return place_photo(open_photo(files.read_stored_file(file)), CANVAS)


def _build_example(annotation: Annotation, photo: Photo) -> TrainingExample:
    size = photo.width, photo.height
    photo_box = annotation.x, annotation.y, annotation.width, annotation.height
    box = None if None in photo_box else map_box_to_canvas(photo_box, size, CANVAS)  # type: ignore[arg-type]
    render_silhouette = partial(
        _render_silhouette, annotation.pk, box or compute_photo_extent(size, CANVAS), size
    )
    return TrainingExample(annotation.category, box, render_silhouette)


def _render_silhouette(annotation_id: int, box: Box, photo_size: Size) -> Image:
    segmentation = Annotation.objects.values_list("segmentation", flat=True).get(pk=annotation_id)
    return render_silhouette(segmentation, box, photo_size, CANVAS)
