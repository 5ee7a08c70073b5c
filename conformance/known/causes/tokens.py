"""LLaVA's token counts, when a side is scaled in floating point."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from portproof.reference import llava_next_image_tokens, llava_onevision_image_tokens

TILINGS = {
    "next": llava_next_image_tokens.TILING,
    "onevision": llava_onevision_image_tokens.TILING,
}


#: Works out `side * over / under`.
_Scale = Callable[[int, int, int], Any]


def exact_tokens(family: str, height: int, width: int) -> int:
    """The right count for an image of this size."""
    grid = TILINGS[family].best_grid(height, width)
    return tokens_on(family, grid, height, width, lambda side, over, under: side * over // under)


def float64_tokens(family: str, height: int, width: int) -> int:
    """The count when a side is scaled to the canvas in float64, and then truncated."""
    grid = TILINGS[family].best_grid(height, width)
    return tokens_on(family, grid, height, width, lambda side, over, under: side * (over / under))


def float64_spoils_padding(family: str, height: int, width: int) -> bool:
    return float64_tokens(family, height, width) != exact_tokens(family, height, width)


def in_float32(side: int, over: int, under: int) -> Any:
    """As torch works it out when the sides are tensors: it multiplies by a reciprocal."""
    return np.float32(side) * (np.float32(1) / np.float32(under) * np.float32(over))


def tokens_on(family: str, grid: tuple[int, int], height: int, width: int, scale: _Scale) -> int:
    tiling = TILINGS[family]
    rows, columns = (tiles * tiling.patches for tiles in grid)
    if width * rows > height * columns:
        rows -= (rows - int(scale(height, columns, width))) // 2 * 2
    else:
        columns -= (columns - int(scale(width, rows, height))) // 2 * 2
    ratio = math.sqrt(rows * columns / (llava_onevision_image_tokens.MAX_TILES * tiling.patches**2))
    if family == "onevision" and ratio > 1.1:
        rows, columns = int(rows // ratio), int(columns // ratio)
    return tiling.tokens(rows, columns)
