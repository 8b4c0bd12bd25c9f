"""The geometry of context windows and jigsaws, which determines the targets that allow them."""

from math import sqrt

from psychophysics.stimuli.timeline import Box


def compute_context_window(box: Box, extent: Box, ratio: float) -> Box | None:
    """Return the window that adds `ratio` times the area of `box`, or None if it cannot fit.

    The window has the box's aspect ratio. It is centred on the box, then shifted into `extent`.
    """
    area = (ratio + 1) * box.width * box.height
    # The short side is rounded first. The long side then matches the area, in finer steps.
    short_side_px = round(min(box.width, box.height) * sqrt(ratio + 1))
    if round(area / short_side_px) < max(box.width, box.height):
        short_side_px -= 1
    long_side_px = round(area / short_side_px)
    width, height = (
        (short_side_px, long_side_px) if box.width <= box.height else (long_side_px, short_side_px)
    )
    if width > extent.width or height > extent.height:
        return None
    x = min(max(box.x - (width - box.width) // 2, extent.x), extent.x + extent.width - width)
    y = min(max(box.y - (height - box.height) // 2, extent.y), extent.y + extent.height - height)
    return Box(x, y, width, height)


def list_movable_tiles(box: Box | None, extent: Box, grid: int) -> list[Box] | None:
    """Return the tiles of a `grid` × `grid` jigsaw, except the one that contains `box`.

    Return None if `box` overlaps several tiles. Tiles have equal sizes, so up to `grid` − 1 pixels
    at the right and bottom edges belong to no tile.
    """
    width, height = extent.width // grid, extent.height // grid
    if not (width and height):
        return None
    target_tiles = set()
    if box:
        target_tiles = {
            (min((x - extent.x) // width, grid - 1), min((y - extent.y) // height, grid - 1))
            for x in (box.x, box.x + box.width - 1)
            for y in (box.y, box.y + box.height - 1)
        }
    if len(target_tiles) > 1:
        return None
    return [
        Box(extent.x + column * width, extent.y + row * height, width, height)
        for row in range(grid)
        for column in range(grid)
        if (column, row) not in target_tiles
    ]
