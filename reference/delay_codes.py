"""The delay pattern of Moshi, PersonaPlex, MusicGen, Dia and Higgs Audio."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(codes="B K S", delays="K", start_ids="K")
def delay_codes(
    codes: NDArray[np.int64], delays: Sequence[int], start_ids: Sequence[int], end_id: int | None
) -> NDArray[np.int64]:
    """Shift each codebook later by its delay, as is done just before `embed_codes`.

    `codes` is int64 `[B, K, S]`. `delays` and `start_ids` are lists of K integers. In the result,
    also int64, row k is `delays[k]` copies of `start_ids[k]`, and then row k of `codes`.

    - With an `end_id`, no code is lost. The result is `[B, K, S + max(delays)]`, and `end_id` fills
      the rest of each row: `[[1, 2], [3, 4]]` with delays `[0, 1]` is `[[1, 2, E], [S, 3, 4]]`.
    - With `end_id=None` it is cut to `[B, K, S]`, as in Moshi: `[[1, 2], [S, 3]]`.

    B, K and S are at least 1. Delays are not negative. They come in any order, none need be 0, and
    any may be S or more. Ids run from −1 to 2^31 − 1, and none has a meaning here: a code may
    equal a start id or the end id.
    """
    requests, codebooks, frames = codes.shape
    delayed = np.full((requests, codebooks, frames + max(delays)), end_id or 0, np.int64)
    for row, delay, start_id in zip(range(codebooks), delays, start_ids, strict=True):
        delayed[:, row, :delay] = start_id
        delayed[:, row, delay : delay + frames] = codes[:, row]
    return delayed[:, :, :frames].copy() if end_id is None else delayed
