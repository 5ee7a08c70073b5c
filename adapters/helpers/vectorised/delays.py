"""Delay patterns. The delays are Python's integers, so each row is one copy of a slice."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def delay_codes(
    xp: Any, codes: Any, delays: Sequence[int], start_ids: Sequence[int], end_id: int | None
) -> Any:
    requests, codebooks, frames = codes.shape
    steps = frames if end_id is None else frames + max(delays)
    delayed = xp.empty((requests, codebooks, steps), dtype=xp.int64)
    for row, delay, start_id in zip(range(codebooks), delays, start_ids, strict=True):
        delayed[:, row, :delay] = start_id
        kept = delayed[:, row, delay : delay + frames]
        kept[:] = codes[:, row, : kept.shape[1]]
        if end_id is not None:
            delayed[:, row, delay + frames :] = end_id
    return delayed


def undelay_codes(xp: Any, codes: Any, delays: Sequence[int]) -> Any:
    _, codebooks, steps = codes.shape
    frames, rows = steps - max(delays), zip(range(codebooks), delays, strict=True)
    return xp.stack([codes[:, row, delay : delay + frames] for row, delay in rows], axis=1)
