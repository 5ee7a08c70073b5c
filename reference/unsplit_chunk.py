"""The length of a chunk of prefill that may not end inside an item."""

from __future__ import annotations

from collections.abc import Sequence


def unsplit_chunk(ranges: Sequence[Sequence[int]], start: int, budget: int) -> int:
    """The most tokens, up to `budget`, that a chunk from `start` can take and split no item.

    A model whose image tokens attend to each other in both directions needs each item in one chunk.
    `ranges` has the half-open `[begin, end]` of each item in the prompt, any text inside it
    included. If `begin < start + budget < end` for an item with `begin ≥ start`, the chunk stops
    before that item and takes `begin − start` tokens. Otherwise it takes `budget`.

    So a chunk that starts exactly on an item that does not fit takes 0 tokens, and waits for a step
    with a larger budget. An item with `begin < start` was already split, by the prefix cache. If
    the rest of it does not fit, the reference takes `budget`, and a port may wait and take 0.

    `start ≥ 0` and `budget ≥ 0`, and the prompt has at least `start + budget` tokens. There may be
    no items. Ranges are not empty and come in order; one may begin where the last one ends.
    """
    for begin, end in ranges:
        if start <= begin < start + budget < end:
            return begin - start
    return budget
