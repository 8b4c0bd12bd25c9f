import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torchvision.models.vgg import make_layers

from models_app.observers.backbones.fast_vgg.patches import PatchLayers
from models_app.observers.backbones.networks import FrozenVgg16, create_backbone
from models_app.observers.config import VGG16
from models_app.observers.transforms import GREY

COLOUR = torch.tensor([0.1, 0.2, 0.4])
SLICES = st.lists(st.integers(0, 45), min_size=2, max_size=2).map(lambda ends: slice(*sorted(ends)))


@pytest.fixture(scope="module")
def layers():
    """Narrow layers of each kind: direct, large tiles, pooling and small tiles."""
    torch.manual_seed(0)
    return make_layers([16, 16, "M", 16, "M", 260]).requires_grad_(False)


@given(st.integers(1, 2), st.integers(4, 45), st.integers(4, 45), SLICES, SLICES)
def test_any_patch_of_any_image_gives_the_direct_result(
    layers, image_count, rows, columns, row_slice, column_slice
):
    pixels = COLOUR.repeat(image_count, rows, columns, 1)
    pixels[:, row_slice, column_slice].normal_(generator=torch.Generator().manual_seed(0))
    expected = layers(pixels.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    (actual,) = PatchLayers(layers, COLOUR)(pixels, step_indices=[-1])
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("side", [20, 200])
def test_the_fast_vgg16_is_vgg16(side):
    image = Image.new("RGB", (120, 96), GREY)
    image.paste(Image.effect_mandelbrot((side, side), (-2, -1.5, 1, 1.5), 30), (9, 5))
    backbone = create_backbone(VGG16, True, torch.float32, FrozenVgg16).cpu()
    pixels = backbone.preprocess_images([image])
    conv5_3, conv5_1 = backbone.features(pixels), backbone.features[:26](pixels)
    expected = torch.cat([conv5_3, conv5_1], 1).permute(0, 2, 3, 1)
    assert expected.max() > 1
    torch.testing.assert_close(backbone(pixels), expected, atol=1e-3, rtol=0)
