"""LLaVA-NeXT's image token count."""

from __future__ import annotations

from portproof.reference.anyres import Tiling

TILING = Tiling(tile=336, patches=24, grids=((1, 2), (2, 1), (2, 2), (3, 1), (1, 3)))


def llava_next_image_tokens(height: int, width: int) -> int:
    """The rows that LLaVA-NeXT (LLaVA 1.6) yields for an image. Each side is at least 1 pixel.

    A tile is 336 pixels square and has 24 × 24 patches. The canvases, in rows × columns of tiles,
    are 1×2, 2×1, 2×2, 3×1 and 1×3.

    1. For a canvas of H × W pixels, let `s = min(H / height, W / width)`. It keeps
       `min(int(height * s) * int(width * s), height * width)` pixels. Take the canvas that keeps
       the most, then the smallest, then the first. This step is in float64, as in transformers.
    2. That canvas has h × w patches. If `width * h > height * w`, the image fills
       `f = height * w // width` rows, and h loses `2 * ((h - f) // 2)`. Otherwise w loses the same
       with the sides swapped. This step is exact.
    3. The answer is `576 + h * (w + 1)`: the base tile, and each row with its end marker.
    """
    return TILING.tokens(*TILING.unpadded(height, width))
