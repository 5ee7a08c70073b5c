"""Words that are timed or merged wrongly at a seam."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from portproof.reference.clip_times import sample_in_clip


def words_of(
    chunks: Sequence[Any], times: Sequence[Any]
) -> Iterator[tuple[float, float, list[int]]]:
    """Each word's start and end in seconds, with the samples at which its chunk's spans end."""
    for spans, words in zip(chunks, times, strict=True):
        ends = list(accumulate(end - begin for begin, end in spans))
        yield from ((start, end, ends) for start, end in words)


def ends_late(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(round(end * rate) > ends[-1] for _, end, ends in words_of(chunks, times))


def equal_ids(pieces: Sequence[Any], times: Sequence[Any]) -> Iterator[list[tuple[Any, Any]]]:
    """For each two neighbouring pieces, the times of every pair of tokens with one id."""
    heard = [list(zip(*piece, strict=True)) for piece in zip(pieces, times, strict=True)]
    for left, right in pairwise(heard):
        yield [(list(a), list(b)) for one, a in left for other, b in right if one == other]


def are_twins(one: Sequence[int], other: Sequence[int]) -> bool:
    return one[0] < sum(other) / 2 < one[1] and other[0] < sum(one) / 2 < other[1]


def placed_apart(
    chunks: Sequence[Any], times: Sequence[Any], rate: int, found: Any, ends_early: bool
) -> bool:
    """Whether each start and end was placed on its own, with an end on a seam early or late."""
    placed = [
        sample_in_clip(spans, round(time * rate), is_end) / rate
        for spans, words in zip(chunks, times, strict=True)
        for word in words
        for time, is_end in zip(word, (False, ends_early), strict=True)
    ]
    given = [time for words in found for word in words for time in word]
    return len(given) == len(placed) and np.allclose(given, placed, 0, 0.011)


def only_drops_tokens(pieces: Sequence[Any], times: Sequence[Any], found: Any) -> bool:
    """Whether the answer is the pieces end to end, less some tokens but for the first and last."""
    heard = list(zip(chain(*pieces), map(tuple, chain(*times)), strict=True))
    kept, rest = list(zip(found[0], map(tuple, found[1]), strict=True)), iter(heard)
    return (kept[0], kept[-1]) == (heard[0], heard[-1]) and all(token in rest for token in kept)


def keeps_each_length(actual: Any, times: Sequence[Any]) -> bool:
    """Whether every word lasts as long as it did in its chunk."""
    words = zip(chain(*actual), chain(*times), strict=True)
    return all(abs(found[1] - found[0] - (end - start)) < 0.011 for found, (start, end) in words)
