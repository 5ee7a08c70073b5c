"""Word times: moving them from a chunk to the clip, and merging chunks by them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def clip_times(xp: Any, chunks: Sequence[Any], times: Sequence[Any], sample_rate: int) -> list[Any]:
    pairs = zip(chunks, times, strict=True)
    return [_in_clip(xp, spans, words, sample_rate) for spans, words in pairs]


def _in_clip(xp: Any, spans: Any, words: Any, sample_rate: int) -> Any:
    begins, ends = xp.asarray(spans, dtype=xp.float64).T
    reached = xp.cumsum(ends - begins)
    heard = xp.round(xp.asarray(words, dtype=xp.float64).reshape(-1, 2) * sample_rate)
    start, end = (xp.minimum(column, reached[-1]) for column in heard.T)
    seams, shifts = reached[:-1], ends - reached
    start = start + shifts[xp.searchsorted(seams, start, side="right")]
    end = end + shifts[xp.searchsorted(seams, end)]
    return xp.stack([start, xp.maximum(start, end)], axis=1) / sample_rate


def merge_by_time(xp: Any, pieces: Sequence[Any], times: Sequence[Any]) -> tuple[Any, Any]:
    """A row is an id, a begin and an end."""
    settled, last = [], xp.zeros((0, 3), dtype=xp.int64)
    for ids, spans in zip(pieces, times, strict=True):
        columns = xp.asarray(ids, dtype=xp.int64)[:, None], xp.asarray(spans, dtype=xp.int64)
        piece = xp.concatenate([columns[0], columns[1].reshape(-1, 2)], axis=1)
        if len(last) and (not len(piece) or piece[-1, 2] < last[-1, 2]):
            continue
        if len(last) and piece[0, 1] < last[-1, 2]:
            last = last[last[:, 1] + last[:, 2] < piece[0, 1] + last[-1, 2]]
            if len(last):
                piece = piece[piece[:, 1] + piece[:, 2] > 2 * last[-1, 2]]
        settled.append(last)
        last = piece
    merged = xp.concatenate([*settled, last])
    return merged[:, 0], merged[:, 1:]
