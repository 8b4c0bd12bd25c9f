import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from cortex import CortexClassifier, CortexError
from cortex.images import to_greyscale
from tests.cortex.shape_images import SMALL_PRESETS, generate_shapes

PIXELS = np.random.default_rng(0).choice(np.array([0, 90, 255], np.uint8), (24, 36))
UNUSUAL_IMAGES = [
    np.zeros((40, 40), np.uint8),
    np.full((40, 40), 0.5),
    np.ones((1, 1)),
    np.resize(PIXELS, (1, 5000)),
    np.resize(PIXELS, (5000, 2)),
    np.resize(PIXELS, (4000, 6000)),
    PIXELS * 1e30,
    PIXELS > 0,
    Image.new("RGBA", (9, 9)),
]


@pytest.mark.parametrize("preset", SMALL_PRESETS)
def test_unusual_images_can_be_fitted_and_predicted(preset):
    for images, labels in (
        generate_shapes(2),
        (UNUSUAL_IMAGES, range(len(UNUSUAL_IMAGES))),
        (UNUSUAL_IMAGES[:2], "ab"),
        (UNUSUAL_IMAGES[:1], "a"),
    ):
        model = CortexClassifier(SMALL_PRESETS[preset]).fit(images, labels)
        assert np.isfinite(model.transform(UNUSUAL_IMAGES)).all()
        assert_allclose(model.predict_proba(UNUSUAL_IMAGES).sum(axis=1), 1)


@pytest.mark.parametrize(
    "form",
    [
        PIXELS / 255,
        PIXELS.astype(np.uint16) * 257,
        (PIXELS.astype(np.int32) * 257 - 32768).astype(np.int16),
        PIXELS.astype(np.float16) * 200,
        PIXELS[..., None],
        PIXELS.tolist(),
        np.dstack([PIXELS] * 3),
        np.dstack([PIXELS / 255] * 3 + [np.ones(PIXELS.shape)]),
    ],
)
def test_an_array_of_any_type_is_the_same_image(form):
    assert_array_equal(to_greyscale(form), PIXELS)


@pytest.mark.parametrize(
    ("mode", "name"),
    [("RGB", "a.bmp"), ("P", "a.gif"), ("LA", "a.png"), ("CMYK", "a.tif"), ("F", "a.tif")],
)
def test_a_file_of_any_mode_is_the_same_image(mode, name, tmp_path):
    Image.fromarray(PIXELS).convert(mode).save(tmp_path / name)
    assert_array_equal(to_greyscale(tmp_path / name), PIXELS)


def test_a_16_bit_file_with_exif_rotation_is_the_same_image(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PIXELS).astype(np.uint16) * 16).save(tmp_path / "a.png", exif=exif)
    assert_array_equal(to_greyscale(tmp_path / "a.png"), PIXELS)


def test_transparency_is_white():
    assert_array_equal(to_greyscale(np.dstack([0 * PIXELS, 255 - PIXELS])), PIXELS)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.full((4, 4), np.nan), "NaN"),
        (np.array([[0, np.inf]]), "infinity"),
        (np.zeros((0, 4)), "Invalid image"),
        (np.zeros((3, 8, 8)), "Invalid image"),
        ([[1, 2], [3]], "Invalid image"),
        (None, "Invalid image"),
        (Image.new("L", (0, 3)), "no pixels"),
    ],
)
def test_an_invalid_image_is_rejected(image, message):
    with pytest.raises(CortexError, match=message):
        to_greyscale(image)


def test_a_truncated_or_oversized_file_is_named(tmp_path, monkeypatch):
    Image.fromarray(PIXELS).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:200])
    with pytest.raises(CortexError, match=r"cut\.png"):
        to_greyscale(tmp_path / "cut.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(CortexError, match=r"whole\.png.*exceeds limit"):
        to_greyscale(tmp_path / "whole.png")
