"""The codebook embedding, as one look-up in one joined table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def prepare_embed_codes(xp: Any, text_table: Any, audio_tables: Any) -> Callable[..., Any]:
    codebooks, audio_rows, hidden = audio_tables.shape
    streams, tables = 1 + codebooks, [text_table, *audio_tables]
    # A row of zeros stands before each table, so that id −1 needs no step of its own.
    nothing = xp.zeros_like(text_table[:1])
    table = xp.concatenate([part for rows in tables for part in (nothing, rows)])
    sizes = xp.asarray([len(text_table)] + [audio_rows] * codebooks)
    starts = xp.cumsum(sizes + 1) - sizes
    lowest, highest = xp.full_like(sizes, -1), sizes - 1

    def embed_codes(codes: Any) -> Any:
        # For one frame, each call into the library costs about as much as the sum itself.
        if codes.ndim != 3 or codes.shape[1] != streams:
            raise ValueError(f"codes must be [B, {streams}, S], not {list(codes.shape)}")
        requests, _, frames = codes.shape
        ids = codes.swapaxes(1, 2).reshape(-1, streams)
        readable = not getattr(xp, "capturing", False)
        if readable and not xp.array_equal(ids.clip(lowest, highest), ids):
            raise ValueError("an id is under -1 or past its table")
        return _sum_rows(xp, table, ids + starts).reshape(requests, frames, hidden)

    return embed_codes


def _sum_rows(xp: Any, table: Any, rows: Any) -> Any:
    if hasattr(xp, "sum_rows"):
        return xp.sum_rows(table, rows)
    total = xp.zeros((len(rows), table.shape[1]), dtype=xp.float32)
    for stream in rows.T:
        total += table[stream]
    return total.astype(table.dtype)
