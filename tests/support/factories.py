"""Factories for small datasets and studies. They need the `db` fixture."""

import tomllib
from collections import Counter
from functools import cache
from hashlib import sha256
from io import BytesIO

import numpy as np
import tomli_w
from PIL import Image, ImageDraw

from psychophysics.building.studies import BuildStudy, plan_study
from psychophysics.datasets.coco import ImportCoco
from psychophysics.designs.loader import BUILT_IN_DESIGNS
from psychophysics.files import store_file
from psychophysics.models import Annotation, Dataset, Photo

CATEGORIES = ("dog", "banana", "clock", "bicycle", "bottle", "chair", "horse", "umbrella")
PHOTO_SIZE = (320, 240)
DISC_SIDES_PX = {1: 6, 2: 16, 4: 32, 8: 64}
# A quarter of the real canvas, and of the real sizes.
SMALL_DESIGN_SECTIONS = {
    "canvas": {"width": 320, "height": 256},
    "targets": {"size_px": {"1": [4, 8], "2": [14, 18], "4": [28, 36], "8": [56, 72]}},
    "lists": {"practice": 1, "catch": 1},
}


@cache
def _draw_photo(index, seed, category_index):
    """Return a PNG of smooth colours with one disc of each size, and the discs' boxes."""
    random = np.random.default_rng([seed, index])
    colours = random.integers(0, 256, (6, 8, 3), np.uint8)
    photo = Image.fromarray(colours).resize(PHOTO_SIZE, Image.Resampling.BICUBIC)
    boxes = []
    for column, side_px in zip(random.permutation(4), DISC_SIDES_PX.values(), strict=True):
        x = int(80 * column + random.integers(80 - side_px))
        y = int(random.integers(PHOTO_SIZE[1] - side_px))
        fill = f"hsv({category_index * 137 % 360}, 100%, 100%)"
        ImageDraw.Draw(photo).ellipse((x, y, x + side_px - 1, y + side_px - 1), fill, "black")
        boxes.append((x, y, side_px))
    file = BytesIO()
    photo.save(file, "PNG", compress_level=1)
    return file.getvalue(), boxes


def make_dataset(
    name="generated", photos=24, categories=CATEGORIES, boxes=True, seed=0, owner=None
):
    """Create a dataset in which each photo has one category at every size, drawn from `seed`."""
    dataset = Dataset.objects.create(name=name, owner=owner)
    annotations = []
    for index in range(photos):
        category = categories[index % len(categories)]
        data, discs = _draw_photo(index, seed, index % len(categories))
        photo = Photo.objects.create(
            dataset=dataset,
            name=f"photo-{index:03}.png",
            file=store_file(data, dataset.directory, ".png"),
            sha256=sha256(data).hexdigest(),
            width=PHOTO_SIZE[0],
            height=PHOTO_SIZE[1],
        )
        for x, y, side_px in discs if boxes else ():
            angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
            outline = np.c_[
                x + side_px * (1 + np.cos(angles)) / 2, y + side_px * (1 + np.sin(angles)) / 2
            ]
            box_fields = {"x": x, "y": y, "width": side_px, "height": side_px}
            polygons = [outline.ravel().tolist()]
            annotations.append(
                Annotation(photo=photo, category=category, segmentation=polygons, **box_fields)
            )
        if not boxes:
            annotations.append(Annotation(photo=photo, category=category))
    Annotation.objects.bulk_create(annotations)
    dataset.categories = dict(Counter(annotation.category for annotation in annotations))
    dataset.save()
    return dataset


def make_design_toml(design="A1", **sections):
    """Return the TOML of `design` (a name or TOML) on the small canvas, updated by `sections`."""
    keys = {"extends": design} if design in BUILT_IN_DESIGNS else tomllib.loads(design)
    for name, section in SMALL_DESIGN_SECTIONS.items():
        keys[name] = section | keys.get(name, {})
    for name, value in sections.items():
        keys[name] = keys.get(name, {}) | value if isinstance(value, dict) else value
    return tomli_w.dumps(keys)


def run_job_inline(job_definition):
    """Run a job's steps in this thread, so that they see the test's transaction."""
    while step_ids := job_definition.list_pending_steps():
        for step_id in step_ids:
            job_definition.run_step(step_id, lambda fraction, note: None)


def run_import_job(job_definition):
    job_definition.run_step("photos", lambda fraction, note: None)
    return job_definition.get_summary()


def import_coco(file, images, name, owner=None):
    owner_id = owner and owner.pk
    return run_import_job(
        ImportCoco(file=str(file), images=str(images), name=name, owner_id=owner_id)
    )


def make_study(design="A1", slug=None, targets=8, seed=0, dataset=None, owner=None, **sections):
    """Build a study in the state DRAFT, such as `make_study("C1", lists={"catch": 0})`.

    Studies share one dataset unless `dataset` is given, so `make_study("labelling")` labels the
    targets of earlier studies. Each list has one practice and one catch trial.
    """
    dataset = dataset or Dataset.objects.filter(name="generated").first()
    dataset = dataset or make_dataset(photos=max(24, 2 * (targets or 0)), owner=owner)
    slug = slug or (design.lower() if design in BUILT_IN_DESIGNS else "own")
    study = plan_study(make_design_toml(design, **sections), dataset, slug, targets, seed, owner)
    run_job_inline(BuildStudy(study.pk))
    study.refresh_from_db()
    return study
