from hashlib import sha256
from io import BytesIO

import numpy as np
import pytest
from django.core.files.storage import default_storage
from PIL import Image, ImageEnhance

from models_app.jobs.evaluation import check_evaluation_valid
from models_app.jobs.leakage import find_leaked_photos, list_study_photos
from models_app.jobs.planning import plan_model
from models_app.jobs.transfer import export_model, import_model
from models_app.models import Prediction
from models_app.observers.fingerprints import FingerprintIndex, compute_fingerprint
from models_app.trial_table import ModelTrialTableBuilder
from psychophysics import files
from psychophysics.errors import UserError
from tachisto.demo.scenes.dataset import draw_dataset
from tachisto.export.methods import build_methods_paragraph
from tachisto.reports.report import Report
from tests.models_app.small_models import CATEGORIES, plan_small_model, train_small_model
from tests.support.factories import make_dataset


def encode_jpeg(photo, quality=75, scale=1):
    file = BytesIO()
    size = round(photo.width * scale), round(photo.height * scale)
    photo.resize(size).save(file, "JPEG", quality=quality)
    return file.getvalue()


def find_matches(queries, indexed_photos):
    index = FingerprintIndex([compute_fingerprint(photo) for photo in indexed_photos])
    return sorted(index.find_matches([compute_fingerprint(photo) for photo in queries]))


@pytest.fixture
def resaved_dataset(study_dataset):
    """The photos of `study_dataset`, each resized and saved as JPEG under another name."""
    dataset = make_dataset("resaved", photos=12, categories=CATEGORIES)
    for photo in dataset.photos.all():
        data = encode_jpeg(Image.open(BytesIO(files.read_stored_file(photo.file))), scale=1.25)
        photo.file = files.store_file(data, dataset.directory, ".jpg")
        photo.sha256, photo.name = sha256(data).hexdigest(), f"{photo.pk}.jpg"
        photo.width, photo.height = 400, 300
        photo.save()
    return dataset


def test_a_model_trained_on_resaved_photos_is_rejected(study, resaved_dataset, training_dataset):
    with pytest.raises(UserError, match="trained on 7 of the photos that a1 shows"):
        check_evaluation_valid(plan_small_model("catnet", resaved_dataset), study)
    assert find_leaked_photos(plan_small_model("catnet", training_dataset), study) == []


def test_without_study_leaves_out_resaved_photos(study, resaved_dataset):
    model = plan_model("catnet", resaved_dataset, excluded_studies=[study])
    assert model.seen_photos.count() == 12 - list_study_photos(study).count() == 5
    assert find_leaked_photos(model, study) == []


def test_results_that_were_stored_with_a_leak_get_a_caveat(study, resaved_dataset):
    model = plan_small_model("catnet", resaved_dataset)
    for stimulus in study.get_main_stimuli():
        Prediction.objects.create(model=model, stimulus=stimulus, label="dog")
    expected = "trained on 7 of this study's photos"
    assert expected in build_methods_paragraph(ModelTrialTableBuilder(study))
    assert any(expected in note.text for note in Report(study).notes)


@pytest.mark.slow
def test_fingerprints_outlast_the_data_set_and_are_exported_with_the_model(study, resaved_dataset):
    model = train_small_model("vgg16", resaved_dataset, epochs=1)
    resaved_dataset.delete()
    model.refresh_from_db()
    contents = export_model(model)
    copy = import_model(contents["model.json"], contents["model.safetensors"])
    assert len(find_leaked_photos(model, study)) == len(find_leaked_photos(copy, study)) == 7


def test_a_photo_whose_file_is_missing_is_still_matched_by_its_hash(study, study_dataset):
    for photo in study_dataset.photos.all():
        default_storage.delete(photo.file)
    assert len(find_leaked_photos(plan_small_model("catnet", study_dataset), study)) == 7


def test_drawn_scenes_match_only_their_own_copies(tmp_path):
    draw_dataset(tmp_path, 24, seed=0)
    scenes = [Image.open(path) for path in sorted((tmp_path / "images").iterdir())]
    copies = [Image.open(BytesIO(encode_jpeg(scene, 50, 0.5))) for scene in scenes]
    assert find_matches(copies, scenes) == [(index, index) for index in range(24)]


def test_noise_and_blank_images_match_nothing():
    levels = np.random.default_rng(0).integers(0, 256, (4, 600, 600, 3), np.uint8)
    images = [*map(Image.fromarray, levels), Image.new("RGB", (50, 50), "white")]
    assert find_matches(images, images) == []


@pytest.mark.parametrize(
    "transform",
    [
        lambda photo: Image.open(BytesIO(encode_jpeg(photo, 50, 0.5))),
        lambda photo: photo.resize((224, 224)),
        lambda photo: photo.convert("L").convert("RGB"),
        lambda photo: ImageEnhance.Brightness(photo).enhance(0.9),
    ],
    ids=["jpeg", "squashed", "grey", "darker"],
)
def test_real_photos_match_only_their_own_copies(test_data, transform):
    paths = sorted((test_data / "coco" / "images").rglob("*.jpg"))[:40]
    photos = [Image.open(path).convert("RGB") for path in paths]
    assert find_matches(map(transform, photos), photos) == [(index, index) for index in range(40)]
