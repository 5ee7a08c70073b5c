"""Joining the transcripts of overlapping chunks by when each token was heard."""

from __future__ import annotations

from collections.abc import Sequence


def merge_by_time(
    pieces: Sequence[Sequence[int]], times: Sequence[Sequence[Sequence[int]]]
) -> tuple[list[int], list[tuple[int, int]]]:
    """Join timed tokens, such that what two chunks both heard appears once.

    `pieces` holds a list of token ids for each chunk, in order, and `times` a `(begin, end)` pair
    for each token, in samples of the 16 kHz clip. Returns `(ids, times)` for the joined tokens.

    A piece lasts from its first token's begin to its last token's end, and two pieces *overlap*
    where both last. Two tokens are *twins* when they come from different pieces and the middle of
    each lies strictly inside the other. Twins are one moment of speech, whatever their ids, and
    either may be the earlier.

    No single answer is right. The reference changes pieces in the middle of their overlap. Any
    other method will do if it keeps these rules:

    1. Of two twins, exactly one is kept.
    2. A token whose middle lies in no overlap is kept, even when another piece has the same ids
       at another time. Any other token without a twin may be kept or dropped.
    3. Nothing is invented: each token of the result is one of the input's, used once, with its
       own id and its exact times.
    4. Each piece's tokens keep their order, and the middles of the result never go back in time.

    There is at least one piece, and any may be empty. Ids and times are not negative. Within a
    piece, `begin ≤ end`, and no token begins before the last has ended. No piece begins before an
    earlier one, and only neighbours overlap.
    """
    merged: list[tuple[int, int, int]] = []
    for ids, spans in zip(pieces, times, strict=True):
        piece = [(token, begin, end) for token, (begin, end) in zip(ids, spans, strict=True)]
        merged = _join(merged, piece)
    return [token for token, _, _ in merged], [(begin, end) for _, begin, end in merged]


def _join(
    left: list[tuple[int, int, int]], right: list[tuple[int, int, int]]
) -> list[tuple[int, int, int]]:
    """Sums of two times stand for middles, which keeps them whole numbers."""
    if not left or not right or left[-1][2] <= right[0][1]:
        return left + right
    if right[-1][2] < left[-1][2]:
        return left
    kept = [token for token in left if token[1] + token[2] < right[0][1] + left[-1][2]]
    # The twin of a kept token has its middle before that token's end.
    reached = kept[-1][2] if kept else -1
    return kept + [token for token in right if token[1] + token[2] > 2 * reached]
