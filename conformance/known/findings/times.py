"""The regions and symptoms of the findings in `times.toml`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from portproof.reference.clip_times import sample_in_clip as _sample_in_clip


def _words(chunks: Sequence[Any], times: Sequence[Any]) -> Iterator[tuple[float, float, list[int]]]:
    """Each word's start and end in seconds, with the samples at which its chunk's spans end."""
    for spans, words in zip(chunks, times, strict=True):
        ends = list(accumulate(end - begin for begin, end in spans))
        yield from ((start, end, ends) for start, end in words)


def starts_just_under_a_seam(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(
        start * rate < round(start * rate) in ends[:-1] for start, _, ends in _words(chunks, times)
    )


def is_empty_on_a_seam(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(a == b and round(a * rate) in ends[:-1] for a, b, ends in _words(chunks, times))


def crosses_a_seam(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(
        round(start * rate) < seam < round(end * rate)
        for start, end, ends in _words(chunks, times)
        for seam in ends[:-1]
    )


def ends_late(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(round(end * rate) > ends[-1] for _, end, ends in _words(chunks, times))


def _equal_ids(pieces: Sequence[Any], times: Sequence[Any]) -> Iterator[list[tuple[Any, Any]]]:
    """For each two neighbouring pieces, the times of every pair of tokens with one id."""
    heard = [list(zip(*piece, strict=True)) for piece in zip(pieces, times, strict=True)]
    for left, right in pairwise(heard):
        yield [(list(a), list(b)) for one, a in left for other, b in right if one == other]


def _are_twins(one: Sequence[int], other: Sequence[int]) -> bool:
    return one[0] < sum(other) / 2 < one[1] and other[0] < sum(one) / 2 < other[1]


def a_second_twin_is_earlier(pieces: Sequence[Any], times: Sequence[Any]) -> bool:
    return any(b < a and _are_twins(a, b) for pairs in _equal_ids(pieces, times) for a, b in pairs)


def under_two_twins_agree(pieces: Sequence[Any], times: Sequence[Any]) -> bool:
    return any(sum(_are_twins(*pair) for pair in pairs) < 2 for pairs in _equal_ids(pieces, times))


def two_ids_come_again_later(pieces: Sequence[Any], times: Sequence[Any]) -> bool:
    return any(sum(a[1] <= b[0] for a, b in pairs) >= 2 for pairs in _equal_ids(pieces, times))


def a_piece_ends_before_the_last(times: Sequence[Any]) -> bool:
    return any(left and right and right[-1][1] < left[-1][1] for left, right in pairwise(times))


def ends_on_a_seam(chunks: Sequence[Any], times: Sequence[Any], rate: int) -> bool:
    return any(round(end * rate) in ends[:-1] for _, end, ends in _words(chunks, times))


def placed_apart(
    chunks: Sequence[Any], times: Sequence[Any], rate: int, found: Any, ends_early: bool
) -> bool:
    """Whether each start and end was placed on its own, with an end on a seam early or late."""
    placed = [
        _sample_in_clip(spans, round(time * rate), is_end) / rate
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
