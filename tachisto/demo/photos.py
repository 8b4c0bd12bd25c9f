"""The demo's stimulus and training data sets."""

from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from django.contrib.auth.models import User
from django.utils.text import slugify

from psychophysics.datasets.coco import ImportCoco
from psychophysics.jobs.terminal import run_in_terminal
from psychophysics.models import Dataset
from tachisto.demo.registry import choose_free_name, find_demo_row, register_demo_row


def get_or_create_synthetic_dataset(name: str, photo_count: int, seed: int, owner: User) -> Dataset:
    from tachisto.demo.scenes import draw_dataset

    if dataset := find_demo_row(Dataset, name):
        return dataset
    with TemporaryDirectory() as directory:
        coco_path = draw_dataset(Path(directory), photo_count, seed)
        return _import_dataset(coco_path, coco_path.parent / "images", name, owner)[0]


def get_or_import_coco_dataset(coco_path: Path, image_directory: Path, owner: User) -> Dataset:
    """Return the data set for `coco_path` and `image_directory`, importing it on first use."""
    path_hash = sha256(repr((coco_path.resolve(), image_directory.resolve())).encode()).hexdigest()[
        :4
    ]
    name = f"demo-{slugify(coco_path.stem)[:24]}-{path_hash}"
    if dataset := find_demo_row(Dataset, name):
        return dataset
    dataset, summary = _import_dataset(coco_path, image_directory, name, owner)
    print(summary, flush=True)
    return dataset


def _import_dataset(
    coco_path: Path, image_directory: Path, key: str, owner: User
) -> tuple[Dataset, str]:
    """Import as `key`, with a suffix if that is in use. Return the data set and its summary."""
    name = choose_free_name(key, lambda name: Dataset.objects.filter(name=name))
    job_definition = ImportCoco(
        file=str(coco_path), images=str(image_directory), name=name, owner_id=owner.pk
    )
    run_in_terminal(job_definition)
    dataset = Dataset.objects.get(import_token=job_definition.token)
    register_demo_row(dataset, key)
    return dataset, str(job_definition.get_summary())
