import copy
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from cortex import PRESETS, CortexClassifier, CortexError, Window
from tests.cortex.shape_images import SHAPE_NAMES, SMALL_PRESETS, generate_shapes

TEST_IMAGES, TEST_LABELS = generate_shapes(8, seed=1)


@pytest.fixture(scope="module", params=SMALL_PRESETS)
def model(request):
    return CortexClassifier(SMALL_PRESETS[request.param]).fit(*generate_shapes(10))


def test_it_classifies_new_images(model):
    probabilities = model.predict_proba(TEST_IMAGES)
    assert model.classes_.tolist() == list(SHAPE_NAMES)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(TEST_IMAGES))
    assert model.score(TEST_IMAGES, TEST_LABELS) > 0.75


def test_the_default_at_full_size_classifies_real_objects(test_data):
    directories = [test_data / "human/stimuli/silhouette" / name for name in ("bottle", "chair")]
    files = [path for directory in directories for path in sorted(directory.iterdir())]
    labels = [path.parent.name for path in files]
    model = CortexClassifier().fit(files[::2], labels[::2])
    assert model.score(files[1::2], labels[1::2]) >= 0.8


def test_an_answer_does_not_depend_on_the_rest_of_the_batch(model):
    unbatched_signatures = np.vstack([model.transform([image]) for image in TEST_IMAGES[:10]])
    assert_allclose(unbatched_signatures, model.transform(TEST_IMAGES[:10]), atol=1e-6)


def test_threads_can_share_a_model(model):
    with ThreadPoolExecutor(3) as pool:
        rows = list(
            pool.map(model.transform, [TEST_IMAGES[:8], TEST_IMAGES[8:16], TEST_IMAGES[16:]])
        )
    assert_array_equal(np.vstack(rows), model.transform(TEST_IMAGES))


def test_another_seed_gives_another_model(model):
    other_model = clone(model).set_params(random_state=1).fit(*generate_shapes(10))
    assert not np.array_equal(other_model.transform(TEST_IMAGES), model.transform(TEST_IMAGES))


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_get_params_invariance",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_set_params",
    ],
)
def test_scikit_learns_checks_that_need_no_table_pass(check):
    getattr(estimator_checks, check)("CortexClassifier", CortexClassifier())


def test_it_works_inside_scikit_learn():
    classifier = CortexClassifier(SMALL_PRESETS["default"])
    assert is_classifier(classifier)
    with pytest.raises(NotFittedError):
        classifier.predict(TEST_IMAGES)
    assert cross_val_score(classifier, TEST_IMAGES, TEST_LABELS, cv=2).min() > 0.75
    assert (
        make_pipeline(classifier, RidgeClassifier())
        .fit(*generate_shapes(4))
        .score(TEST_IMAGES, TEST_LABELS)
        > 0.75
    )


def test_a_new_class_is_learnt_without_forgetting(model):
    updated_model = clone(model).partial_fit(*generate_shapes(10, SHAPE_NAMES[1:]))
    updated_model.partial_fit(*generate_shapes(10, SHAPE_NAMES[:1]))
    assert updated_model.classes_.tolist() == list(SHAPE_NAMES)
    for kind in SHAPE_NAMES:
        assert updated_model.score(*generate_shapes(8, [kind], seed=1)) > 0.6


def test_a_rejected_partial_fit_changes_nothing(model, tmp_path):
    expected = model.predict_proba(TEST_IMAGES)
    with pytest.raises(CortexError, match=r"missing\.png"):
        model.partial_fit([TEST_IMAGES[0], tmp_path / "missing.png"], ["new", "new"])
    with pytest.raises(CortexError, match="mix text and numbers"):
        model.partial_fit(TEST_IMAGES[:1], [7])
    assert_array_equal(model.predict_proba(TEST_IMAGES), expected)


def test_a_saved_model_answers_and_learns_as_the_original(model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    loaded_model, original = (
        CortexClassifier.load(tmp_path / "model.safetensors"),
        copy.deepcopy(model),
    )
    assert_array_equal(loaded_model.predict_proba(TEST_IMAGES), model.predict_proba(TEST_IMAGES))
    for classifier in loaded_model, original:
        classifier.partial_fit(TEST_IMAGES[:2], ["blob", "disc"])
    assert_array_equal(loaded_model.predict_proba(TEST_IMAGES), original.predict_proba(TEST_IMAGES))


def test_a_ridge_saved_without_its_signatures_rejects_partial_fit():
    arrays = (
        CortexClassifier(SMALL_PRESETS["default"]).fit(*generate_shapes(2)).to_arrays(memory=False)
    )
    with pytest.raises(CortexError, match="memory=False"):
        CortexClassifier.from_arrays(arrays).partial_fit(*generate_shapes(1))


def test_a_model_with_any_array_missing_or_truncated_is_rejected(model):
    arrays = model.to_arrays()
    for name, values in arrays.items():
        for corrupt_arrays in (
            arrays | {name: values[:-1]},
            {k: v for k, v in arrays.items() if k != name},
        ):
            with pytest.raises(CortexError, match="Not a valid cortex model"):
                CortexClassifier.from_arrays(corrupt_arrays)


def test_other_files_are_rejected(model, tmp_path):
    (tmp_path / "notes").write_text("not a model")
    with pytest.raises(CortexError, match="Cannot read"):
        CortexClassifier.load(tmp_path / "notes")
    with pytest.raises(CortexError, match="Cannot write"):
        model.save(tmp_path / "absent" / "model")
    header = np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8)
    with pytest.raises(CortexError, match="later release"):
        CortexClassifier.from_arrays({"header": header})


@pytest.mark.parametrize(
    ("images", "labels", "message"),
    [
        (TEST_IMAGES[0], ["a"], "list was expected"),
        (np.zeros((8, 8, 3)), range(8), "one colour image"),
        (TEST_IMAGES[:2], ["a"], "2 images and 1 labels"),
        ([], [], "0 images"),
        (TEST_IMAGES[:2], ["a", 1], "all text or all numbers"),
        (TEST_IMAGES[:2], [1, np.nan], "none missing"),
    ],
)
def test_invalid_arguments_are_named(images, labels, message):
    with pytest.raises(CortexError, match=message):
        CortexClassifier().fit(images, labels)


@pytest.mark.parametrize(
    "change",
    [
        {"sides_px": (250,)},
        {"sides_px": (28,)},
        {"windows": (Window(3, 1, 20, 8, 1, 1),)},
        {"windows": (Window(3, -1, 16, 8, 1, 1),)},
        {"windows": (Window(3, 1, 16, 10**6, 1, 1),)},
        {"winners": 0},
        {"features_per_image": 0},
        {"gabor": (0.5, 0, 0, 3)},
        {"softness": 0},
        {"map_field": "svm"},
    ],
)
def test_invalid_settings_are_rejected(change):
    with pytest.raises(CortexError):
        replace(PRESETS["default"], **change)


def test_every_layer_is_visualised(model):
    layers = model.inside(TEST_IMAGES[1])
    v2 = ["V2", "V2"] if model.preset.windows else ["V2HC", "V2LI", "V2C", "HAR"]
    assert [title.split(":")[0] for title in layers] == ["Retina", "V1S", "V1C", *v2]
    vertical = np.asarray(layers["V1S: simple cells"]["Vertical edges"].convert("L"))
    assert vertical[110:146].mean() > 2 * vertical[:, 110:146].mean()
    assert model.inside(np.zeros((1, 900))).keys() == layers.keys()
