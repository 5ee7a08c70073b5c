"""Faults in `qwen_image_grid`.

After Qwen3-VL#1145 and #2121 (a side floors to 0), and PaddleX#5087 (a small side is raised first).
"""

import math
from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Fault,
    cached,
    given,
    giving,
    variants,
)
from portproof.reference.qwen_image_grid import qwen_image_grid as right


def _grid(
    flaw: str,
    height: int,
    width: int,
    patch_size: int,
    merge_size: int,
    min_pixels: int,
    max_pixels: int,
) -> tuple[int, int]:
    cell = patch_size * merge_size
    ratio = (
        max(height, width) // min(height, width)
        if flaw == "whole-number-ratio"
        else max(height, width) / min(height, width)
    )
    if (ratio > 200 and flaw != "any-ratio") or (ratio == 200 and flaw == "refuses-a-ratio-of-200"):
        raise ValueError("too narrow")
    if flaw == "raises-a-small-side-first" and (least := min(height, width)) < cell:
        height, width = round(height * cell / least), round(width * cell / least)
    down, across = (
        int(side / cell + 0.5) if flaw == "half-rounds-up" else round(side / cell)
        for side in (height, width)
    )
    held = height * width if flaw == "limits-before-rounding" else down * across * cell * cell
    area = down * across * cell * cell or 1 if flaw == "beta-after-rounding" else height * width
    real: Any = np.float32 if flaw == "float32-beta" else float
    if held > max_pixels - (flaw == "most-is-exclusive"):
        beta = float(real(math.sqrt(area / max_pixels)))
        scaled = (
            side / (beta * cell) if flaw == "one-division" else side / beta / cell
            for side in (height, width)
        )
        down, across = (
            max(int(flaw != "side-floors-to-zero"), math.floor(side)) for side in scaled
        )
    elif held < min_pixels + (flaw == "least-is-exclusive"):
        beta, up = (
            float(real(math.sqrt(min_pixels / area))),
            round if flaw == "grows-to-the-nearest" else math.ceil,
        )
        down, across = (int(up(side * beta / cell)) for side in (height, width))
    return down * merge_size, across * merge_size


FAULTS: dict[str, Fault] = {
    **variants(
        _grid,
        """whole-number-ratio any-ratio refuses-a-ratio-of-200 raises-a-small-side-first
        half-rounds-up limits-before-rounding beta-after-rounding float32-beta
        most-is-exclusive one-division side-floors-to-zero least-is-exclusive
        grows-to-the-nearest""",
    ),
    "transposed": giving(right, lambda grid: grid[::-1]),
    "patch-is-14": given(right, patch_size=lambda size: 14),
    "merge-is-2": given(right, merge_size=lambda size: 2),
    "cache-ignores-the-limits": cached(
        right, lambda c: (c.height, c.width, c.patch_size, c.merge_size)
    ),
}
