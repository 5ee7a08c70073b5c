from __future__ import annotations

import numpy as np

from portproof.conformance.known import Known
from portproof.conformance.known.causes.tokens import (
    TILINGS,
    exact_tokens,
    float64_spoils_padding,
    float64_tokens,
    tokens_on,
)
from portproof.reference.anyres import Tiling


def float32_tokens(family: str, height: int, width: int) -> int:
    """The same when the sides are integer tensors, which may change the canvas too."""
    grid = _float32_grid(TILINGS[family], height, width)
    return tokens_on(family, grid, height, width, _scale_tensor)


def float32_spoils_padding(family: str, height: int, width: int) -> bool:
    return float32_tokens(family, height, width) != exact_tokens(family, height, width)


def float32_changes_canvas(family: str, height: int, width: int) -> bool:
    tiling = TILINGS[family]
    return _float32_grid(tiling, height, width) != tiling.best_grid(height, width)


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


KNOWN = [
    Known(
        "llava_onevision_image_tokens.matches-reference",
        entry="estimator",
        also=["llava_onevision_image_tokens.every-size"],
        case={"height": 47, "width": 423},
        region=lambda height, width: float64_spoils_padding("onevision", height, width),
        kind="wrong",
        symptom=lambda actual, height, width: actual == float64_tokens("onevision", height, width),
    ),
    Known(
        "llava_onevision_image_tokens.matches-reference",
        entry="processor",
        also=["llava_onevision_image_tokens.every-size"],
        case={"height": 47, "width": 423},
        region=lambda height, width: float64_spoils_padding("onevision", height, width),
        kind="wrong",
        symptom=lambda actual, height, width: actual == float64_tokens("onevision", height, width),
        sometimes=True,
    ),
    Known(
        "llava_onevision_image_tokens.matches-reference",
        entry="processor",
        also=["llava_onevision_image_tokens.every-size"],
        case={"height": 18, "width": 486},
        region=lambda height, width: (
            float32_spoils_padding("onevision", height, width)
            or float32_changes_canvas("onevision", height, width)
        ),
        kind="wrong",
        symptom=lambda actual, height, width: actual == float32_tokens("onevision", height, width),
        sometimes=True,
    ),
]
