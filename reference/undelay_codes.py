"""Undoing a delay pattern, before a codec turns the codes back into sound."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(codes="B K S", delays="K")
def undelay_codes(codes: NDArray[np.int64], delays: Sequence[int]) -> NDArray[np.int64]:
    """Shift each codebook back by its delay, and keep the frames that every codebook has.

    `codes` is int64 `[B, K, S]`, and `delays` a list of K integers. The result is int64
    `[B, K, S − max(delays)]`, in which `[b, k, t]` is `codes[b, k, t + delays[k]]`. So it undoes a
    `delay_codes` that had an end id.

    B and K are at least 1, and S is over the longest delay. Delays are not negative. They come in
    any order, and none need be 0. Ids run from −1 to 2^31 − 1, and none has a meaning here: what
    is kept depends on its place alone.
    """
    requests, codebooks, steps = codes.shape
    frames = steps - max(delays)
    aligned = np.empty((requests, codebooks, frames), np.int64)
    for row, delay in zip(range(codebooks), delays, strict=True):
        aligned[:, row] = codes[:, row, delay : delay + frames]
    return aligned
