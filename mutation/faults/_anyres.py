"""Faults that the LLaVA families share."""

from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from mutation.faults._kinds import Fault, cached, given, variants, via
from portproof.reference.anyres import Tiling


def _grid(flaw: str, tiling: Tiling, height: int, width: int) -> tuple[int, int]:
    kinds: dict[str, Any] = {"exact-canvas": Fraction, "float32-canvas": np.float32}
    number, whole = kinds.get(flaw, float), round if flaw == "scaled-size-rounded" else int

    def merit(grid: tuple[int, int]) -> tuple[int, int]:
        scale = min(number(grid[0] * tiling.tile) / height, number(grid[1] * tiling.tile) / width)
        kept = whole(height * scale) * whole(width * scale)
        return min(kept, height * width), -grid[0] * grid[1]

    return max(tiling.grids[:: -1 if flaw == "last-canvas-on-a-tie" else 1], key=merit)


def _kept(flaw: str, patches: int, side: int, other_patches: int, other_side: int) -> int:
    filled = side * other_patches // other_side
    if flaw == "float64-unpadding":
        filled = int(side * (other_patches / other_side))
    if flaw == "float32-unpadding":
        filled = int(np.float32(side) * (np.float32(other_patches) / np.float32(other_side)))
    if flaw == "unpadding-rounded-to-three-places":
        filled = int(round(side * other_patches / other_side, 3))
    if flaw == "at-least-one-patch":
        filled = max(filled, 1)
    return filled if flaw == "odd-padding-cut" else patches - (patches - filled) // 2 * 2


def _tokens(tiling: Tiling, shrink: Fault, flaw: str, height: int, width: int) -> int:
    rows, columns = (tiles * tiling.patches for tiles in _grid(flaw, tiling, height, width))
    if width * rows > height * columns:
        rows = _kept(flaw, rows, height, columns, width)
    else:
        columns = _kept(flaw, columns, width, rows, height)
    return tiling.tokens(*shrink(rows, columns))


def any_resolution(right: Fault, tiling: Tiling, shrink: Fault) -> dict[str, Fault]:
    """`shrink` takes the unpadded rows and columns, and returns those that the family counts."""
    return {
        **variants(
            partial(_tokens, tiling, shrink),
            """exact-canvas float32-canvas scaled-size-rounded last-canvas-on-a-tie
            float64-unpadding float32-unpadding unpadding-rounded-to-three-places
            at-least-one-patch odd-padding-cut""",
        ),
        "int16-sides": given(right, height=via(np.int16), width=via(np.int16)),
        "sides-capped-at-4096": given(right, height=partial(min, 4096), width=partial(min, 4096)),
        "cached-by-aspect": cached(right, lambda c: Fraction(c.height, c.width)),
    }
