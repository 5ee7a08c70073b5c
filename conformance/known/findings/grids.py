"""The regions of the known failures in `grids.toml`."""

from __future__ import annotations

import math


def loses_a_side(height: int, width: int, cell: int, max_pixels: int) -> bool:
    """Whether scaling down to the limit leaves the short side under one cell."""
    beta = math.sqrt(height * width / max_pixels)
    is_over = round(height / cell) * round(width / cell) * cell * cell > max_pixels
    return is_over and min(height, width) / beta / cell < 1
