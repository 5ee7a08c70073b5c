"""Token counts of images, for many sizes at once."""

from __future__ import annotations

from typing import Any

#: Canvases in tiles, smallest first, so that the first to keep the most pixels is the best.
_NEXT = ((1, 2), (2, 1), (3, 1), (1, 3), (2, 2))
_ONEVISION = sorted(
    ((down, across) for down in range(1, 7) for across in range(1, 7)),
    key=lambda grid: grid[0] * grid[1],
)


def gemma3_image_tokens(xp: Any, sizes: Any, pan_and_scan: bool) -> Any:
    sides = xp.asarray(sizes, dtype=xp.int64)
    long, short = xp.max(sides, axis=1), xp.min(sides, axis=1)
    # Three or four crops are only taken when they fit, so only two can come out too narrow.
    scanned = (long * 5 >= short * 6) & (long > 510) & (short >= 256) & pan_and_scan
    crops = xp.clip(xp.minimum(long // 256, (long + short // 2) // short), 2, 4)
    return 256 + 256 * crops * scanned


def llava_next_image_tokens(xp: Any, height: int, width: int) -> Any:
    return llava_next_image_tokens_many(xp, [height], [width])[0]


def llava_next_image_tokens_many(xp: Any, height: Any, width: Any) -> Any:
    rows, columns = _patch_grid(xp, height, width, _NEXT, 336)
    return 576 + rows * columns + rows


def llava_onevision_image_tokens(xp: Any, height: int, width: int) -> Any:
    return llava_onevision_image_tokens_many(xp, [height], [width])[0]


def llava_onevision_image_tokens_many(xp: Any, height: Any, width: Any) -> Any:
    rows, columns = (_real(xp, side) for side in _patch_grid(xp, height, width, _ONEVISION, 384))
    ratio = xp.sqrt(rows * columns / _real(xp, [6561]))
    ratio = xp.where(ratio > 1.1, ratio, 1.0)
    return 729 + xp.asarray(rows // ratio * (columns // ratio + 1), dtype=xp.int64)


def _patch_grid(xp: Any, height: Any, width: Any, grids: Any, tile: int) -> tuple[Any, Any]:
    height, width = xp.asarray(height, dtype=xp.int64), xp.asarray(width, dtype=xp.int64)
    tiles = xp.asarray(grids, dtype=xp.int64)
    canvas = _real(xp, tiles * tile)
    high, wide = _real(xp, height)[:, None], _real(xp, width)[:, None]
    scale = xp.minimum(canvas[:, 0] / high, canvas[:, 1] / wide)
    kept = xp.minimum(xp.floor(high * scale) * xp.floor(wide * scale), high * wide)
    rows, columns = (tiles[xp.argmax(kept, axis=1)] * (tile // 14)).T
    return _trim(xp, rows, height * columns // width), _trim(xp, columns, width * rows // height)


def _trim(xp: Any, side: Any, filled: Any) -> Any:
    """Padding goes in pairs, so an odd row of it stays."""
    return xp.minimum(side, filled + (side - filled) % 2)


def _real(xp: Any, values: Any) -> Any:
    """Both sides of each division are float64 arrays: torch would divide integers in float32, and
    may turn a division that has a scalar in it into a product with a reciprocal."""
    return xp.asarray(values, dtype=xp.float64)
