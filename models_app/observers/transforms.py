"""A stream's input transforms: the whole frame, the target's crop, or a foveated image."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from PIL import Image, ImageChops

from psychophysics.stimuli.timeline import Box

Colour = tuple[int, int, int]

GREY: Colour = (128, 128, 128)
JPEG_TOLERANCE = 12  # maximum compression error in the padding next to an edge, in 8-bit levels
HALF_ACUITY_DEGREES = 2.3  # E2: the eccentricity at which acuity has halved
PYRAMID_LEVELS = 6


def get_target_box(image: Image.Image, box: Box | None, padding_colour: Colour = GREY) -> Box:
    """Return `box`, or for a whole-image stimulus the photo's extent without the padding."""
    if box:
        return box
    difference = ImageChops.difference(image, Image.new("RGB", image.size, padding_colour))
    extent = difference.point(lambda level: 255 * (level > JPEG_TOLERANCE)).getbbox()
    left, top, right, bottom = extent or (0, 0, *image.size)
    return Box(left, top, right - left, bottom - top)


def crop_to_box(image: Image.Image, box: Box) -> Image.Image:
    return image.crop((box.x, box.y, box.x + max(box.width, 1), box.y + max(box.height, 1)))


def normalise_box(size: tuple[int, int], box: Box | None) -> tuple[float, float, float, float]:
    """Return the centre, width and height of `box` as fractions of the frame's `size`."""
    if box is None:
        return 0.5, 0.5, 1, 1
    width, height = max(box.width, 1) / size[0], max(box.height, 1) / size[1]
    return box.x / size[0] + width / 2, box.y / size[1] + height / 2, width, height


@dataclass(frozen=True)
class InputTransform:
    """Maps a frame to a stream's input. Its field values are part of the feature cache's key."""

    kind: Literal["frame", "crop", "retina"]
    size: tuple[int, int]
    frame_degrees: float | None = None
    acuity_cpd: float | None = None

    @property
    def is_target_centred(self) -> bool:
        return self.kind != "frame"

    def apply(
        self, image: Image.Image, box: Box | None, padding_colour: Colour = GREY
    ) -> Image.Image:
        px_per_degree = image.width / (self.frame_degrees or 1)
        if self.kind == "retina":
            return _apply_foveation(
                image, get_target_box(image, box, padding_colour), self.size, px_per_degree
            )
        if self.kind == "crop" or box is None:
            image = crop_to_box(image, get_target_box(image, box, padding_colour))
        if self.acuity_cpd:
            scale = 2 * self.acuity_cpd / px_per_degree  # two samples to a cycle
            width, height = (max(1, round(side * scale)) for side in image.size)
            if scale < 1 and width * height < self.size[0] * self.size[1]:
                image = image.resize((width, height), Image.Resampling.BICUBIC)
        return image.resize(self.size, Image.Resampling.BICUBIC, reducing_gap=2)


def _apply_foveation(
    image: Image.Image, box: Box, size: tuple[int, int], px_per_degree: float
) -> Image.Image:
    """Resample around the target with cortical magnification M(e) ∝ 1 / (1 + e / E2).

    So the radius r, 1 at the output's edge, shows eccentricity E2 (exp(k r) − 1), where k makes
    that edge half a canvas away. Each sample is read from the level of a Gaussian pyramid that
    matches the spacing of its neighbours.
    """
    e2_px = HALF_ACUITY_DEGREES * px_per_degree
    k = np.log1p(image.width / 2 / e2_px)
    u, v = np.meshgrid(*((np.arange(side) + 0.5) / side * 2 - 1 for side in size))
    radius = np.maximum(np.hypot(u, v), 1e-6)
    radial_scale = e2_px * np.expm1(k * radius) / radius
    x = (box.x + box.width / 2 - 0.5 + u * radial_scale).astype(np.float32)
    y = (box.y + box.height / 2 - 0.5 + v * radial_scale).astype(np.float32)
    spacing_px = e2_px * k * np.exp(k * radius) * 2 / size[0]
    sample_levels = np.clip(np.log2(spacing_px) - 0.5, 0, PYRAMID_LEVELS - 1)
    pyramid_image, output = np.asarray(image), np.zeros((*x.shape, 3))
    for level in range(PYRAMID_LEVELS):
        samples = cv2.remap(
            pyramid_image, x / 2**level, y / 2**level, cv2.INTER_LINEAR, borderValue=GREY
        )
        output += np.maximum(0, 1 - np.abs(sample_levels - level))[..., None] * samples
        pyramid_image = cv2.pyrDown(pyramid_image)
    return Image.fromarray(output.round().astype(np.uint8))
