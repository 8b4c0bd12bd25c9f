"""Vector drawings and their anti-aliased rasterisation.

Points are complex numbers, x + yj, with y pointing down. A path is a string of `x,y` vertices and
`~x,y` control points of quadratic Bézier curves, as in a TrueType font. A colour with an alpha
channel (`#rrggbbaa`) only tints the pixels below it, and never extends the object's mask.
"""

import cmath
import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

Points = NDArray[np.complex128]

SHADOW_TINT = "#10183026"
HIGHLIGHT_TINT = "#ffffff55"
NEAR_BLACK = "#2a2d3a"
WHITE = "#fbfaf6"

_CIRCLE = np.exp(np.linspace(0, 2j * np.pi, 49))
_QUARTER_ARCS = np.stack([_CIRCLE[start : start + 13 : 2] for start in (0, 12, 24, 36)])
_BEZIER_STEPS = np.linspace(0, 1, 9)


def mix_colours(start_colour: str, end_colour: str, fraction: float) -> str:
    """Interpolate linearly in RGB from `start_colour` (`fraction` 0) to `end_colour` (1)."""
    channels = zip(ImageColor.getrgb(start_colour), ImageColor.getrgb(end_colour), strict=True)
    return "#" + "".join(
        f"{round(start_value + (end_value - start_value) * fraction):02x}"
        for start_value, end_value in channels
    )


def darken_colour(colour: str, fraction: float = 0.25) -> str:
    return mix_colours(colour, "#1c1830", fraction)


def lighten_colour(colour: str, fraction: float = 0.3) -> str:
    return mix_colours(colour, "#ffffff", fraction)


@lru_cache(maxsize=1024)
def _parse_path(path: str) -> Points:
    tokens = path.split()
    is_control_point = [token.startswith("~") for token in tokens]
    points = [complex(*map(float, token.lstrip("~").split(","))) for token in tokens]
    vertices: list[complex] = []
    for index, point in enumerate(points):
        if not is_control_point[index]:
            vertices.append(point)
            continue
        start, end = (
            (point + points[neighbour_index]) / 2
            if is_control_point[neighbour_index]
            else points[neighbour_index]
            for neighbour_index in (index - 1, (index + 1) % len(points))
        )
        vertices.extend(
            point + (start - point) * (1 - _BEZIER_STEPS) ** 2 + (end - point) * _BEZIER_STEPS**2
        )
    return np.array(vertices)


@dataclass(frozen=True)
class Primitive:
    """A filled polygon or, if `width` is not 0, a polyline with round caps."""

    colour: str
    points: Points
    width: float = 0

    @property
    def is_tint(self) -> bool:
        return len(self.colour) == len("#rrggbbaa")

    def rasterise(
        self, image_draw: ImageDraw.ImageDraw, fill_colour: str, origin: complex, factor: complex
    ) -> None:
        points = origin + self.points * factor
        coordinates = points.view(np.float64).tolist()
        if not self.width:
            image_draw.polygon(coordinates, fill=fill_colour)
            return
        width = max(1, round(self.width * abs(factor)))
        image_draw.line(coordinates, fill=fill_colour, width=width)
        if width > 3 and not self.is_tint:  # Round joints would tint the same pixel twice.
            for point in points.tolist():
                image_draw.circle((point.real, point.imag), (width - 1) / 2, fill=fill_colour)


@dataclass(frozen=True)
class Sketch:
    """Primitives in drawing order, back to front, and the current coordinate transform."""

    primitives: list[Primitive] = field(default_factory=list)
    origin: complex = 0j
    factor: complex = 1 + 0j

    def transform(self, x: float, y: float, scale: float = 1, degrees: float = 0) -> Sketch:
        """Return a view of this sketch with translated, scaled and clockwise-rotated axes."""
        factor = self.factor * cmath.rect(scale, math.radians(degrees))
        return Sketch(self.primitives, self.origin + complex(x, y) * self.factor, factor)

    def _add_primitive(self, colour: str, points: Points, width: float = 0) -> None:
        transformed_points = self.origin + points * self.factor
        self.primitives.append(Primitive(colour, transformed_points, width * abs(self.factor)))

    def draw_shape(self, colour: str, path: str) -> None:
        self._add_primitive(colour, _parse_path(path))

    def draw_line(self, colour: str, width: float, path: str) -> None:
        self._add_primitive(colour, _parse_path(path), width)

    def draw_ellipse(
        self, colour: str, x: float, y: float, radius: float, aspect_ratio: float = 1
    ) -> None:
        self._add_primitive(
            colour, complex(x, y) + radius * (_CIRCLE.real + 1j * aspect_ratio * _CIRCLE.imag)
        )

    def draw_ring(self, colour: str, x: float, y: float, radius: float, width: float) -> None:
        outer_points, inner_points = (
            _CIRCLE * (radius + width / 2),
            _CIRCLE[::-1] * (radius - width / 2),
        )
        self._add_primitive(colour, complex(x, y) + np.concatenate([outer_points, inner_points]))

    def draw_box(
        self, colour: str, x: float, y: float, width: float, height: float, radius: float = 0
    ) -> None:
        inner_width, inner_height = width - 2 * radius, (height - 2 * radius) * 1j
        corners = complex(x + radius, y + radius) + np.array(
            [inner_width + inner_height, inner_height, 0, inner_width]
        )
        self._add_primitive(
            colour, (corners[:, None] + radius * _QUARTER_ARCS).ravel() if radius else corners
        )

    def draw_gradient(
        self, top_colour: str, bottom_colour: str, x: float, y: float, width: float, height: float
    ) -> None:
        """Draw a rectangle with a vertical gradient from `top_colour` to `bottom_colour`."""
        strip_count = max(2, round(height / 8))
        for strip_index in range(strip_count):
            colour = mix_colours(top_colour, bottom_colour, strip_index / (strip_count - 1))
            self.draw_box(
                colour, x, y + height * strip_index / strip_count, width, height / strip_count
            )

    def render_image(self, size: tuple[int, int]) -> Image.Image:
        """Render an RGB image of `size`, at one pixel per unit."""
        image = Image.new("RGB", (size[0] * 2, size[1] * 2))
        image_draw = ImageDraw.Draw(image, "RGBA")
        for primitive in self.primitives:
            primitive.rasterise(image_draw, primitive.colour, 0, 2)
        return image.reduce(2)

    def render_sprite(self, size_px: float, degrees: float = 0) -> Image.Image:
        """Render a cropped RGBA image whose √(width * height) is about `size_px`."""
        rotation = cmath.rect(1, math.radians(degrees))
        bounding_points = np.concatenate(
            [
                primitive.points * rotation + corner * primitive.width / 2
                for primitive in self.primitives
                if not primitive.is_tint
                for corner in (1 + 1j, -1 - 1j)
            ]
        )
        width, height = np.ptp(bounding_points.real), np.ptp(bounding_points.imag)
        oversampling = max(3, round(200 / size_px))
        scale = size_px / math.sqrt(width * height)
        size = (round(width * scale) * oversampling, round(height * scale) * oversampling)
        scale *= oversampling
        origin = -complex(bounding_points.real.min(), bounding_points.imag.min()) * scale
        image, mask = Image.new("RGB", size), Image.new("L", size)
        colour_draw, mask_draw = ImageDraw.Draw(image, "RGBA"), ImageDraw.Draw(mask)
        for primitive in self.primitives:
            primitive.rasterise(colour_draw, primitive.colour, origin, rotation * scale)
            if not primitive.is_tint:
                primitive.rasterise(mask_draw, "white", origin, rotation * scale)
        image.putalpha(mask)
        return image.reduce(oversampling)
