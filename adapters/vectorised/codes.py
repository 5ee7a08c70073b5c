"""The codebook embedding, as one look-up in one joined table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from portproof.adapters.vectorised._checks import refuse_any


def prepare_embed_codes(xp: Any, text_table: Any, audio_tables: Any) -> Callable[..., Any]:
    codebooks, audio_rows, hidden = audio_tables.shape
    # Row 0 of the joined table is zeros, and stands for id −1.
    nothing = xp.zeros_like(text_table[:1])
    table = xp.concatenate([nothing, text_table, *audio_tables])
    sizes = xp.asarray([len(text_table)] + [audio_rows] * codebooks)
    starts = xp.cumsum(sizes) - sizes + 1

    def embed_codes(codes: Any) -> Any:
        if codes.ndim != 3 or codes.shape[1] != len(sizes):
            raise ValueError(f"codes must be [B, {len(sizes)}, S], not {list(codes.shape)}")
        requests, streams, frames = codes.shape
        ids = xp.moveaxis(codes, 1, 2).reshape(requests * frames, streams)
        refuse_any(xp, (ids < -1) | (ids >= sizes), "an id is under -1 or past its table")
        rows = xp.where(ids < 0, 0, ids + starts)
        return _sum_rows(xp, table, rows).reshape(requests, frames, hidden)

    return embed_codes


def _sum_rows(xp: Any, table: Any, rows: Any) -> Any:
    if hasattr(xp, "sum_rows"):
        return xp.sum_rows(table, rows)
    total = xp.zeros((len(rows), table.shape[1]), dtype=xp.float32)
    for stream in rows.T:
        total += table[stream]
    return total.astype(table.dtype)
