"""One step of beam search, for all requests at once."""

from __future__ import annotations

from typing import Any


def beam_step(xp: Any, log_probs: Any, cum_log_probs: Any, end_ids: Any) -> tuple[Any, ...]:
    requests, width, vocabulary = log_probs.shape
    scores = cum_log_probs[:, :, None] + log_probs
    ending = xp.take_along_axis(scores, end_ids[:, None, None], 2)[:, :, 0]
    ends = xp.arange(vocabulary) == end_ids[:, None, None]
    best, places = _best(xp, xp.where(ends, -xp.inf, scores).reshape(requests, -1), width)
    bar = xp.sort(xp.concatenate([best, ending], axis=1))[:, width, None]
    ids = xp.asarray(places % vocabulary, dtype=xp.int32)
    parents = xp.asarray(places // vocabulary, dtype=xp.int32)
    return ids, parents, best, xp.where(ending >= bar, ending, -xp.inf)


def _best(xp: Any, rows: Any, count: int) -> tuple[Any, Any]:
    """The highest values of each row and their places, highest first."""
    if hasattr(xp, "topk"):
        return tuple(xp.topk(rows, count))
    places = xp.argpartition(rows, -count)[:, -count:]
    places = xp.take_along_axis(places, xp.argsort(-xp.take_along_axis(rows, places, 1)), 1)
    return xp.take_along_axis(rows, places, 1), places
