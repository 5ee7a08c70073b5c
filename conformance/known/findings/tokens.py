"""The regions and symptoms of the known failures in `tokens.toml`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from portproof.reference import llava_next_image_tokens, llava_onevision_image_tokens
from portproof.reference.anyres import Tiling
from portproof.reference.gemma3_image_tokens import TOKENS_PER_VIEW, gemma3_image_tokens
from portproof.reference.qwen_image_grid import qwen_image_grid as _image_grid

_TILINGS = {
    "next": llava_next_image_tokens.TILING,
    "onevision": llava_onevision_image_tokens.TILING,
}
#: Works out `side * over / under`.
_Scale = Callable[[int, int, int], Any]


def has_crops(sizes: list[list[int]], pan_and_scan: bool) -> bool:
    """Whether Gemma 3 crops any of the images."""
    return max(gemma3_image_tokens(sizes, pan_and_scan)) > TOKENS_PER_VIEW


def hops_round_up(num_samples: int) -> bool:
    """Whether a whole number of hops comes out larger for having been turned into seconds."""
    return num_samples % 160 == 0 and num_samples / 16000 * 16000 / 160 > num_samples // 160


def exact_tokens(family: str, height: int, width: int) -> int:
    """The right count for an image of this size."""
    grid = _TILINGS[family].best_grid(height, width)
    return _tokens(family, grid, height, width, lambda side, over, under: side * over // under)


def float64_tokens(family: str, height: int, width: int) -> int:
    """The count when a side is scaled to the canvas in float64, and then truncated."""
    grid = _TILINGS[family].best_grid(height, width)
    return _tokens(family, grid, height, width, lambda side, over, under: side * (over / under))


def float32_tokens(family: str, height: int, width: int) -> int:
    """The same when the sides are integer tensors, which may change the canvas too."""
    grid = _float32_grid(_TILINGS[family], height, width)
    return _tokens(family, grid, height, width, _scale_tensor)


def float64_spoils_padding(family: str, height: int, width: int) -> bool:
    return float64_tokens(family, height, width) != exact_tokens(family, height, width)


def float32_spoils_padding(family: str, height: int, width: int) -> bool:
    return float32_tokens(family, height, width) != exact_tokens(family, height, width)


def float32_changes_canvas(family: str, height: int, width: int) -> bool:
    tiling = _TILINGS[family]
    return _float32_grid(tiling, height, width) != tiling.best_grid(height, width)


def is_turned_by_channels(actual: Any, width: int, *settings: int) -> bool:
    """Whether this is the grid of an image as high as this one is wide, and 3 pixels wide."""
    return tuple(actual) == _image_grid(width, 3, *settings)


def _tokens(family: str, grid: tuple[int, int], height: int, width: int, scale: _Scale) -> int:
    tiling = _TILINGS[family]
    rows, columns = (tiles * tiling.patches for tiles in grid)
    if width * rows > height * columns:
        rows -= (rows - int(scale(height, columns, width))) // 2 * 2
    else:
        columns -= (columns - int(scale(width, rows, height))) // 2 * 2
    ratio = math.sqrt(rows * columns / (llava_onevision_image_tokens.MAX_TILES * tiling.patches**2))
    if family == "onevision" and ratio > 1.1:
        rows, columns = int(rows // ratio), int(columns // ratio)
    return tiling.tokens(rows, columns)


def _float32_grid(tiling: Tiling, height: int, width: int) -> tuple[int, int]:
    def merit(grid: tuple[int, int]) -> tuple[int, int]:
        rows, columns = (tiles * tiling.tile for tiles in grid)
        scale = min(_scale_tensor(1, rows, height), _scale_tensor(1, columns, width))
        kept = int(np.float32(height) * scale) * int(np.float32(width) * scale)
        return min(kept, height * width), -rows * columns

    return max(tiling.grids, key=merit)


def _scale_tensor(side: int, over: int, under: int) -> np.float32:
    """torch divides a number by an integer tensor by way of its float32 reciprocal."""
    return np.float32(side) * (np.float32(1) / np.float32(under) * np.float32(over))
