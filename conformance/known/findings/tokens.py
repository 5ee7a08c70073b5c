"""The regions of the known failures in `tokens.toml`."""

from __future__ import annotations

import numpy as np

from portproof.fixtures.anyres import spoils_padding
from portproof.reference import llava_next_image_tokens, llava_onevision_image_tokens
from portproof.reference.gemma3_image_tokens import TOKENS_PER_VIEW, gemma3_image_tokens

_TILINGS = {
    "next": llava_next_image_tokens.TILING,
    "onevision": llava_onevision_image_tokens.TILING,
}


def has_crops(sizes: list[list[int]], pan_and_scan: bool) -> bool:
    """Whether Gemma 3 crops any of the images."""
    return max(gemma3_image_tokens(sizes, pan_and_scan)) > TOKENS_PER_VIEW


def hops_round_up(num_samples: int) -> bool:
    """Whether a whole number of hops comes out larger for having been turned into seconds."""
    return num_samples % 160 == 0 and num_samples / 16000 * 16000 / 160 > num_samples // 160


def float64_spoils_padding(family: str, height: int, width: int) -> bool:
    """Whether scaling a side to the canvas in float64 changes how much padding is cut off."""
    return spoils_padding(_TILINGS[family], (height, width), lambda side, a, b: side * (a / b))


def float32_spoils_padding(family: str, height: int, width: int) -> bool:
    """The same when the sides are integer tensors."""
    return spoils_padding(_TILINGS[family], (height, width), _scale_tensor)


def float32_changes_canvas(family: str, height: int, width: int) -> bool:
    """Whether another canvas is chosen when the sides are integer tensors."""
    tiling = _TILINGS[family]

    def merit(grid: tuple[int, int]) -> tuple[int, int]:
        rows, columns = (tiles * tiling.tile for tiles in grid)
        scale = min(_scale_tensor(1, rows, height), _scale_tensor(1, columns, width))
        kept = int(np.float32(height) * scale) * int(np.float32(width) * scale)
        return min(kept, height * width), -rows * columns

    return max(tiling.grids, key=merit) != tiling.best_grid(height, width)


def _scale_tensor(side: int, over: int, under: int) -> np.float32:
    """torch divides a number by an integer tensor by way of its float32 reciprocal."""
    return np.float32(side) * (np.float32(1) / np.float32(under) * np.float32(over))
