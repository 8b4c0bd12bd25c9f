"""Render a frame from its `show` name and parameters."""

from collections.abc import Mapping
from typing import Any

from PIL import Image

from psychophysics.errors import UserError
from psychophysics.stimuli.frames import draw_box_outline
from psychophysics.stimuli.repertoire import get_manipulation
from psychophysics.stimuli.scene import Scene


def render_frame_image(
    scene: Scene, show: str, parameters: Mapping[str, Any], outline: bool
) -> Image.Image | None:
    """Return the frame as it is displayed, or None if the target does not allow `show`."""
    manipulation = get_manipulation(show)
    image = manipulation.draw(scene, **dict(manipulation.parameters(**parameters)))
    if image is None:
        return None
    if not isinstance(image, Image.Image) or image.size != scene.canvas.size:
        raise UserError(
            f"The function for {show!r} must return None or a Pillow image of the canvas's "
            f"size, {scene.canvas.width} × {scene.canvas.height}."
        )
    if image.mode != "RGB":
        image = image.convert("RGB")
    return (
        draw_box_outline(image, scene.target, scene.canvas) if outline and scene.target else image
    )
