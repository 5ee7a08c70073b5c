"""The grid of patches that Qwen-VL cuts an image into."""

from __future__ import annotations

import math

MAX_RATIO = 200


def qwen_image_grid(
    height: int, width: int, patch_size: int, merge_size: int, min_pixels: int, max_pixels: int
) -> tuple[int, int]:
    """The `(rows, columns)` of patches in an image, once Qwen2-VL, 2.5-VL or 3-VL has resized it.

    A cell is `merge_size × merge_size` patches and becomes one token, so its side is
    `cell = patch_size * merge_size` pixels. Each side of the image becomes a number of cells:

    1. Take `round(side / cell)`, where a half goes to the even number.
    2. If those cells hold more than `max_pixels`, let `beta = sqrt(height * width / max_pixels)`
       and take `floor(side / beta / cell)` instead, but at least 1.
    3. If they hold fewer than `min_pixels`, let `beta = sqrt(min_pixels / (height * width))` and
       take `ceil(side * beta / cell)` instead, even if that holds more than `max_pixels`.

    The answer is those two numbers times `merge_size`. Steps 2 and 3 are in float64 and in the
    order written, as in Qwen's own code: exact arithmetic gives another grid for some sizes.

    A port may raise a 0 in step 1 to 1. Qwen's own qwen-vl-utils does, and its processor in
    transformers does not.

    Every argument is at least 1, and `min_pixels ≤ max_pixels`. Should refuse an image with one
    side more than 200 times the other.
    """
    down, across = cells(height, width, patch_size * merge_size, min_pixels, max_pixels)
    return down * merge_size, across * merge_size


def cells(
    height: int,
    width: int,
    cell: int,
    min_pixels: int,
    max_pixels: int,
    frames: tuple[int, int] = (1, 1),
    least: int = 0,
) -> tuple[int, int]:
    """The cells down and across. Step 1 gives `least` or more.

    `frames` is how many frames share the limits: in the tests of steps 2 and 3, and in `beta`.
    """
    if max(height, width) > MAX_RATIO * min(height, width):
        raise ValueError(f"a side is over {MAX_RATIO} times the other: {height} × {width}")
    down, across = max(least, round(height / cell)), max(least, round(width / cell))
    held, area = frames[0] * down * across * cell * cell, frames[1] * height * width
    if held > max_pixels:
        beta = math.sqrt(area / max_pixels)
        return max(1, math.floor(height / beta / cell)), max(1, math.floor(width / beta / cell))
    if held < min_pixels:
        beta = math.sqrt(min_pixels / area)
        return math.ceil(height * beta / cell), math.ceil(width * beta / cell)
    return down, across
