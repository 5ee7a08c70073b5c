"""A prompt's placeholders, and the chunks in which it is prefilled."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.adapters.helpers.vectorised._checks import refuse_any


def expand_placeholders(
    xp: Any,
    token_ids: Sequence[int],
    pad_ids: Sequence[int],
    counts: Sequence[int],
    wrapper: Sequence[int] | None,
) -> Any:
    """One repeat of the prompt, by 1 for text and by its item's count for a marker."""
    ids, pads, sizes = (xp.asarray(x, dtype=xp.int64) for x in (token_ids, pad_ids, counts))
    may_mark = xp.ones(len(ids), dtype=xp.bool_)
    if wrapper is not None:
        may_mark = xp.zeros(len(ids), dtype=xp.bool_)
        may_mark[1:-1] = (ids[:-2] == wrapper[0]) & (ids[2:] == wrapper[1])
    markers = xp.empty(len(pads), dtype=xp.int64)
    for pad in set(pad_ids):
        places, own = xp.flatnonzero(may_mark & (ids == pad)), pads == pad
        refuse_any(xp, own.sum() != len(places), "the markers and items differ in number")
        markers[own] = places
    repeats = xp.ones(len(ids), dtype=xp.int64)
    repeats[markers] = sizes
    ends = xp.cumsum(repeats)[markers]
    return xp.repeat(ids, repeats), xp.stack([ends - sizes, ends], axis=1)


def prefill_slices(
    xp: Any, items: Sequence[Sequence[Sequence[int]]], start: int, length: int
) -> Any:
    """A slice for every item, most of them empty. Each end of the chunk is clipped to each run."""
    runs = xp.asarray([run for item in items for run in item], dtype=xp.int64).reshape(-1, 2)
    begins, ends = runs[:, :1], runs[:, 1:]
    passed = xp.clip(xp.asarray([start, start + length]), begins, ends) - begins
    totals = xp.cumsum(xp.concatenate([xp.zeros((1, 2), dtype=xp.int64), passed]), axis=0)
    edges = totals[xp.cumsum(xp.asarray([0, *map(len, items)]))]
    return xp.concatenate([xp.arange(len(items))[:, None], edges[1:] - edges[:-1]], axis=1)


def unsplit_chunk(xp: Any, ranges: Sequence[Sequence[int]], start: int, budget: int) -> Any:
    """At most one item is cut, and the chunk gives back the part of it that it holds."""
    begins, ends = xp.asarray(ranges, dtype=xp.int64).reshape(-1, 2).T - start
    cut = (begins >= 0) & (ends > budget)
    return budget - (xp.maximum(budget - begins, 0) * cut).sum()
