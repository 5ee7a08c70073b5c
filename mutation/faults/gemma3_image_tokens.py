"""Faults in `gemma3_image_tokens`."""

import math

import numpy as np

from mutation.faults._kinds import Fault, cached, given, giving, variants, via
from portproof.reference.gemma3_image_tokens import gemma3_image_tokens as right


def _crops(flaw: str, height: int, width: int) -> int:
    long, short = max(height, width), min(height, width)
    ratio = via(np.float16)(min(long / short, 9)) if flaw == "float16-ratio" else long / short
    if ratio < 1.2 or (flaw == "ratio-must-exceed-the-threshold" and ratio == 1.2):
        return 0
    crops = round(ratio) if flaw == "rounds-half-to-even" else math.floor(ratio + 0.5)
    if flaw != "crops-not-limited-by-length":
        crops = min(crops, long // 256)
    crops = min(5 if flaw == "portraits-have-five-crops" and height > width else 4, max(2, crops))
    length = long // crops if flaw == "crop-length-floored" else -(-long // crops)
    side = height if flaw == "checks-the-height-only" else short
    return crops if min(length, side) >= 256 + (flaw == "crop-must-exceed-256") else 0


def _tokens(flaw: str, sizes: list[list[int]], pan_and_scan: bool) -> list[int]:
    return [256 * (1 + (_crops(flaw, *size) if pan_and_scan else 0)) for size in sizes]


FAULTS: dict[str, Fault] = {
    **variants(
        _tokens,
        """float16-ratio ratio-must-exceed-the-threshold rounds-half-to-even crop-length-floored
        portraits-have-five-crops checks-the-height-only crop-must-exceed-256""",
    ),
    "first-image-for-all": given(right, sizes=lambda sizes: sizes[:1] * len(sizes)),
    "equal-images-counted-once": given(right, sizes=lambda s: list(dict.fromkeys(map(tuple, s)))),
    "one-warp-of-images": giving(right, lambda counts: counts[:32] + [256] * len(counts[32:])),
    "int16-sides": given(right, sizes=via(np.int16)),
    "float16-sides": given(right, sizes=lambda s: via(np.float16)(np.minimum(s, 65_504).tolist())),
    "cache-ignores-the-flag": cached(right, lambda c: str(c.sizes)),
}
