"""Small files to import. Each photo is green with one red object, so a box can be checked."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from django.core.files.storage import default_storage
from PIL import Image

from psychophysics import files
from psychophysics.models import Annotation, Dataset, Photo
from psychophysics.stimuli.photos import open_photo

SIZE = (96, 64)
BOX = [8, 16, 32, 24]
POLYGON = [8, 16, 40, 16, 40, 40, 8, 40]


def make_scene(size=SIZE, shade=0):
    image = Image.new("RGB", size, (0, 160, shade))
    image.paste((255, 0, 0), (8, 16, 40, 40))
    return image


def encode_image(image=None, kind="JPEG", **options):
    buffer = BytesIO()
    (image or make_scene()).save(buffer, kind, **options)
    return buffer.getvalue()


def write_files(directory, contents):
    for name, data in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    return directory


def make_zip(contents):
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def make_coco(names, size=SIZE, **changes):
    """Return a COCO document with one cup on each photo."""
    return {
        "images": [
            {"id": index, "file_name": name, "width": size[0], "height": size[1]}
            for index, name in enumerate(names)
        ],
        "annotations": [
            {"image_id": index, "category_id": 1, "bbox": BOX, "segmentation": [POLYGON]} | changes
            for index in range(len(names))
        ],
        "categories": [{"id": 1, "name": "cup"}],
    }


def write_coco(directory, coco_document, photos):
    write_files(directory / "images", photos)
    (directory / "coco.json").write_text(json.dumps(coco_document))
    return directory / "coco.json", directory / "images"


def get_red_mask(photo):
    pixels = np.asarray(open_photo(files.read_stored_file(photo.file))).astype(int)
    assert pixels.shape[:2] == (photo.height, photo.width)
    return pixels[..., 0] > pixels[..., 1]


def get_box(annotation):
    return [annotation.x, annotation.y, annotation.width, annotation.height]


def list_stored_files(directory):
    try:
        return default_storage.listdir(directory)[1]
    except FileNotFoundError:
        return []


def is_nothing_imported():
    return not any(
        rows.exists() for rows in (Dataset.with_hidden, Photo.objects, Annotation.objects)
    )
