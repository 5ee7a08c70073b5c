"""LLaVA-OneVision's image token count."""

from __future__ import annotations

import math
from itertools import product

from portproof.reference.anyres import Tiling

TILING = Tiling(tile=384, patches=27, grids=tuple(product(range(1, 7), range(1, 7))))
MAX_TILES = 9


def llava_onevision_image_tokens(height: int, width: int) -> int:
    """The rows that LLaVA-OneVision yields for a sample's only image. Each side is at least 1.

    A tile is 384 pixels square and has 27 × 27 patches. The canvases, in rows × columns of tiles,
    are 1×1, 1×2, ... 1×6, 2×1, ... 6×6.

    1. Choose the canvas and cut off its padding as `llava_next_image_tokens` does, which leaves
       h × w patches. Here the float64 shows: 704 × 4223 pixels get a 1×6 canvas, where exact
       arithmetic would choose 2×6.
    2. Let `r = sqrt(h * w / (9 * 27**2))`. If `r > 1.1`, h becomes `h // r` and w becomes `w // r`.
       r is a float64, and `//` is Python's: the floor of the exact quotient by that rounded r,
       which is not always `floor(h / r)`. The encoder shrinks its grid in this way, so
       1153 × 1153 pixels give 81 × 81 patches, but 1537 × 1537 give 80 × 80.
    3. The answer is `729 + h * (w + 1)`: the base tile, and each row with its end marker.
    """
    rows, columns = TILING.unpadded(height, width)
    ratio = math.sqrt(rows * columns / (MAX_TILES * TILING.patches**2))
    if ratio > 1.1:
        rows, columns = int(rows // ratio), int(columns // ratio)
    return TILING.tokens(rows, columns)
