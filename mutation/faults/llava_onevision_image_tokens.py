"""Faults in `llava_onevision_image_tokens`."""

import math

import numpy as np

from mutation.faults._anyres import any_resolution
from mutation.faults._kinds import Fault, variants, via
from portproof.reference.llava_onevision_image_tokens import TILING
from portproof.reference.llava_onevision_image_tokens import llava_onevision_image_tokens as right


def _shrink(rows: int, columns: int, flaw: str = "") -> tuple[int, int]:
    ratio = math.sqrt(rows * columns / 6561)
    if flaw == "float32-ratio":
        ratio = via(np.float32)(ratio)
    if (ratio**2 if flaw == "threshold-on-the-area" else ratio) <= 1.1:
        return rows, columns
    if flaw == "floor-of-the-rounded-quotient":
        return int(rows / ratio), int(columns / ratio)
    if flaw == "exact-square-root":
        return math.isqrt(6561 * rows // columns), math.isqrt(6561 * columns // rows)
    return int(rows // ratio), int(columns // ratio)


def _tokens(flaw: str, height: int, width: int) -> int:
    return TILING.tokens(*_shrink(*TILING.unpadded(height, width), flaw))


FAULTS: dict[str, Fault] = {
    **any_resolution(right, TILING, _shrink),
    **variants(
        _tokens,
        "float32-ratio threshold-on-the-area floor-of-the-rounded-quotient exact-square-root",
    ),
}
