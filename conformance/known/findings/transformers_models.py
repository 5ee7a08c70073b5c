"""The regions and symptoms of the known failures in `transformers_models.toml`."""

from __future__ import annotations

import math
from itertools import product
from typing import Any

from portproof.reference.qwen_image_grid import cells as _cells

#: The least and most pixels in a Qwen3-VL video: as published, and by class defaults.
_LIMITS = ((4096, 25_165_824), (131_072, 786_432))
_CELL = 32


def scaled_without_padding(num_frames: int, height: int, width: int) -> set[int]:
    """Qwen3-VL's counts when the scale leaves out the frame that makes their number even.

    Whether to scale is decided by the padded number before 5.15, and then by the rounded one.
    """
    grow = max(1, _CELL / min(height, width))
    sides, groups = (int(height * grow), int(width * grow)), math.ceil(num_frames / 2)
    given, found = num_frames * math.prod(sides), set()
    for (least, most), pairs in product(_LIMITS, (groups, round(num_frames / 2))):
        cells = [round(side / _CELL) for side in sides]
        if (pixels := 2 * pairs * math.prod(cells) * _CELL**2) > most:
            cells = [max(1, math.floor(side / math.sqrt(given / most) / _CELL)) for side in sides]
        elif pixels < least:
            cells = [math.ceil(side * math.sqrt(least / given) / _CELL) for side in sides]
        found.add(groups * math.prod(cells))
    return found


def sized_for_fewer_frames(
    actual: Any,
    frames: int,
    height: int,
    width: int,
    patch: int,
    merge: int,
    group: int,
    least: int,
    most: int,
) -> bool:
    """Whether this grid comes of holding the nearest whole groups against the limits."""
    counted = round(frames / group) * group, frames
    down, across = _cells(height, width, patch * merge, least, most, counted)
    return bool(list(actual) == [-(-frames // group), down * merge, across * merge])
