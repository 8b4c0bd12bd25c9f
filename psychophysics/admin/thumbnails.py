"""Thumbnails for the admin's galleries."""

from io import BytesIO
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from psychophysics import files
from psychophysics.models import Dataset, Photo, Stimulus, Study

if TYPE_CHECKING:
    from PIL.Image import Image

THUMBNAIL_SIDE_PX = 320
CLOSE_UP_MARGIN = 1.6
# Each URL ends in part of its image's hash, so the response is immutable.
RESPONSE_HEADERS = {
    "Content-Type": "image/jpeg",
    "Cache-Control": "private, max-age=31536000, immutable",
}


def serve_photo_thumbnail(request: HttpRequest, photo_id: int) -> HttpResponse:
    """Return a photo's thumbnail, cached in storage because decoding a camera photo is slow."""
    from psychophysics.stimuli.photos import open_photo

    photos = Photo.objects.filter(dataset__in=Dataset.filter_visible_to(request.user))
    photo = get_object_or_404(photos.select_related("dataset"), pk=photo_id)
    thumbnail_name = f"{photo.dataset.thumbnail_directory}/{photo.sha256}.jpg"
    if not default_storage.exists(thumbnail_name):
        default_storage.save(
            thumbnail_name,
            ContentFile(_encode_thumbnail(open_photo(files.read_stored_file(photo.file)))),
        )
    return HttpResponse(files.read_stored_file(thumbnail_name), headers=RESPONSE_HEADERS)


def get_frame_thumbnail_url(study: Study, stimulus: Stimulus, frame_index: int) -> str:
    url = reverse("study-thumbnail", args=[study.slug, stimulus.pk])
    return f"{url}?frame={frame_index}&v={stimulus.frames[frame_index]['file'][-16:-4]}"


def serve_frame_thumbnail(request: HttpRequest, slug: str, stimulus_id: int) -> HttpResponse:
    """Return a thumbnail of frame `?frame`, cropped around the target if `?close` is given."""
    from PIL.Image import open as open_image

    study = get_object_or_404(Study.filter_visible_to(request.user), slug=slug)
    stimuli = Stimulus.objects.filter(target__study=study).select_related("target")
    timeline = get_object_or_404(stimuli, pk=stimulus_id).timeline
    files_by_index = {
        str(index): frame.file for index, frame in enumerate(timeline.frames) if frame.file
    }
    file = files_by_index.get(request.GET.get("frame", ""), next(iter(files_by_index.values())))
    image: Image = open_image(BytesIO(files.read_stored_file(file)))
    if "close" in request.GET and (box := timeline.box):
        side_px = min(round(CLOSE_UP_MARGIN * max(box.width, box.height, 8)), max(image.size))
        width, height = min(side_px, image.width), min(side_px, image.height)
        left = min(max(box.x + (box.width - width) // 2, 0), image.width - width)
        top = min(max(box.y + (box.height - height) // 2, 0), image.height - height)
        image = image.crop((left, top, left + width, top + height))
    return HttpResponse(_encode_thumbnail(image), headers=RESPONSE_HEADERS)


def _encode_thumbnail(image: Image) -> bytes:
    # With reducing_gap=1, a JPEG is decoded at the smallest sufficient scale.
    image.thumbnail((THUMBNAIL_SIDE_PX, THUMBNAIL_SIDE_PX), reducing_gap=1)
    buffer = BytesIO()
    image.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
