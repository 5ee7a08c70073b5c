"""The input embedding of Moshi and PersonaPlex: one text row plus one row for each codebook."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(text_table="Vt H", audio_tables="Q Va H", codes="B Q+1 S")
def embed_codes(
    codes: NDArray[np.int64], text_table: NDArray[Any], audio_tables: NDArray[Any]
) -> NDArray[Any]:
    """Add up the table rows that each frame's codes name.

    `codes` is int64 `[B, 1+Q, S]`, `text_table` is `[Vt, H]` and `audio_tables` is `[Q, Va, H]`.
    The result is `[B, S, H]` in the tables' dtype: float32, float16 or bfloat16. Row 0 of `codes`
    indexes the text table, and row q+1 audio table q. Every size is at least 1; Moshi's are Q 16,
    H 4096, Vt 32,001 and Va 2,049.

    - Id −1 adds nothing. A table's last row is a valid special token.
    - Rows that no id names have no effect, even when they hold NaN.
    - `codes` of another rank or row count is refused. An id under −1 or past its table should be.
    - The order and width of the sum are free. An element with n terms may be off by
      `((1 + u)^(n−1) − 1) · Σ|term|`, where u is the dtype's unit roundoff (2^−24, 2^−11, 2^−8):
      the forward error bound of adding them in any order in that dtype. Where every order gives
      the exact sum, the answer is exact.
    - The terms' magnitudes add up to a finite value, and the sign of a zero is free.
    """
    total: NDArray[Any] = terms(codes, text_table, audio_tables).astype(np.float64).sum(axis=0)
    return total.astype(text_table.dtype)


def terms(
    codes: NDArray[np.int64], text_table: NDArray[Any], audio_tables: NDArray[Any]
) -> NDArray[Any]:
    """What is added up, as `[1+Q, B, S, H]`: text first, and zeros for id −1."""
    tables = [text_table, *audio_tables]
    requests, _, frames = codes.shape
    rows = np.zeros((len(tables), requests, frames, text_table.shape[1]), text_table.dtype)
    for stream, table in enumerate(tables):
        ids = codes[:, stream]
        if ((ids < -1) | (ids >= len(table))).any():
            raise ValueError(f"row {stream} of codes has an id outside [-1, {len(table)})")
        named = ids != -1
        rows[stream][named] = table[ids[named]]
    return rows
